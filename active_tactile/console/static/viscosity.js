import { byId, counted, html, say } from "./dom.js";
import { send, state, watch } from "./link.js";
import { drawPads, layOutPads } from "./pads.js";
import { drawBelief, drawInformation, rounded } from "./plots.js";

const SIMULATED = { sim: "simulated", gazebo: "simulated in Gazebo" };

/** A message of the latest run, if there is one; those of earlier runs would mislead. */
const current = (message) => (message && (!state.run || state.run.run_id === message.run_id) ? message : null);

function describeRun() {
  const { run, status } = state;
  if (!run) return status?.estimating && !status.problems.length ? "Ready." : "";
  if (!run.running) return run.reason ? `Stopped: ${run.reason}` : "Finished.";
  const dropped = current(state.features)?.dropped;
  const shake = run.step ? `Shake ${run.step + 1}` : "Opening shake";
  return run.attempt && dropped ? `${shake}, again: ${dropped}` : `${shake}…`;
}

watch(["run", "status", "features", "live"], () => {
  const { status, live } = state;
  byId("no-viscosity").hidden = !status || status.estimating || Boolean(state.belief);
  say("estimate-title", SIMULATED[status?.rig] ? `Viscosity (${SIMULATED[status.rig]})` : "Viscosity");
  say("run-state", describeRun());
  byId("problems").replaceChildren(...(status?.problems ?? []).map((text) => html("li", {}, text)));
  byId("start").disabled = !live || !status?.estimating || state.run?.running || status.problems.length > 0;
  byId("stop").hidden = !(status?.estimating || state.run?.running);
  byId("stop").disabled = !live;
});

watch(["belief", "information", "command", "run", "layout"], () => {
  const belief = current(state.belief);
  const shakes = belief?.shakes_hz ?? [];
  say("reading", shakes.length ? `${rounded(belief.viscosity_cst)} cSt` : "– cSt");
  const interval = belief?.interval_cst.map(rounded).join(" to ");
  say("interval", shakes.length ? `95% interval: ${interval} cSt, after ${counted(shakes.length, "shake")}` : "");
  byId("outside").hidden = !belief?.outside_model;
  byId("shakes").replaceChildren(...shakes.map((hertz) => html("li", {}, `${hertz.toFixed(2)} Hz`)));
  drawBelief(byId("belief"), belief);
  drawInformation(byId("information"), current(state.information), current(state.command)?.frequency_hz);
});

watch(["layout"], () => layOutPads(state.layout));
watch(["frame"], () => drawPads(state.frame));

byId("start").onclick = () => {
  byId("confirm").returnValue = "";
  byId("confirm").showModal();
};
byId("confirm").onclose = () => byId("confirm").returnValue === "start" && send({ verb: "start" });
byId("stop").onclick = () => send({ verb: "stop" });
addEventListener("keydown", (event) => {
  if (event.key === "Escape" && !event.repeat && !byId("stop").hidden) send({ verb: "stop" });
});
