import { byId, list, listMessages, say, show } from "./dom.js";
import { connect, state, update, watch } from "./link.js";
import "./presses.js";
import "./teaching.js";
import "./mending.js";
import "./rules.js";
import "./measuring.js";
import "./calibration.js";

const JOBS = ["measuring", "teaching"];
const LINKS = {
  connecting: ["Connecting…", ""],
  live: ["Connected", ""],
  stalled: ["Stalled", "The link has stalled. What you see may be old, and Stop may not get through."],
  closed: [
    "Disconnected",
    "There is no link to the console, so what you see is old. A restarted one has a new address.",
  ],
  ended: ["Ended", "The console has ended, so what you see is old. A new one has a new address."],
};

/** Show the job that the address names, or else the one that is running. */
function chooseJob() {
  const named = JOBS.find((job) => location.hash === `#${job}`);
  const job = named ?? JOBS.findLast((one) => state.status?.[one]) ?? state.job ?? (state.status && JOBS[0]);
  if (job === state.job) return;
  for (const one of JOBS) {
    show(`view-${one}`, one === job);
    byId(`tab-${one}`).ariaCurrent = one === job;
  }
  document.body.dataset.job = job;
  update({ job });
}

watch(["status"], chooseJob);
// Alerts take their own room, and where that moves no step's button under a finger.
watch(["job", "task"], () => {
  const place = byId(state.job === "teaching" && state.task ? "dock" : `view-${state.job}`);
  if (place && byId("alerts").parentNode !== place) place.prepend(byId("alerts"));
});
addEventListener("hashchange", chooseJob);
const resizing = new ResizeObserver(() => update({ size: {} }));
for (const element of document.querySelectorAll(".plot, #graph")) resizing.observe(element);

watch(["link", "status", "pending"], () => {
  const [word, doubt] = LINKS[state.link];
  const isStopping = state.pending.some(({ verb }) => verb === "stop");
  const warning =
    doubt && isStopping ? "Stop has not got through. If the arm must stop now, use its emergency stop." : doubt;
  const namespace = state.status?.namespace ?? "/";
  say("connection", state.link === "live" && namespace !== "/" ? `${word} to ${namespace}` : word);
  const isNews = warning && isStopping && warning !== byId("link-warning").textContent;
  say("link-warning", warning);
  if (isNews) byId("alerts").scrollIntoView({ block: "nearest" });
  const crash = (node) =>
    state.link === "ended"
      ? `The node ${node} crashed, which ended the launch. The launch's output may say why.`
      : `The node ${node} has crashed or hung, or its network is cut.`;
  list("crashes", (state.status?.crashed ?? []).map(crash));
  document.body.dataset.link = state.link;
});

watch(["notices"], () => {
  listMessages(
    "notices",
    state.notices.map(([label, text]) => `${label}: ${text}`),
  );
  show("notice", state.notices.length);
  if (state.notices.length && state.job === "measuring") byId("notice").scrollIntoView({ block: "nearest" });
});
byId("dismiss").onclick = () => update({ notices: [] });

connect();
