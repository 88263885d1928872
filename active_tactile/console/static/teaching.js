import { drawChain } from "./chain.js";
import { byId, classes, counted, html, percent, say } from "./dom.js";
import { send, state, watch } from "./link.js";

const ANSWER_KEYS = { yes: "Y", no: "N", first: "A", second: "B", either: "E", neither: "N", unknown: "?" };
const STEP_KEYS = "1234567890";

function button(label, key, command) {
  const element = html("button", {}, html("bdi", {}, label));
  if (key) {
    element.setAttribute("aria-keyshortcuts", key);
    element.append(html("kbd", { "aria-hidden": true }, key));
  }
  element.onclick = () => send(command);
  return element;
}

/** Buttons are replaced only when their meaning changes, so that they keep the focus. */
function setButtons(id, meaning, make) {
  if (byId(id).dataset.meaning === JSON.stringify(meaning)) return;
  byId(id).dataset.meaning = JSON.stringify(meaning);
  byId(id).replaceChildren(...make());
}

function drawDialogue(task, question) {
  byId("dialogue").className = classes({ card: true, asking: question, surprised: task.surprising && !question });
  say("dialogue-title", question ? `${task.remark} A question:` : `Demonstration ${task.demonstrations + 1}`);
  say("sentence", question?.text ?? (task.remark || "Show me how you do it."));
  const [low, high] = task.next_interval.map(percent);
  const next = task.next_step === "end" ? "you to finish" : task.next_step;
  const guess = `Next I expect ${next}: ${percent(task.next_probability)} (${low} to ${high}).`;
  say("expectation", question || !task.demonstrations ? "" : guess);
  setButtons("answers", question?.id ?? 0, () =>
    (question?.answers ?? []).map((answer, index) =>
      button(question.labels[index], ANSWER_KEYS[answer], { verb: "answer", question: question.id, answer }),
    ),
  );
}

function drawSteps(task) {
  setButtons("steps", task.steps, () =>
    task.steps.map((name, index) => button(name, STEP_KEYS[index], { verb: "step", name })),
  );
  task.steps.forEach((name, index) =>
    byId("steps").children[index].classList.toggle("expected", task.demonstrations > 0 && name === task.next_step),
  );
  byId("trail").replaceChildren(...task.demonstration.slice(-100).map((name) => html("li", {}, name)));
  byId("trail").scrollLeft = byId("trail").scrollWidth;
  byId("finish").disabled = !task.demonstration.length;
  byId("undo").disabled = !task.can_undo;
}

function drawLearned(task, question) {
  say("task-title", `What I have learned: ${task.task}`);
  const progress = `${counted(task.demonstrations, "demonstration")}, ${counted(task.answers, "answer")}.`;
  say("progress", task.can_stop ? `${progress} That is enough; you can stop.` : progress);
  byId("progress").classList.toggle("enough", task.can_stop);
  const order = task.likeliest_sequence;
  say("order", order.length ? `Likeliest order: ${order.join(" → ")}` : "");
  drawChain(byId("chain"), task, question);
}

watch(["task", "question", "status", "live"], () => {
  const { task, status, live } = state;
  byId("no-teaching").hidden = !status || status.teaching;
  byId("lesson").disabled = !(live && status?.teaching);
  byId("lesson").hidden = byId("learned").hidden = !task;
  if (!task) return;
  // The two arrive apart, and a question belongs to the revision that raised it.
  const question = state.question?.id && state.question.id === task.revision ? state.question : null;
  drawDialogue(task, question);
  drawSteps(task);
  drawLearned(task, question);
});

byId("finish").onclick = () => send({ verb: "step", name: "end" });
byId("undo").onclick = () => send({ verb: "undo", name: "" });
byId("add").onsubmit = (event) => {
  event.preventDefault();
  send({ verb: "add", name: byId("new-step").value });
  byId("add").reset();
  byId("new-step").blur();
};

addEventListener("keydown", (event) => {
  const meantElsewhere = event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input");
  if (meantElsewhere || event.repeat || byId("view-teaching").hidden) return;
  const buttons = [...byId("lesson").querySelectorAll("[aria-keyshortcuts]")];
  buttons.find((element) => element.getAttribute("aria-keyshortcuts") === event.key.toUpperCase())?.click();
});
