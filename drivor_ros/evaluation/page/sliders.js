const sample = JSON.parse(document.getElementById("sample").textContent);
const [frames, candidates, width] = sample.shape;
const values = new Float32Array(Uint8Array.from(atob(sample.data), (c) => c.charCodeAt(0)).buffer);
const form = document.getElementById("weights");
const sliders = [...form.querySelectorAll("input")];
const DRIVABLE = 0, LOGITS = 1, FIGURES = 7;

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

function choices(weights) {
  return Array.from({ length: frames }, (_, frame) => {
    let best = -Infinity, chosen;
    for (let n = 0; n < candidates; n++) {
      const row = (frame * candidates + n) * width;
      const score = values[row + DRIVABLE] ? total(row, weights) : -Infinity;
      if (score > best) [best, chosen] = [score, row];
    }
    return chosen;
  });
}

function show(prefix, rows) {
  sample.figures.forEach((name, k) => {
    const known = rows.map((row) => values[row + FIGURES + k]).filter(Number.isFinite);
    const mean = known.reduce((sum, value) => sum + value, 0) / known.length;
    document.getElementById(`${prefix}-${name}`).textContent = known.length ? mean.toFixed(3) : "absent";
  });
}

const evaluated = choices(sliders.map((slider) => Number(slider.defaultValue)));

function update() {
  const weights = sliders.map((slider) => Number(slider.value));
  sliders.forEach((slider, k) => (slider.nextElementSibling.value = weights[k]));
  const rankable = weights[3] + weights[4] + weights[5] > 0;
  const rows = rankable ? choices(weights) : [];
  show("now", rows);
  document.getElementById("verdict").textContent = rankable
    ? `The choice changes in ${rows.filter((row, k) => row !== evaluated[k]).length} of ${frames} frames.`
    : "Time to collision, progress and comfort cannot all be 0.";
}

form.addEventListener("input", ({ target }) => {
  target.value = Number(target.value).toFixed(1);
  update();
});
form.addEventListener("click", ({ target }) => {
  target.dataset.weights?.split(",").forEach((weight, k) => (sliders[k].value = weight));
  update();
});
show("before", evaluated);
update();
