const byId = (id) => document.getElementById(id);
const dataOf = (id) => JSON.parse(byId(id).textContent);

// What the reader has chosen lives in the address, so that Back, a reload and a link all keep it.
const chosen = new URLSearchParams(location.hash.slice(1));
let storing;
function remember(name, value) {
  chosen.set(name, value);
  storing ??= setTimeout(() => {
    // Browsers limit how often this may be called.
    history.replaceState(null, "", `#${chosen}`);
    storing = null;
  }, 100);
}

// Text from a bag goes in as text, never as markup.
function element(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}
