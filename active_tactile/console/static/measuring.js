// What the run is doing, its buttons, and its plots.

import { rounded } from "./axes.js";
import { chosen, describeChoice } from "./choosing.js";
import { byId, counted, keepChildren, listMessages, say, sentence, show } from "./dom.js";
import { isLive, send, settle, state, watch } from "./link.js";
import { drawPads, layOutPads } from "./pads.js";
import { classRows, drawBelief, drawInformation, drawSamples, drawSignal } from "./plots.js";
import { confirmAndSend } from "./presses.js";
import { drawResult } from "./result.js";

const GRIPS = {
  holding: "The hand has a grip.",
  closed: "The hand has no grip.",
  open: "The hand is open.",
  moving: "The fingers are moving…",
};
const [SAMPLES_S, GAP_S] = [8, 1];
const ONE_DIGIT = { maximumSignificantDigits: 1, maximumFractionDigits: 6, roundingPriority: "lessPrecision" };
const samples = [];

/** A message of the latest run, if there is one; those of earlier runs would mislead. */
const current = (message) => (message?.run_id === state.run?.run_id ? message : null);
const isPending = (verb) => state.pending.some((command) => command.verb === verb);
const canMeasure = (status) => status.can_start && !onlyRecords() && !status.starting && !status.problems.length;
const isOpen = () => ["running", "lost"].includes(state.run?.phase);
const isRunning = () => state.run?.phase === "running" && isLive();
const onlyRecords = () => (isOpen() ? state.run.recording : !chosen().container && state.status.only_records);
const ago = (seconds) => (seconds < 120 ? `${seconds} s ago` : `${Math.floor(seconds / 60)} min ago`);
const whyAbsent = () => (onlyRecords() ? "Nothing is estimated while it only records" : "Appears during a run");

function describeRun() {
  const { run, status } = state;
  if (isPending("stop")) return "Stop was sent, and is not confirmed yet.";
  if (isOpen() && !isLive())
    return "Out of touch: how this run went on is not known. If this page started it, it ends by itself.";
  if (isPending("start")) return "Starting…";
  switch (run.phase) {
    case "running": {
      const dropped = run.attempt && current(state.features)?.dropped;
      return `${run.recording ? "Recording shake" : "Shake"} ${run.step + 1}${dropped ? `, again: ${dropped}` : "…"}`;
    }
    case "lost":
      return `Out of touch: ${run.reason}.`;
    case "stopped":
      return sentence(`Stopped: ${run.reason}`);
    case "finished":
      return sentence(
        [current(state.belief)?.causes.length ? "Ended with no sound result" : "Finished", run.reason]
          .filter(Boolean)
          .join(": "),
      );
    case "replayed":
      return "From a replay.";
    default:
      return isLive() && canMeasure(status) && !status.busy
        ? "Ready."
        : status.starting && `Getting ready: ${status.starting}`;
  }
}

function drawControls() {
  const { status, run } = state;
  const idle =
    !status.busy && run.phase !== "running" && !["start", "grasp", "release", "calibrate", "tare"].some(isPending);
  byId("start").disabled = !(idle && canMeasure(status));
  for (const id of ["grasp", "release", "calibrate", "choose", "tare"]) byId(id).disabled = !idle;
  show("controls", status.can_start);
  say("chosen", describeChoice());
  show("hand", status.hand);
  say("grip", GRIPS[status.hand] ?? "");
  show("calibrate", status.can_start && status.can_record);
  show("stop", status.can_start || status.hand || status.busy || isOpen());
  byId("stop").classList.toggle("urgent", !idle || isOpen());
  show("no-stack", !status.measuring);
  say("run-state", describeRun());
  byId("run-state").className = isOpen() && !isRunning() ? "lost" : run.phase;
  listMessages(
    "problems",
    status.problems.filter((problem) => !run.reason.includes(problem)),
  );
  const remedy = `Choose a container to measure without a model. ${sentence(status.only_records)}`;
  listMessages("no-model", idle && !isOpen() && onlyRecords() ? [remedy] : []);
}

function drawTare() {
  const { tare, status, clock } = state;
  const isKept = tare && clock - tare.heard_s < status.timeout_s + 1;
  const words = isKept ? `Weighed ${ago(tare.age_s)}.` : "To learn the amount:";
  say("tared", isPending("tare") ? "Weighing…" : words);
  show("weighing", status.can_weigh);
}

