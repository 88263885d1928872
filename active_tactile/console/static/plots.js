import { svg } from "./dom.js";

const [LEFT, RIGHT, TOP, BOTTOM] = [44, 544, 14, 196];

export const rounded = (value) => value.toLocaleString("en", { maximumSignificantDigits: 3 });

const scale = (low, high, from, to) => (value) => from + ((value - low) / (high - low || 1)) * (to - from);
const text = (x, y, words) => svg("text", { x, y }, words);
const line = (x1, y1, x2, y2) => svg("line", { class: "grid", x1, y1, x2, y2 });
const frame = (title) => [line(LEFT, BOTTOM, RIGHT, BOTTOM), text((LEFT + RIGHT) / 2, BOTTOM + 34, title)];

function drawWaiting(element) {
  element.replaceChildren(...frame(""), text((LEFT + RIGHT) / 2, (TOP + BOTTOM) / 2, "Appears during a run"));
}

/** The density over log viscosity, shaded within the 95% interval. */
export function drawBelief(element, belief) {
  if (!belief?.density.length) return drawWaiting(element);
  const { log10_cst: logs, density } = belief;
  const [first, last] = [Math.min(logs[0], 0), Math.max(logs.at(-1), 3)];
  const x = scale(first, last, LEFT, RIGHT);
  const y = scale(0, Math.max(...density), BOTTOM, TOP);
  const decades = [];
  for (let power = Math.max(Math.ceil(first), -6); power <= Math.min(last, 9); power++) {
    decades.push(line(x(power), TOP, x(power), BOTTOM), text(x(power), BOTTOM + 14, rounded(10 ** power)));
  }
  const points = logs.map((log, index) => [x(log), y(density[index])]);
  const [low, high] = belief.interval_cst.map((bound) => x(Math.log10(bound || 1e-9)));
  const inside = points.filter(([across]) => low <= across && across <= high);
  const area = inside.length ? [[inside[0][0], BOTTOM], ...inside, [inside.at(-1)[0], BOTTOM]] : [];
  element.replaceChildren(
    ...decades,
    ...frame("viscosity (cSt)"),
    svg("polygon", { class: "area", points: area.join(" ") }),
    svg("polyline", { class: "curve", points: points.join(" ") }),
  );
}

/** A bar for each candidate frequency. */
export function drawInformation(element, information, chosenHertz) {
  if (!information?.nats.length) return drawWaiting(element);
  const { frequencies_hz: frequencies, nats } = information;
  const most = Math.max(...nats, 1e-6);
  const pitch = (RIGHT - LEFT) / nats.length;
  const y = scale(0, most, BOTTOM, TOP);
  const levels = [most / 2, most].flatMap((level) => [
    line(LEFT, y(level), RIGHT, y(level)),
    text(LEFT / 2, y(level), level.toPrecision(2)),
  ]);
  const bars = nats.flatMap((value, index) => {
    const [left, top, hertz] = [LEFT + index * pitch, y(Math.max(value, 0)), frequencies[index]];
    const shape = { x: left + 0.15 * pitch, y: top, width: 0.7 * pitch, height: BOTTOM - top, rx: 3 };
    const title = svg("title", {}, `${rounded(hertz)} Hz: ${rounded(value)} nats`);
    const bar = svg("rect", { class: hertz === chosenHertz ? "bar chosen" : "bar", ...shape }, title);
    return index % 2 ? [bar] : [bar, text(left + pitch / 2, BOTTOM + 14, rounded(hertz))];
  });
  element.replaceChildren(...levels, ...bars, ...frame("nats from a shake at each frequency (Hz)"));
}
