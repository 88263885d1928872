// A run's result: the contents, their amount and their thickness, and how far they can be trusted.

import { byId, capital, counted, html, keepChildren, list, listMessages, percent, say, sentence, show } from "./dom.js";
import { state } from "./link.js";
import { drawContainer } from "./plots.js";

const RIGS = { sim: "simulated", gazebo: "simulated in Gazebo" };
const METHODS = { gaussian: "Gaussian filter", particle: "particle filter" };
const CONTENTS = {
  liquid: { text: "A liquid", doubt: "" },
  still: { text: "Still", doubt: "as a solid, grains, a paste or a brimful bottle are" },
  empty: { text: "Empty", doubt: "" },
};
const AMOUNTS = ["volume_ml", "mass_g", "fill"];
const VISCOSITY = "viscosity_cst";
const TITLES = {
  [VISCOSITY]: "viscosity (water has 1 cSt)",
  fill: "share filled",
  width_cm: "width, if round",
  resonance_hz: "sloshes at",
  decay_per_s: "dies away at",
};
const LONG_VALUE = 12;

/** Why the numbers on show are no result to go by, or nothing. */
function doubtOf(belief, run) {
  if (belief?.causes.length) return "Do not trust this";
  if (belief && ["stopped", "lost"].includes(run.phase))
    return `Unfinished: this is from ${counted(belief.shakes, "shake")}`;
  if (belief && run.outdated) return `An earlier result: ${run.outdated}`;
  return "";
}

/** The readings that are shown large, and the rest. */
function readingsOf(belief) {
  const all = (belief?.estimates ?? []).map(({ name, title, bound, text, span }) => {
    const doubt = bound ? "only this bound is known" : span ? `95% interval: ${span}` : "as given";
    return { name, title: TITLES[name] ?? title, bound, text, span: span || doubt, doubt };
  });
  if (belief?.classes) {
    const [name, probability] = belief.classes.ranked[0];
    all.unshift({ title: belief.classes.title, text: name, doubt: `Probability: ${percent(probability)}` });
  }
  const named = (name) => all.find((one) => one.name === name);
  const contents = CONTENTS[belief?.contents];
  if (!contents && !named(VISCOSITY)) return [all, []];
  const amount = belief.contents !== "empty" && AMOUNTS.map(named).find(Boolean);
  const large = (
    contents ? [{ title: "contents", ...contents }, amount, named(VISCOSITY)] : [named(VISCOSITY), amount]
  ).filter(Boolean);
  const rest = new Set([...AMOUNTS.map(named), ...all]);
  return [large, [...rest].filter((one) => one && !large.includes(one))];
}

function reading({ title, bound, text, doubt }, isFirst) {
  const value = html("p", { class: text.length > LONG_VALUE ? "value long" : "value" }, text);
  if (bound) value.prepend(html("small", {}, `${bound} `));
  const heading = isFirst ? "" : html("p", { class: "quiet fine" }, capital(title));
  return html("div", {}, heading, value, html("p", { class: "quiet fine" }, doubt));
}

const detail = ({ title, bound, text, span }) => [
  html("dt", {}, capital(title)),
  html(
    "dd",
    {},
    html("b", {}, bound ? `${bound} ${text}` : text),
    bound ? "" : ` (${span.match(/^\S+ to \S+/) ?? span})`,
  ),
];

export function drawResult(belief) {
  const { status, run } = state;
  const [[main, ...others], details] = readingsOf(belief);
  say("result-title", capital(main?.title ?? "result"));
  list(
    "tags",
    [
      RIGS[status.rig],
      status.simulated_contents && `with ${status.simulated_contents}`,
      METHODS[belief?.method],
    ].filter(Boolean),
  );
  const none = html("p", { class: "quiet" }, belief ? "Nothing could be told." : "None yet.");
  keepChildren("main-reading", [main, none.textContent], () => [main ? reading(main, true) : none]);
  keepChildren("other-readings", others, () => others.map((one) => reading(one, false)));
  keepChildren("details", details, () => details.flatMap(detail));
  show("vessel", belief?.container);
  if (belief?.container) drawContainer(byId("container"), belief.container, belief.contents);
  say("level", belief?.container?.levels.length ? "" : "level not known");

  const doubt = doubtOf(belief, run);
  byId("view-measuring").classList.toggle("doubted", Boolean(doubt));
  show("doubt", doubt);
  say("doubt-title", doubt);
  listMessages("causes", (belief?.causes ?? []).map(sentence));
  say("notes", (belief?.notes ?? []).map(sentence).join(" "));
}
