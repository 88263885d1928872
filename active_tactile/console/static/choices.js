// A task's choices: their branches by letter and colour, and the one that a run wants.

import { button, html, keepChildren } from "./dom.js";
import { send } from "./link.js";

const COLOURS = 4;
const NAMED_STEPS = 3;

/** For each choice, its branches. A step that is in several belongs most to the last. */
export function branchesOf(choices) {
  let count = 0;
  const letter = (number) => String.fromCharCode(65 + (number % 26)) + (Math.floor(number / 26) || "");
  return choices.map(({ branches }) =>
    branches.map((steps) => ({ steps, label: `way ${letter(count)}`, colour: count++ % COLOURS })),
  );
}

/** A branch is wanted through a step that no inner choice can leave out. */
function pick(steps, innerChoices) {
  const inner = innerChoices.flatMap(({ branches }) => branches.flat());
  return steps.find((step) => !inner.includes(step)) ?? steps[0];
}

/** Before a run's first step, a branch is a button that asks for it. */
export function drawChoices(choices, run) {
  const wanted = run?.wanted;
  const canChoose = run && (run.finished || !(run.done.length || run.started.length));
  const row = (branches, index) => {
    const ways = branches.map(({ steps, label, colour }) => {
      const words = `${label}: ${steps.slice(0, NAMED_STEPS).join(", ")}${steps.length > NAMED_STEPS ? ", …" : ""}`;
      if (!run) return html("span", { "data-branch": colour }, words);
      const isWanted = wanted.some((step) => steps.includes(step));
      const others = wanted.filter((step) => !choices[index].branches.flat().includes(step));
      const asked = isWanted ? others : [...others, pick(steps, choices.slice(index + 1))];
      const want = () => send(label, { verb: "follow", action: "start", steps: asked });
      const way = button(words, want, { class: "small", "data-branch": colour, "aria-pressed": isWanted });
      return Object.assign(way, { disabled: !canChoose });
    });
    const lead = canChoose ? "Choose" : choices[index].required ? "Either" : "At most one of";
    return html("div", {}, lead, ...ways.flatMap((way, place) => (place ? ["or", way] : [way])));
  };
  keepChildren("choices", [choices, wanted, canChoose], () => branchesOf(choices).map(row));
}
