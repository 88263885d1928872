// Teaching a task, and following a taught one.

import { drawChoices } from "./choices.js";
import { button, byId, classes, counted, html, keepChildren, list, percent, say, sentence, show } from "./dom.js";
import { drawGraph } from "./graph.js";
import { isLive, notify, send, state, update, watch } from "./link.js";
import { confirm } from "./presses.js";

const ANSWER_KEYS = { yes: "Y", no: "N", first: "A", second: "B", either: "E", neither: "N", unknown: "?" };
const SHORT_LABELS = { first: "Only the first", second: "Only the second" };
const [LONG_LABEL, LONG_WORDS] = [20, 140];
const STEP_KEYS = "1234567890";
const GRAPHS = ["order", "habits"];
const FEW_STEPS = 12;
const TRAIL = 12;
const ME = "the person at the console";
const END_RUN = { request: "A run is being followed. Teaching ends it, on every page.", action: "End it and teach" };
let learned = [];

const followed = () => (state.following?.following ? state.following : null);
const actualMode = () => (followed() ? "follow" : "edit");
/** A page keeps the mode that its user chose, so that no tap teaches when it was meant to follow. */
const isSwitched = () => state.mode !== actualMode();
const act = (label, action, fields) => send(label, { verb: state.mode, action, ...fields });
const stepOrFinish = (name) => (name === "end" ? "you to finish" : name);

/** The two arrive apart, and a question belongs to the revision that raised it. */
const openQuestion = () => (state.question?.id && state.question.id === state.task.revision ? state.question : null);

/** The steps that were tapped, and are not yet known to be saved. */
function pendingSteps() {
  const steps = state.pending.filter(({ action }) => action === "step");
  const saved = steps.findIndex(({ id }) => id === (followed()?.step_id ?? state.task.edit_id));
  return steps.slice(saved + 1).map(({ name }) => name);
}

function keyed(label, key, onclick) {
  const element = button(label, onclick);
  if (key) {
    element.ariaKeyShortcuts = key;
    element.append(html("kbd", { "aria-hidden": true }, key));
  }
  return element;
}

function tap(name) {
  const takesOn = byId("two-taps").checked && followed() && !followed().started.includes(name);
  act(name, takesOn ? "begin" : "step", { name, by: ME });
}

function switchTo(mode) {
  const run = followed();
  const [label, action] = mode === "edit" ? ["Teach", "stop"] : ["Follow", "start"];
  const ask = () => {
    update({ mode, switching: mode !== actualMode() });
    if (!state.switching) return;
    send(label, { verb: "follow", action }, (refusal) => {
      if (!refusal) return;
      update({ mode: actualMode() });
      notify(label, refusal);
    });
  };
  if (mode === "edit" && run?.done.length && !run.finished) confirm(END_RUN, "", ask);
  else ask();
}

/** The dialogue's title, sentence and footnote. */
function teachingWords(task, question) {
  if (question) return [task.remark || "A question", question.text, ""];
  const title = `Demonstration ${task.demonstrations + 1}`;
  if (task.resumed) {
    const where = `${counted(task.demonstration.length, "step")} into this one, after ${task.demonstration.at(-1)}`;
    return [title, `Before the restart we were ${where}.`, "Go on from there, or discard it to start again."];
  }
  const { closed_because: because, closed_text: closed } = state.question ?? {};
  if (because === "expired") return [title, "No answer came in time, so I dropped my question.", closed];
  const [low, high] = task.next_interval.map(percent);
  const guess = `Next I expect ${stepOrFinish(task.next_step)}: ${percent(task.next_probability)} of the time (${low} to ${high}).`;
  return [title, task.remark || "Show me how you do it.", task.demonstrations ? guess : ""];
}

function followingWords(run) {
  const broken = run.broken.map(({ text }) => sentence(text)).join(" ");
  const left = run.remaining.length ? `${counted(run.remaining.length, "step")} to go.` : "Nothing more is needed.";
  const step = run.next_step ? `Next: ${run.next_step}.` : "Wait for the step that is under way.";
  const advice = run.finished
    ? "Tap a step to begin a new run."
    : `${run.next_step === "end" ? "You can finish." : step} ${left}`;
  if (broken) return [run.broken.length > 1 ? "That broke these rules" : "That broke a rule", broken, advice];
  return run.finished ? ["Following", run.remark, advice] : [run.remark || "Following", advice, ""];
}

function switchedWords(run) {
  if (state.switching) return ["", "Switching…", ""];
  const [now, join, back] = run ? ["followed", "Follow", "Teach"] : ["taught", "Teach", "Follow"];
  return [
    "The mode has changed",
    `The task is now being ${now}, which this page did not ask for.`,
    `Press ${join} to join in, or ${back} to switch back.`,
  ];
}

