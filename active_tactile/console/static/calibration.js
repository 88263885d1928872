// Recording a calibration: the form, and what `active-tactile record` says and asks.

import { chosen } from "./choosing.js";
import { byId, html, keepChildren, openDialog, say, sentence, show } from "./dom.js";
import { send, sendFrom, state, update, watch } from "./link.js";
import { holdBack } from "./presses.js";

let askedId;

const items = (lines) => lines.map(({ text, warning }) => html("li", { class: warning ? "warned" : "" }, text));

/** Until the recording asks its first question, the form stays open, and shows the plan or the error. */
function drawForm({ id, running, begun, lines }) {
  const isOwn = id !== undefined && id === state.planned;
  if (isOwn && begun) {
    byId("planning").close();
    update({ planned: undefined });
  }
  const said = !isOwn ? [] : running ? [{ text: "Checking…" }] : lines;
  if (keepChildren("plan-lines", said, items)) byId("plan-lines").scrollIntoView({ block: "nearest" });
}

watch(["calibration", "pending", "planned"], () => {
  const { id, running, begun, question, lines = [], stopped_because: because } = state.calibration ?? {};
  drawForm(state.calibration ?? {});
  show("calibration", begun && id !== byId("calibration").dismissed);
  show("calibration-done", !running);
  say("calibration-title", running ? "Recording a calibration" : "Calibration");
  say("calibration-end", because ? sentence(`Stopped: ${because}`) : "");
  if (keepChildren("calibration-lines", lines, items)) byId("calibration-lines").scrollTop = 1e6;

  show("calibration-question", question && !state.pending.some(({ verb }) => verb === "confirm"));
  if (!question || question.id === askedId) return;
  askedId = question.id;
  say("calibration-request", question.request);
  say("calibration-agree", question.action);
  holdBack(byId("calibration-agree"));
  byId("calibration").scrollIntoView({ block: "nearest" });
});

byId("calibration-agree").onclick = ({ target }) => send(target.textContent, { verb: "confirm", question: askedId });
byId("calibration-done").onclick = () => {
  byId("calibration").dismissed = state.calibration.id;
  show("calibration", false);
};
byId("calibrate").onclick = () => {
  const { container } = chosen();
  if (container.includes(":")) byId("plan").elements.container.value ||= container;
  openDialog("planning");
};
byId("plan").onsubmit = (event) => {
  event.preventDefault();
  const form = Object.fromEntries(new FormData(event.target, event.submitter));
  sendFrom(byId("planning"), { verb: "calibrate", form }, () => update({ planned: state.calibration.id }));
};
