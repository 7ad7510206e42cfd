// The linked plots, and every way of going to a moment.
const TITLES = { speed: "Speed [m/s]", ade: "Error [m]", pdms: "Score" };
const agents = dataOf("agents"), plots = byId("plots"), place = byId("place");
const highlights = [...document.querySelectorAll("#worst button")];
const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
let bagNumber, bag, index; // `index` is among the bag's rows that are shown in full
const timeOf = (row) => bag.times[row] + bag.firstFrame;

function markTraces(times) {
  return Object.entries(bag.marks).reverse().map(([kind, rows]) => {
    const isHarm = ["collision", "off road", "red light"].includes(kind);
    const tone = kind === "slowed by a rule" ? "quiet" : isHarm ? "harm" : "unsure";
    // Runs of frames as thick lines: an hour has too many frames for a marker each.
    const x = rows.flatMap((row, k) => [
      ...(rows[k - 1] === row - 1 ? [] : [times[row]]),
      ...(rows[k + 1] === row + 1 ? [] : [times[row], null]),
    ]);
    const look = { color: colour(tone), width: 7 };
    const y = x.map((time) => (time === null ? null : kind));
    const marker = { symbol: "line-ns", size: 5, line: { ...look, width: 3 } };
    return { x, y, mode: "lines+markers", line: look, marker, showlegend: false, hoverinfo: "none" };
  });
}

function plot() {
  const times = bag.times.map((_, row) => timeOf(row)), traces = markTraces(times);
  const axis = { gridcolor: colour("rule"), zeroline: false, fixedrange: true, automargin: true };
  const heights = [20 * traces.length + 12, ...Object.keys(bag.plots).map(() => 85)]; // [px]
  const height = heights.reduce((sum, each) => sum + each + 12, 0);
  let top = 1;
  const domains = heights.map((each) => {
    const domain = [Math.max(top - each / height, 0), top];
    top -= (each + 12) / height;
    return domain;
  });
  const layout = {
    height: height + 85,
    margin: { l: 10, r: 10, t: 40, b: 45 },
    font: { color: colour("text"), size: 12 },
    paper_bgcolor: colour("page"),
    plot_bgcolor: colour("page"),
    hovermode: "x",
    hoverdistance: -1,
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom", tracegroupgap: 0 },
    xaxis: { ...axis, fixedrange: false, anchor: "free", position: 0, title: { text: "Seconds from the bag's start" } },
    yaxis: { ...axis, type: "category", domain: domains[0], showgrid: false, dtick: 1, visible: traces.length > 0 },
  };
  const named = new Set();
  Object.entries(bag.plots).forEach(([name, lines], k) => {
    layout[`yaxis${k + 2}`] = { ...axis, domain: domains[k + 1], title: { text: TITLES[name] }, rangemode: "tozero" };
    for (const [agent, y] of Object.entries(lines)) {
      const line = { color: colour(agent), width: agent === "planner" ? 2 : 1.2 };
      const legend = { name: agents[agent][0], legendgroup: agent, showlegend: !named.has(agent) };
      const hover = { hovertemplate: "%{y:.2f}", legendrank: Object.keys(agents).indexOf(agent) };
      traces.push({ x: times, y, yaxis: `y${k + 2}`, mode: "lines", line, ...legend, ...hover });
      named.add(agent);
    }
  });
  Plotly.react(plots, traces, layout, { displayModeBar: false, responsive: true, showTips: false });
}

function showCursor() {
  const x = timeOf(bag.rows[index]), [from, to] = plots.layout.xaxis.range;
  const line = { color: colour("text"), width: 1, dash: "dot" };
  const changes = { shapes: [{ type: "line", x0: x, x1: x, y0: 0, y1: 1, yref: "paper", line }] };
  if (x < from || x > to) changes["xaxis.range"] = [x - (to - from) / 2, x + (to - from) / 2];
  Plotly.relayout(plots, changes);
}

function openBag(number) {
  if (number === bagNumber) return;
  [bagNumber, bag] = [number, dataOf(`bag-${number}`)];
  byId("bag").selectedIndex = number;
  place.max = bag.rows.length - 1;
  plot();
}

function goTo(wanted) {
  place.value = index = Math.max(0, Math.min(wanted, bag.rows.length - 1));
  const row = bag.rows[index];
  showMoment(bag, row, dataOf(`moment-${bagNumber}-${row}`));
  showCursor();
  for (const button of highlights) {
    button.setAttribute("aria-current", button.dataset.bag == bagNumber && button.dataset.row == row);
  }
  remember("bag", bagNumber);
  remember("time", timeOf(row).toFixed(3));
}

function goToTime(time) {
  const gaps = bag.rows.map((row) => Math.abs(timeOf(row) - time));
  goTo(gaps.indexOf(Math.min(...gaps)));
}

let highlight = -1;
function goToHighlight(number) {
  highlight = (number + highlights.length) % highlights.length;
  openBag(Number(highlights[highlight].dataset.bag));
  goTo(bag.rows.indexOf(Number(highlights[highlight].dataset.row)));
}

if (chosen.has("time") && byId(`bag-${chosen.get("bag")}`)) {
  openBag(Number(chosen.get("bag")));
  goToTime(Number(chosen.get("time")));
} else if (highlights.length) {
  goToHighlight(0);
} else {
  openBag(0);
  goTo(0);
}

plots.on("plotly_click", ({ points }) => goToTime(points.at(-1).x));
highlights.forEach((button, number) => button.addEventListener("click", () => goToHighlight(number)));
place.addEventListener("input", () => goTo(Number(place.value)));
byId("earlier").addEventListener("click", () => goTo(index - 1));
byId("later").addEventListener("click", () => goTo(index + 1));
byId("bag").addEventListener("change", ({ target }) => {
  openBag(target.selectedIndex);
  goTo(0);
});
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => {
  plot();
  showCursor();
});
document.addEventListener("keydown", (event) => {
  if (event.altKey || event.ctrlKey || event.metaKey || event.target.matches("select")) return;
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key], leap = { p: -1, n: 1 }[event.key.toLowerCase()];
  if (step && !event.target.matches("input")) goTo(index + step); // a slider has its own use for them
  if (leap && highlights.length) goToHighlight(highlight + leap);
});
