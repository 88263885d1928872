// One press does one thing: no double click, double tap or bouncing key counts twice.

import { byId, say } from "./dom.js";
import { isLive, send, state, watch } from "./link.js";

const DOUBLE_MS = 500;
const NEAR_PX = 24;
const READING_MS = 800;
let last = { timeStamp: -Infinity };

// The second click is dropped even if another button has come to lie under the pointer.
addEventListener(
  "click",
  (event) => {
    const button = event.target.closest("button");
    if (!button || !event.detail || button.id === "stop") return;
    const near = Math.hypot(event.clientX - last.clientX, event.clientY - last.clientY) < NEAR_PX;
    const soon = event.timeStamp - last.timeStamp < DOUBLE_MS;
    if ((near || button === last.button) && (soon || event.detail === 2)) {
      event.preventDefault();
      event.stopPropagation();
    } else {
      last = { button, timeStamp: event.timeStamp, clientX: event.clientX, clientY: event.clientY };
    }
  },
  { capture: true },
);

/** A key presses the button that names it. In a dialog, Esc only closes the dialog. */
addEventListener("keydown", (event) => {
  if (event.repeat && event.target.matches("button")) event.preventDefault();
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]")) return;
  if (event.target.matches("input") && event.key !== "Escape") return;
  const button = [...document.querySelectorAll("[aria-keyshortcuts]")].find(
    (one) => one.ariaKeyShortcuts.toUpperCase() === event.key.toUpperCase() && !one.closest("[hidden]"),
  );
  const isBounce = button === last.button && event.timeStamp - last.timeStamp < DOUBLE_MS;
  if (!button || (isBounce && button.id !== "stop")) return;
  last = { button, timeStamp: event.timeStamp };
  button.click();
});

/** Keep a button that moves something disabled until its question can have been read. */
export function holdBack(button) {
  button.disabled = true;
  clearTimeout(button.timer);
  button.timer = setTimeout(() => (button.disabled = false), READING_MS);
}

/** Call `act` once the operator has agreed. */
export function confirm({ request, action }, detail, act) {
  say("confirm-request", request);
  say("confirm-detail", detail);
  say("agree", action);
  holdBack(byId("agree"));
  byId("agree").onclick = act;
  byId("confirm").showModal();
}

export function confirmAndSend(verb, fields = {}, detail = "") {
  const asked = state.confirmations[verb];
  confirm(asked, detail, () => send(asked.action, { verb, ...fields }));
}

for (const close of document.querySelectorAll(".close")) close.onclick = () => close.closest("dialog").close();

watch(["link"], () => {
  for (const fields of document.querySelectorAll(".needs-link")) fields.disabled = !isLive();
});
