// The connection to the console node: the newest value of each channel in, commands out.

export const state = { live: false };
export const page = Math.random().toString(36).slice(2);
const watchers = [];
let socket;

/** Call `draw` whenever one of the channels changes. */
export function watch(channels, draw) {
  watchers.push({ channels, draw });
}

/** A command is sent now or never: one that waited for a connection could move the arm late. */
export function send(command) {
  if (state.live) socket.send(JSON.stringify({ ...command, page }));
}

function receive(news) {
  Object.assign(state, news);
  for (const { channels, draw } of watchers) {
    if (channels.some((channel) => channel in news)) draw();
  }
}

export function connect() {
  const address = new URL("live", location.href);
  address.protocol = "ws:";
  socket = new WebSocket(address);
  // Asking only when the browser is ready to paint keeps a hidden tab from getting anything.
  const askForMore = () => requestAnimationFrame(() => state.live && socket.send("next"));
  socket.onopen = () => {
    askForMore();
    receive({ live: true });
  };
  socket.onmessage = ({ data }) => {
    askForMore();
    receive(JSON.parse(data));
  };
  socket.onclose = () => {
    setTimeout(connect, 1000);
    receive({ live: false });
  };
}
