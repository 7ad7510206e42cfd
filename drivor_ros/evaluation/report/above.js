// The view from above. All is drawn in the car's frame, in metres: x is up and y is left.
const vehicle = dataOf("vehicle");
const degrees = (radians) => (radians * 180) / Math.PI;

function draw(parent, tag, attributes) {
  const shape = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) shape.setAttribute(name, value);
  return parent.appendChild(shape);
}

function drawLine(parent, className, points) {
  const known = points.filter((point) => point && point[0] !== null);
  return draw(parent, "polyline", { class: className, points: known.map(([x, y]) => `${x},${y}`).join(" ") });
}

function drawBox(parent, className, [x, y, heading], rear, front, width) {
  const transform = `translate(${x} ${y}) rotate(${degrees(heading)})`;
  draw(parent, "rect", { class: className, x: -rear, y: -width / 2, width: rear + front, height: width, transform });
}

function drawMap(parent, map, pose, reach) {
  const [x, y] = [pose[0] - map.origin[0], pose[1] - map.origin[1]];
  const placed = draw(parent, "g", { transform: `rotate(${-degrees(pose[2])}) translate(${-x} ${-y})` });
  const spans = (ring, axis, centre) => {
    const along = ring.filter((_, k) => k % 2 === axis);
    return along.some((value) => value > centre - reach) && along.some((value) => value < centre + reach);
  };
  for (const layer of ["roads", "lanes", "crossings", "lines"]) {
    for (const rings of map[layer].filter(([outline]) => spans(outline, 0, x) && spans(outline, 1, y))) {
      const end = layer === "lines" ? "" : "Z";
      draw(placed, "path", { class: layer, d: rings.map((ring) => `M${ring.join(" ")}${end}`).join("") });
    }
  }
}

function drawScale(svg, left, bottom, height) {
  const margin = height / 25, length = height > 90 ? 20 : 10;
  draw(svg, "path", { class: "scale", d: `M${left + margin} ${bottom - margin - 1}v1h${length}v-1` });
  const place = { x: left + margin + length / 2, y: bottom - 1.5 * margin };
  draw(svg, "text", { ...place, "text-anchor": "middle", "font-size": height / 26 }).textContent = `${length} m`;
}

// Returns the candidates' lines.
function drawFromAbove(moment, map) {
  const svg = byId("above"), plan = moment.plan;
  const ahead = Math.max(38, 5 * moment.speed), behind = 10;
  const height = ahead + behind, width = (7 / 8) * height;
  svg.replaceChildren();
  svg.setAttribute("viewBox", `${-width / 2} ${-ahead} ${width} ${height}`);
  const scene = draw(svg, "g", { transform: "matrix(0 -1 -1 0 0 0)" });
  if (map && moment.pose[0] !== null) drawMap(scene, map, moment.pose, 1.5 * height);
  const drawCar = (className, pose) => drawBox(scene, className, pose, vehicle.rear, vehicle.front, vehicle.width);
  drawCar("car", [0, 0, 0]);
  const lines = (plan?.lines ?? []).map((line, n) =>
    drawLine(scene, plan.verdicts[n].startsWith("vetoed") ? "candidate vetoed" : "candidate", [[0, 0], ...line]),
  );
  for (const { size: [length, breadth], poses } of moment.objects) {
    drawLine(scene, "track", poses);
    if (poses[0]) drawBox(scene, "other", poses[0], length / 2, length / 2, breadth);
  }
  if (plan) {
    plan.path.filter((_, k) => k && k % 2 === 0).forEach((pose) => drawCar("ghost", pose));
    drawLine(scene, "path", plan.path);
    if (plan.wall) drawBox(scene, "wall", plan.wall, 0, 0.4, 4);
  }
  for (const [cx, cy] of moment.driven.filter(([x]) => x !== null)) {
    draw(scene, "circle", { class: "driven", cx, cy, r: 0.35 });
  }
  drawScale(svg, -width / 2, behind, height);
  return lines;
}

function pointAt(line) {
  byId("above").querySelector(".pointed")?.remove();
  if (line) draw(line.parentNode, "polyline", { class: "pointed", points: line.getAttribute("points") });
}
