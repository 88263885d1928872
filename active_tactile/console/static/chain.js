// The chain as a column of steps in their usual order. Skips and returns arc around it.

import { classes, keepChildren, percent, svg } from "./dom.js";

const WIDTH = 420;
const PITCH = 50;
const NODE = { width: 120, height: 26 };
const LONGEST_LABEL = 14;

/** Node numbers from top to bottom: the likeliest sequence, and each other step after its usual source. */
function arrange(task) {
  const end = task.steps.length + 1;
  const order = [0, ...task.likeliest_sequence.map((name) => task.steps.indexOf(name) + 1)];
  const placed = new Set([...order, end]);
  const shown = task.arrows.filter((arrow) => arrow[3]).sort((a, b) => b[3] - a[3]);
  for (let arrow; (arrow = shown.find(([from, to]) => placed.has(from) && !placed.has(to))); ) {
    order.splice(order.indexOf(arrow[0]) + 1, 0, arrow[1]);
    placed.add(arrow[1]);
  }
  return [...order, ...task.steps.map((_, index) => index + 1).filter((node) => !placed.has(node)), end];
}

const heightOf = (place) => place * PITCH + NODE.height;

/** A function that gives each arc the side, 1 or -1, on which it meets the fewest earlier arcs. */
function sidePicker(places) {
  const crowds = { 1: Array(places).fill(0), "-1": Array(places).fill(0) };
  return (from, to) => {
    const [top, bottom] = [Math.min(from, to), Math.max(from, to, Math.min(from, to) + 1)];
    const crowd = (side) => crowds[side].slice(top, bottom).reduce((sum, arcs) => sum + arcs);
    const side = crowd(1) <= crowd(-1) ? 1 : -1;
    for (let gap = top; gap < bottom; gap++) crowds[side][gap]++;
    return side;
  };
}

/** The path, the head and the label's position, for an arrow between two places in the column. */
function route(from, to, pickSide) {
  const [centre, start, stop] = [WIDTH / 2, heightOf(from), heightOf(to)];
  if (to === from + 1) {
    const tip = stop - NODE.height / 2;
    return {
      d: `M${centre},${start + NODE.height / 2}V${tip - 7}`,
      points: `${centre},${tip} ${centre - 6},${tip - 8} ${centre + 6},${tip - 8}`,
      label: { x: centre + 26, y: (start + stop) / 2 },
    };
  }
  const side = pickSide(from, to);
  const edge = centre + (side * NODE.width) / 2;
  const span = Math.abs(to - from);
  const reach = side * (20 + (165 * span) / (span + 4));
  const [leave, enter] = to > from ? [start + 6, stop - 6] : [start - 6, stop + 6];
  return {
    d: `M${edge},${leave}C${edge + reach},${leave} ${edge + reach},${enter} ${edge + 7 * side},${enter}`,
    points: `${edge},${enter} ${edge + 9 * side},${enter - 5} ${edge + 9 * side},${enter + 5}`,
    label: { x: edge + 0.75 * reach + (span ? 0 : 14 * side), y: (leave + enter) / 2 },
  };
}

const drawArrow = ({ flags, title, d, width, points, label, chance }) =>
  svg(
    "g",
    { class: classes({ arrow: true, ...flags }) },
    svg("title", {}, title),
    svg("path", { d, "stroke-width": width }),
    svg("polygon", { points }),
    svg("text", label, chance),
  );

function drawNode({ flags, name, place }) {
  const letters = [...name];
  return svg(
    "g",
    { class: classes({ node: true, ...flags }), transform: `translate(${WIDTH / 2} ${heightOf(place)})` },
    svg("title", {}, name),
    svg("rect", { x: -NODE.width / 2, y: -NODE.height / 2, ...NODE, rx: flags.terminal ? NODE.height / 2 : 7 }),
    svg("text", {}, letters.length > LONGEST_LABEL ? `${letters.slice(0, LONGEST_LABEL - 1).join("")}…` : name),
  );
}

/** `element` holds two groups: the arrows, and the nodes above them. */
export function drawChain(element, task, question) {
  const names = ["start", ...task.steps, "end"];
  const nodeOf = (name) => (name === "end" ? names.length - 1 : task.steps.indexOf(name) + 1);
  const order = arrange(task);
  const places = new Map(order.map((node, place) => [node, place]));

  const pickSide = sidePicker(order.length);
  const asked = (question?.options ?? []).map((name) => [nodeOf(question.after), nodeOf(name)]);
  const among = (arrows, [from, to]) => arrows.some((arrow) => arrow[0] === from && arrow[1] === to);
  const arrows = [...task.arrows, ...asked.filter((arrow) => !among(task.arrows, arrow))].map((arrow) => {
    const [from, to, probability, count] = arrow;
    const chance = probability === undefined ? "?" : percent(probability);
    return {
      ...route(places.get(from), places.get(to), pickSide),
      flags: { inferred: !count, asked: among(asked, arrow) },
      title: `${names[from]} → ${names[to]}: ${chance}, shown ${count ?? 0}×`,
      width: (1.2 + 4.5 * (probability ?? 0.2)).toFixed(1),
      chance: probability < 0.05 ? "" : chance,
    };
  });

  const reached = new Set(task.arrows.filter((arrow) => arrow[3]).map((arrow) => arrow[1]));
  const here = nodeOf(task.demonstration.at(-1));
  const nodes = order.map((node, place) => {
    const terminal = node === 0 || node === names.length - 1;
    const flags = { terminal, unseen: !terminal && !reached.has(node), here: node === here };
    return { flags, name: names[node], place };
  });

  const view = `0 0 ${WIDTH} ${heightOf(order.length - 1) + NODE.height}`;
  if (element.getAttribute("viewBox") !== view) element.setAttribute("viewBox", view);
  keepChildren(element.children[0], arrows, drawArrow);
  keepChildren(element.children[1], nodes, drawNode);
}
