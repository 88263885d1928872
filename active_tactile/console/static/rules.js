// The teacher's word: stating a rule about a step of the graph, and changing earlier answers.

import { button, byId, counted, html, keepChildren, list, openDialog, say, sentence, show } from "./dom.js";
import { sendFrom, state, update, watch } from "./link.js";

const OPTIONS = { answers: ["yes", "no", "unknown"], labels: ["Yes", "No", "Not stated"] };
const QUESTIONS = {
  always: (a) => `Is “${a}” done every time?`,
  once: (a) => `Is “${a}” done at most once?`,
  order: (a, b) => `When both are done, must “${a}” come before “${b}”?`,
  together: (a, b) => `May “${a}” and “${b}” both be done in one run?`,
  needs: (a, b) => `Whenever “${a}” is done, must “${b}” be done too?`,
};

const isFollowing = () => Boolean(state.following?.following);

/** Open the rules of a step, or of an arrow. */
export function tell(step, other) {
  if (isFollowing()) return;
  const others = state.task.steps.filter((name) => name !== step);
  byId("other-step").replaceChildren(
    new Option("Choose a second step…", ""),
    ...others.map((name) => new Option(name, name)),
  );
  byId("other-step").value = other ?? "";
  update({ told: [step, other] });
  openDialog("telling");
}

function row(dialog, { text, answer, answers, labels, in_file: inFile, conflict }, command, locked) {
  const options = answers.map((one, index) => {
    const change = () => one !== answer && sendFrom(byId(dialog), { verb: "edit", ...command, answer: one }, () => {});
    return button(labels[index], change, { "aria-pressed": one === answer });
  });
  const source = inFile ? html("span", { class: "quiet fine" }, " This stands in the task file; change it there.") : "";
  return html(
    "li",
    {},
    html("p", {}, text, source),
    Object.assign(html("fieldset", { class: "switch", "aria-label": text }, ...options), {
      disabled: inFile || locked,
    }),
    html("p", { class: "warning fine" }, sentence(conflict)),
  );
}

function drawRules(id, kinds, steps) {
  const same = (options, kind) =>
    String(options) === String(steps) || (kind === "together" && String(options.toReversed()) === String(steps));
  const rules = kinds.map((kind) => {
    const stated = state.task.statements.find((one) => one.kind === kind && same(one.options, kind));
    return { answer: "unknown", ...stated, ...OPTIONS, kind, text: QUESTIONS[kind](...steps) };
  });
  keepChildren(id, rules, () =>
    rules.map((one) => row("telling", one, { action: "tell", kind: one.kind, steps }, false)),
  );
}

watch(["task", "told"], () => {
  if (!state.told) return;
  const [step, other] = state.told;
  say("telling-title", `Rules for “${step}”`);
  drawRules("own-rules", ["always", "once"], [step]);
  drawRules("pair-rules", other ? ["order", "together", "needs"] : [], [step, other]);
});

watch(["task", "following"], () => {
  if (!state.task) return;
  const { statements, rules } = state.task;
  const clashes = statements.filter(({ conflict }) => conflict);
  say("review", clashes.length ? `${counted(clashes.length, "answer")} in doubt…` : "Answers…");
  byId("review").classList.toggle("clashing", clashes.length > 0);
  const hint = isFollowing() ? "; switch to Teach to change them" : ", the latest first";
  say("statements-title", statements.length ? `Your answers${hint}` : "You have answered nothing yet.");
  keepChildren("statements", [statements, isFollowing()], () =>
    statements
      .toReversed()
      .map((one) => row("reviewing", one, { action: "revise", number: one.number }, isFollowing())),
  );
  show("rules-title", rules.length);
  list(
    "rules",
    rules.map(({ text, told }) => `${sentence(text)} ${told ? "You said so." : ""}`),
  );
});

// A rule or an answer may call for a confirmation, which no dialog may hide.
watch(["question"], () => state.question?.id && ["telling", "reviewing"].forEach((id) => byId(id).close()));

byId("other-step").onchange = ({ target }) => update({ told: [state.told[0], target.value] });
byId("review").onclick = () => openDialog("reviewing");
