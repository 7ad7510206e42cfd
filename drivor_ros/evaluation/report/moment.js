// One frame: its cameras, its reasons and its candidates.
const PROGRESS = 4;
const shown = (score) => (score === null ? "–" : score.toFixed(2));

function scoresRow(title, total, predicted, truth, verdict) {
  const row = document.createElement("tr");
  const cells = truth.map((score, k) => {
    const text = predicted ? `${shown(predicted[k])} → ${shown(score)}` : shown(score);
    return element("td", text, score !== null && score < 1 && k !== PROGRESS ? "harm" : "");
  });
  row.append(element("th", title), element("td", total), ...cells, element("td", verdict));
  return row;
}

function showCandidates({ plan, driverScores }, lines) {
  const rows = [scoresRow("The driver", "", null, driverScores, "")];
  if (plan) {
    const order = [...plan.totals.keys()].sort((a, b) => plan.totals[b] - plan.totals[a]);
    const ofCandidate = (n) => {
      const title = n === plan.selected ? `${n}, chosen` : n;
      const row = scoresRow(title, plan.totals[n].toFixed(3), plan.predicted[n], plan.truth[n], plan.verdicts[n]);
      row.className = n === plan.selected ? "lead" : "";
      row.tabIndex = 0;
      row.onmouseenter = row.onfocus = () => pointAt(lines[n]);
      row.onmouseleave = row.onblur = () => pointAt(null);
      return row;
    };
    rows.push(scoresRow("As published", "", null, plan.publishedScores, ""));
    rows.push(...[plan.selected, ...order.filter((n) => n !== plan.selected)].map(ofCandidate));
  }
  byId("candidates").querySelector("tbody").replaceChildren(...rows);
}

function showMoment(bag, row, moment) {
  const incident = Object.keys(bag.marks).find((kind) => kind !== "slowed by a rule" && bag.marks[kind].includes(row));
  const time = bag.times[row] + bag.firstFrame;
  byId("when").textContent = `${time.toFixed(2)} s from the bag's start${incident ? `: ${incident}` : ""}`;
  byId("when").className = incident ? "harm" : "";
  const facts = [`Stamp ${moment.stamp}`, `--start ${bag.times[row]}`];
  if (moment.command) facts.push(`${moment.speed.toFixed(1)} m/s`, `command: ${moment.command}`);
  byId("stamp").textContent = facts.join(" · ");
  byId("cameras").hidden = !moment.cameras;
  if (moment.cameras) byId("cameras").src = `data:image/jpeg;base64,${moment.cameras}`;
  const reasons = moment.plan ? [moment.plan.why, ...moment.plan.rules] : [`No plan. ${moment.problem}`];
  if (moment.warnings) reasons.push(`Warnings: ${moment.warnings}.`);
  byId("reasons").replaceChildren(...reasons.map((reason) => element("li", reason.replaceAll("`", ""))));
  showCandidates(moment, drawFromAbove(moment, bag.map));
}