function drawTime() {
  const { run, clock } = state;
  const belief = current(state.belief);
  const seconds = run.seconds ?? belief?.seconds;
  const allowed = run.seconds_allowed ? ` of ${rounded(run.seconds_allowed)}` : "";
  const minutes = run.ended_s ? Math.floor((clock - run.ended_s) / 60) : 0;
  const parts = [
    belief && counted(belief.shakes, "shake"),
    `${seconds?.toFixed(1)}${allowed} s of robot time`,
    minutes > 0 && `${minutes} min ago`,
    ["finished", "stopped"].includes(run.phase) && !run.ended_s && "ended while the console was not watching",
  ];
  say("time", seconds ? parts.filter(Boolean).join(" · ") : "");
}

function drawChoice(information) {
  const chosen = isRunning() ? information : null;
  const shake = chosen?.shake;
  say("choice-title", chosen ? `Why shake ${chosen.step + 1}` : "What a shake can tell");
  const words =
    shake &&
    `${rounded(shake.frequency_hz)} Hz and ${rounded((180 / Math.PI) * shake.amplitude_rad)}° each way for ${rounded(shake.duration_s)} s`;
  say(
    "choice",
    chosen
      ? sentence(`${words}: ${chosen.reason}`)
      : information?.nats.length
        ? `What each frequency promised before shake ${information.step + 1}.`
        : "",
  );
  drawInformation(byId("information"), information, shake?.frequency_hz, whyAbsent());
}

/** These draw only once the console has told of the stack and its run. */
const watchRun = (channels, draw) => watch(["run", "status", ...channels], () => state.run && state.status && draw());

watchRun([], () => settle(({ verb }) => verb === "start" && state.run.phase === "running"));
watchRun(["link", "pending", "features", "belief", "chosen"], drawControls);
watchRun(["tare", "pending", "clock"], drawTare);
watchRun(["belief"], () => drawResult(current(state.belief)));
watchRun(["belief", "clock"], drawTime);
watchRun(["belief", "job", "size"], () => {
  const belief = current(state.belief);
  say("shades", !belief || belief.classes ? "" : `shaded: ${belief.regions.length ? "50, 80 and " : ""}95% sure`);
  keepChildren("classes", belief?.classes?.ranked ?? [], classRows);
  show("densities", !belief?.classes);
  drawBelief(byId("belief"), belief, whyAbsent());
});
watchRun(["signal", "job", "size"], () => {
  const shakes = current(state.signal)?.shakes;
  show("fit-key", shakes?.[0]?.fit.length);
  drawSignal(byId("signal"), shakes);
});
watchRun(["information", "link", "job", "size"], () => drawChoice(current(state.information)));

watch(["layout"], () => layOutPads(state.layout));
watch(["frame"], () => state.frame && drawPads(state.frame[1]));
watch(["sample"], () => {
  if (!state.sample) return;
  const [[now, , isRaw], [before, , wasRaw] = []] = [state.sample, samples.at(-1)];
  if (now - before > GAP_S || isRaw !== wasRaw) samples.length = 0; // No line spans a gap, or two units.
  samples.push(state.sample);
  samples.splice(
    0,
    samples.findIndex(([time]) => time > now - SAMPLES_S),
  );
  drawSamples(byId("samples"), samples, SAMPLES_S);
  const values = samples.map(([, value]) => value);
  const reach = ((Math.max(...values) - Math.min(...values)) / 2).toLocaleString("en", ONE_DIGIT);
  say(
    "sample-kind",
    isRaw ? `the sensor's liveliest channel, ±${reach} in its own unit` : `the signal, as a tilt of ±${reach} rad`,
  );
});
watch(["clock", "link"], () => {
  const isFresh = (reading) => isLive() && state.clock - reading?.[0] < state.status?.timeout_s;
  show("pads", state.frame);
  byId("pads").classList.toggle("stale", !isFresh(state.frame));
  byId("samples").classList.toggle("stale", !isFresh(state.sample));
  const silence = state.frame || state.sample ? "no new readings" : "no readings yet";
  say("sensor-state", isFresh(state.frame) || isFresh(state.sample) ? "live" : silence);
});

for (const verb of ["tare", "grasp", "release"]) byId(verb).onclick = () => confirmAndSend(verb);
byId("start").onclick = () => confirmAndSend("start", chosen(), describeChoice());
byId("stop").onclick = () => send("Stop", { verb: "stop" });