function drawDialogue(task, run, question) {
  const [title, words, footnote] = isSwitched()
    ? switchedWords(run)
    : run
      ? followingWords(run)
      : teachingWords(task, question);
  const surprised = isSwitched() || (run ? run.broken.length : task.surprising || task.resumed);
  byId("dialogue").className = classes({ asking: question, surprised, wordy: words.length > LONG_WORDS });
  say("dialogue-title", title);
  say("sentence", words);
  say("footnote", footnote);
  // A question that outlasts an edit gets a new number, and keeps its buttons.
  keepChildren("answers", [question?.text, question?.labels], () =>
    (question?.answers ?? []).map((answer, index) => {
      const isLong = question.labels.some((one) => one.length > LONG_LABEL);
      const label = (isLong && SHORT_LABELS[answer]) || question.labels[index];
      return keyed(label, ANSWER_KEYS[answer], () =>
        send(label, { verb: "answer", question: openQuestion()?.id, answer }),
      );
    }),
  );
  byId("answers").disabled ||= state.pending.some(({ verb }) => verb === "answer");
  say("enough", task.can_stop && !run ? task.advice : "");
  const taken = (run?.started ?? []).map((name, index) => [name, run.started_by[index]]);
  keepChildren("taken", taken, () =>
    taken.flatMap(([name, by]) => [
      html("p", { class: "fine" }, html("b", {}, name), ` is with ${by || "someone"}`),
      button("It failed", () => act(name, "fail", { name }), { class: "small", "aria-label": `${name} failed` }),
    ]),
  );
}

function drawSteps(task, run, marks) {
  keepChildren("steps", task.steps, (steps) =>
    steps.map((name, index) => keyed(name, STEP_KEYS[index], () => tap(name))),
  );
  byId("steps").classList.toggle("many", task.steps.length > FEW_STEPS);
  const pending = pendingSteps();
  task.steps.forEach((name, index) => {
    const flags = { pending: pending.includes(name), early: run && !run.finished && !run.ready.includes(name) };
    for (const [mark, steps] of Object.entries(marks)) flags[mark] = steps.includes(name);
    byId("steps").children[index].className = classes(flags);
  });

  const trail = [...marks.done.slice(-TRAIL).map((name) => [name, ""]), ...pending.map((name) => [name, "pending"])];
  const chips = () => trail.map(([name, mark]) => html("li", { class: mark }, html("bdi", {}, name))).reverse();
  keepChildren("trail", trail, chips);
  byId("finish").disabled = !trail.length || run?.finished;
  byId("undo").disabled = run ? !run.done.length : !task.can_undo;
  byId("discard").disabled = !marks.done.length;
  say("discard", run ? "Start again" : "Discard");
  show("mend", !run);
  show("sharing", run);
  byId("teach").ariaPressed = state.mode === "edit";
  byId("follow").ariaPressed = state.mode === "follow";
}

function drawLearned(task, run, question, marks) {
  say("task-title", task.task);
  byId("progress").value = task.progress;
  say("taught", `${counted(task.demonstrations, "demonstration")}, ${counted(task.answers, "answer")}.`);
  say("advice", run ? "Following changes nothing of it." : task.can_stop ? "" : task.advice);
  show("graph-hint", !run);
  drawChoices(task.choices, run);
  list("order", task.likeliest_sequence);
  show("likeliest", task.likeliest_sequence.length);
  say("log", task.log);

  const kind = state.graph ?? GRAPHS[task.order.length || task.choices.length ? 0 : 1];
  for (const one of GRAPHS) byId(`show-${one}`).ariaPressed = one === kind;
  byId("legend").className = `legend ${kind} ${run ? "following" : "teaching"}`;
  drawGraph(task, kind, question, marks);
}

watch(["task", "question", "following", "pending", "status", "link", "job", "size", "graph", "mode"], () => {
  const { task, status } = state;
  show("no-teaching", status && !status.teaching && !task);
  show("lesson-gone", status && !status.teaching && task);
  show("lesson", task);
  if (!task || !state.following) return;
  state.mode ??= actualMode();
  state.switching &&= isSwitched();
  const isServed = isLive() && status?.teaching;
  for (const fields of document.querySelectorAll(".needs-lesson")) fields.disabled = !isServed;
  for (const id of ["steps", "answers", "editing", "choices", "taken"]) byId(id).disabled = !isServed || isSwitched();
  const run = followed();
  const question = run || isSwitched() ? null : openQuestion();
  const done = run?.done ?? task.demonstration;
  const next = (run ? !run.finished : task.demonstrations) ? [(run ?? task).next_step] : [];
  const marks = { done, here: done.slice(-1), next, ready: run?.ready ?? [], started: run?.started ?? [] };
  marks.skipped = [...(run?.skipped ?? []), ...(run?.broken ?? []).flatMap(({ steps }) => steps)];
  drawDialogue(task, run, question);
  drawSteps(task, run, marks);
  // A pending tap changes nothing of what is learned, and is painted sooner without it.
  const drawn = [task, run, question, state.graph, state.job, state.size];
  if (drawn.some((one, index) => one !== learned[index])) drawLearned(task, run, question, marks);
  learned = drawn;
});

watch(["clock", "question", "task"], () => {
  const question = state.task && openQuestion();
  say("countdown", question ? `${Math.max(Math.ceil(question.closes_s - state.clock), 0)} s` : "");
});

byId("finish").onclick = () => act("Finish", "step", { name: "end" });
byId("undo").onclick = () => act("Undo", "undo");
byId("discard").onclick = () =>
  followed() ? act("Start again", "start", { steps: followed().wanted }) : act("Discard", "discard");
byId("teach").onclick = () => switchTo("edit");
byId("follow").onclick = () => switchTo("follow");
for (const graph of GRAPHS) byId(`show-${graph}`).onclick = () => update({ graph });
