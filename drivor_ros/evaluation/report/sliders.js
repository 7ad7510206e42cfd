const sample = dataOf("sliders");
const [frameCount, candidateCount, rowLength] = sample.shape;
const values = new Float32Array(Uint8Array.from(atob(sample.data), (c) => c.charCodeAt(0)).buffer);
const form = byId("weights");
const sliders = [...form.querySelectorAll("input")];
const TAKES_PART = 0, LOGITS = 1, FIGURES = 7;

// The same total as planning/scores.py.
function total(row, weights) {
  let gates = 0, merits = 0;
  weights.forEach((weight, k) => {
    const p = 1 / (1 + Math.exp(-Math.max(-80, Math.min(80, values[row + LOGITS + k]))));
    if (k < 3) gates += weight * Math.log(p);
    else merits += weight * p;
  });
  return gates + Math.log(merits);
}

function highestTotals(weights) {
  return Array.from({ length: frameCount }, (_, frame) => {
    let best = -Infinity, winner;
    for (let n = 0; n < candidateCount; n++) {
      const row = (frame * candidateCount + n) * rowLength;
      const score = values[row + TAKES_PART] ? total(row, weights) : -Infinity;
      if (score > best) [best, winner] = [score, row];
    }
    return winner;
  });
}

function showFigures(column, rows) {
  sample.figures.forEach((name, k) => {
    const known = rows.map((row) => values[row + FIGURES + k]).filter(Number.isFinite);
    const mean = known.reduce((sum, value) => sum + value, 0) / known.length;
    byId(`${column}-${name}`).textContent = known.length ? mean.toFixed(3) : "–";
  });
}

function showAsText(weights) {
  // With a point, since ROS takes 5 for an integer.
  const named = weights.map((w, k) => [sliders[k].name, Number.isInteger(w) ? w.toFixed(1) : w]);
  const lines = named.map(([name, weight]) => `      ${name}: ${weight}`);
  byId("yaml").textContent = ["/**:", "  ros__parameters:", "    weights:", ...lines, ""].join("\n");
  // Zeros go last, since the node refuses a moment in which the last three are all 0.
  named.sort(([, a], [, b]) => (Number(a) === 0) - (Number(b) === 0));
  const commands = named.map(([name, weight]) => `ros2 param set /drivor weights.${name} ${weight}\n`);
  byId("commands").textContent = commands.join("");
}

const evaluated = highestTotals(sliders.map((slider) => Number(slider.defaultValue)));

function showWeights() {
  const weights = sliders.map((slider) => Number(slider.value));
  sliders.forEach((slider, k) => (slider.nextElementSibling.value = weights[k]));
  const canRank = weights[3] + weights[4] + weights[5] > 0;
  const rows = canRank ? highestTotals(weights) : [];
  showFigures("now", rows);
  showAsText(weights);
  byId("changes").textContent = canRank
    ? `The choice changes in ${rows.filter((row, k) => row !== evaluated[k]).length} of ${frameCount} frames.`
    : "ttc, progress and comfort cannot all be 0.";
  return weights;
}

function setWeights(text) {
  text?.split(",").slice(0, sliders.length).forEach((weight, k) => (sliders[k].value = weight));
}

form.addEventListener("input", ({ target }) => {
  target.value = Number(target.value).toFixed(1);
  remember("weights", showWeights());
});
form.addEventListener("click", ({ target }) => {
  if (!target.dataset.weights) return;
  setWeights(target.dataset.weights);
  remember("weights", showWeights());
});
for (const button of document.querySelectorAll("[data-copies]")) {
  button.addEventListener("click", () => {
    const text = byId(button.dataset.copies);
    getSelection().selectAllChildren(text); // which also shows what was copied
    navigator.clipboard?.writeText(text.textContent);
  });
}
showFigures("before", evaluated);
setWeights(chosen.get("weights"));
showWeights();
