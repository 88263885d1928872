// The connection to the console node: the newest value of each channel in, commands out.

import { sentence } from "./dom.js";

const RETRY_MS = 1000;
const GIVE_UP_MS = 20000;
const MOST_NOTICES = 20;
const randomName = () => Math.random().toString(36).slice(2);
// It outlasts a reload, so that a run which this page started goes on.
const page = (sessionStorage.page ??= randomName());

/** `link` is connecting, live, stalled, closed or ended. `pending` commands have no receipt yet. */
export const state = { link: "connecting", pending: [], notices: [] };
const watchers = [];
const stale = new Set();
let socket, stallTimer, giveUpTimer;

export const isLive = () => state.link === "live";

/** Call `draw` before the next paint whenever one of the channels has changed. */
export function watch(channels, draw) {
  watchers.push({ channels, draw });
}

export function update(news) {
  Object.assign(state, news);
  const drawing = stale.size > 0;
  for (const { channels, draw } of watchers) {
    if (channels.some((channel) => channel in news)) stale.add(draw);
  }
  if (!drawing && stale.size) requestAnimationFrame(drawStale);
}

function drawStale() {
  const draws = watchers.map(({ draw }) => draw).filter((draw) => stale.has(draw));
  stale.clear();
  for (const draw of draws) draw();
}

/**
 * A command is sent now or never, and carries the newest beat, by which it expires on its way.
 * `onEnd` gets the refusal, which is empty once it is done. By default a refusal becomes a notice.
 */
export function send(label, command, onEnd = (refusal) => refusal && notify(label, refusal)) {
  const urgent = command.verb === "stop";
  if (socket.readyState !== WebSocket.OPEN || !(isLive() || urgent)) {
    return onEnd("Not sent, as there is no link to the console.");
  }
  const id = randomName();
  socket.send(JSON.stringify({ ...command, id, clock: state.clock }));
  const notices = state.notices.filter(([about]) => about !== label);
  update({ pending: [...state.pending, { ...command, id, onEnd }], notices });
}

/** A notice is [label, text]. It stays until it is dismissed, or its command is sent again. */
export const notify = (...notice) => update({ notices: [...state.notices, notice].slice(-MOST_NOTICES) });

/** Take commands off the pending list, and say `doubt(command)` of those that have one. */
export function settle(isSettled, doubt = () => "") {
  const settled = state.pending.filter(isSettled);
  if (!settled.length) return;
  update({ pending: state.pending.filter((one) => !settled.includes(one)) });
  for (const one of settled) one.onEnd(doubt(one));
}

function receive({ receipts = [], ...news }) {
  // A hidden tab gets no animation frame, so it gets nothing but beats.
  if (receipts.length || Object.keys(news).some((channel) => channel !== "clock")) {
    if (document.hidden) requestAnimationFrame(askForMore);
    else askForMore();
  }
  update(news);
  const refusals = new Map(receipts.map(({ id, refusal }) => [id, refusal]));
  settle(
    ({ id }) => refusals.has(id),
    ({ id }) => refusals.get(id),
  );
  if ("clock" in news) hearBeat();
}

function askForMore() {
  if (socket.readyState === WebSocket.OPEN) socket.send("next");
}

function hearBeat() {
  socket.send(JSON.stringify({ clock: state.clock }));
  if (!isLive()) update({ link: "live" });
  const timeoutMs = 1000 * (state.status?.timeout_s ?? 1.5);
  stopTimers();
  stallTimer = setTimeout(() => update({ link: "stalled" }), timeoutMs);
  // A connection that lost its route never closes by itself.
  giveUpTimer = setTimeout(reconnect, timeoutMs + GIVE_UP_MS);
}

function stopTimers() {
  clearTimeout(stallTimer);
  clearTimeout(giveUpTimer);
}

function reconnect(closing) {
  stopTimers();
  socket.onmessage = socket.onclose = null;
  socket.close();
  settle(
    () => true,
    () => "The link broke before this was confirmed, so it may or may not be done.",
  );
  const hasEnded = closing?.code === 1001;
  update({ link: hasEnded ? "ended" : "closed" });
  if (!hasEnded) setTimeout(connect, RETRY_MS);
}

/** From a dialog, which shows the refusal beside what was typed. */
export function sendFrom(dialog, command, onDone = () => dialog.close()) {
  const shown = dialog.querySelector(".refusal");
  shown.textContent = "";
  send("", command, (refusal) => {
    if (!refusal) return onDone();
    if (!dialog.open) return notify(dialog.querySelector("h2").textContent, refusal);
    shown.textContent = sentence(refusal);
    shown.scrollIntoView({ block: "nearest" });
  });
}

export function connect() {
  const address = new URL(`live?page=${page}`, location.href);
  address.protocol = "ws:";
  socket = new WebSocket(address);
  socket.onopen = askForMore;
  socket.onmessage = ({ data }) => receive(JSON.parse(data));
  socket.onclose = reconnect;
}
