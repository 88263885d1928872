import { byId, say } from "./dom.js";
import { connect, page, state, watch } from "./link.js";
import "./teaching.js";
import "./viscosity.js";

const JOBS = ["teaching", "viscosity"];
const NOTICE_MS = 6000;
let running = "teaching";
let noticeTimer;

/** Show the job that the address names, or else the one that is running. */
function drawTabs() {
  if (state.status?.teaching) running = "teaching";
  else if (state.status?.estimating || state.frame) running = "viscosity";
  const chosen = JOBS.find((job) => location.hash === `#${job}`) ?? running;
  for (const job of JOBS) {
    byId(`view-${job}`).hidden = job !== chosen;
    byId(`tab-${job}`).setAttribute("aria-current", job === chosen);
  }
}

watch(["status", "belief"], drawTabs);
addEventListener("hashchange", drawTabs);

watch(["live", "status"], () => {
  const namespace = state.status?.namespace ?? "/";
  const connected = namespace === "/" ? "Connected" : `Connected to ${namespace}`;
  say("connection", state.live ? connected : "Disconnected. A restarted console has a new address.");
  byId("connection").classList.toggle("live", state.live);
});

watch(["notice"], () => {
  if (state.notice.page !== page) return;
  say("notice", state.notice.text.replace(/^./, (letter) => letter.toUpperCase()));
  byId("notice").hidden = false;
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => (byId("notice").hidden = true), NOTICE_MS);
});

connect();
