// A task's order and choices, or its habits, as a graph. The browser wraps the names, and dagre places them.

import { branchesOf } from "./choices.js";
import { byId, classes, html, keepChildren, percent, show, svg } from "./dom.js";
import { tell } from "./rules.js";

const SURE = 0.9;
const [SMALLEST_SCALE, LARGEST_SCALE] = [0.8, 1.25];
const ZOOM_STEP = 1.4;
const SCROLLBAR_PX = 16;
const NOTES = { optional: "optional", several: "several times", unseen: "never shown" };
const [START, END] = ["", "end"];
const worker = new Worker("layout.js", { type: "module" });
// `wanted` is the newest picture, and `laying` the one that the worker has. `laid` is on screen.
let wanted, laying, laid, scrolledTo;
// A scale that the user chose, "whole", or nothing.
let zoom;

const keyOf = (before, after) => `${before}\n${after}`;

/** A choice is a box too. No step's name has a line break. */
const forkOf = (index) => `\n${index}`;
const isStep = (name) => ![START, END].includes(name) && !name.startsWith("\n");

function box([name, repeats, branch, label]) {
  const element = html(isStep(name) ? "button" : "div", { class: "box" }, html("bdi", {}, label ?? (name || "start")));
  const note = branch
    ? [branch.label, repeats === "several" && NOTES.several].filter(Boolean).join(", ")
    : NOTES[repeats];
  if (note) element.append(html("small", {}, note));
  if (branch) element.dataset.branch = branch.colour;
  if (isStep(name)) element.onclick = () => tell(name);
  return Object.assign(element, { step: name, repeats });
}

/** A smooth path through a route's points, which ends in the direction of its last leg. */
function pathOf(points) {
  const bends = points.slice(1, -1).map(({ x, y }, index) => {
    const next = points[index + 2];
    return `Q${x},${y} ${(x + next.x) / 2},${(y + next.y) / 2}`;
  });
  const [first, last] = [points[0], points.at(-1)];
  return `M${first.x},${first.y}${bends.join("")}L${last.x},${last.y}`;
}

function arrow([before, after], { points, x, y }) {
  const [from, tip] = points.slice(-2);
  const turn = (Math.atan2(tip.y - from.y, tip.x - from.x) * 180) / Math.PI;
  const head = svg("polygon", {
    points: "1,0 -8,-4.5 -8,4.5",
    transform: `translate(${tip.x} ${tip.y}) rotate(${turn})`,
  });
  const [path, reach] = ["", "reach"].map((kind) => svg("path", { class: kind, d: pathOf(points) }));
  const element = svg("g", { class: "arrow fork" }, path, head, svg("text", { x, y }), svg("title"), reach);
  if (isStep(before) && isStep(after)) element.onclick = () => tell(before, after);
  return Object.assign(element, { key: keyOf(before, after) });
}

function layOut() {
  laying = wanted.shape;
  byId("graph").ariaBusy = true;
  const boxes = laying.placed.map(box);
  byId("ruler").replaceChildren(...boxes);
  const sizes = boxes.map((one) => [one.step, one.offsetWidth + 1, one.offsetHeight]);
  worker.postMessage({ boxes: sizes, arrows: laying.arrows });
}

worker.onmessage = ({ data: { size, centres, routes } }) => {
  const boxes = [...byId("ruler").children];
  boxes.forEach(({ style }, index) => {
    const { x, y, width, height } = centres[index];
    Object.assign(style, { left: `${x - width / 2}px`, top: `${y - height / 2}px`, width: `${width}px` });
  });
  byId("boxes").replaceChildren(...boxes);
  byId("arrows").replaceChildren(...laying.arrows.map((ends, index) => arrow(ends, routes[index])));
  keepChildren("loose", laying.loose, (loose) => loose.map(box));
  show("loose-steps", laying.loose.length);
  laid = { text: laying.text, width: boxes.length && size.width, height: boxes.length && size.height };
  laying = scrolledTo = undefined;
  byId("graph").ariaBusy = false;
  refresh();
};

function fit() {
  const { offsetWidth: width, offsetHeight: height } = byId("graph");
  const [wide, tall] = [
    (width - SCROLLBAR_PX) / laid.width,
    (height - byId("loose-steps").offsetHeight - 2) / laid.height,
  ];
  const legible = Math.max(Math.min(wide, tall < SMALLEST_SCALE ? 1 : tall, LARGEST_SCALE), SMALLEST_SCALE);
  const scale = zoom === "whole" ? Math.max(Math.min(wide, tall, LARGEST_SCALE), 0.02) : (zoom ?? legible);
  Object.assign(byId("placed").style, { width: `${laid.width}px`, height: `${laid.height}px`, scale });
  Object.assign(byId("scaled").style, { width: `${scale * laid.width}px`, height: `${scale * laid.height}px` });
}

function zoomTo(scale) {
  zoom = scale;
  scrolledTo = undefined;
  byId("zoom-whole").ariaPressed = zoom === "whole";
  byId("learned").classList.toggle("whole", zoom === "whole");
  refresh();
  if (zoom === "whole") byId("graph").scrollIntoView({ block: "start" });
}

const zoomBy = (factor) => zoomTo(Math.min(Math.max((byId("placed").style.scale || 1) * factor, 0.05), 2));
byId("zoom-in").onclick = () => zoomBy(ZOOM_STEP);
byId("zoom-out").onclick = () => zoomBy(1 / ZOOM_STEP);
byId("zoom-whole").onclick = () => zoomTo(zoom === "whole" ? undefined : "whole");

/** What changes with every tap needs no new layout. */
function mark() {
  const { edges, isHabits, marks, asked } = wanted;
  for (const element of byId("arrows").children) {
    if (!edges.has(element.key)) continue;
    const [before, after, probability, count] = edges.get(element.key);
    const doubtful = isHabits ? !count : probability < SURE;
    const [path, , label, title] = element.children;
    const flags = classes({ arrow: true, doubtful, asked: asked.includes(element.key) });
    const chance = percent(probability);
    const look = `${flags} ${chance} ${count}`;
    if (element.look === look) continue;
    element.look = look;
    element.setAttribute("class", flags);
    path.setAttribute("stroke-width", isHabits ? 1 + 3 * probability : 1.6);
    label.textContent = isHabits || doubtful ? chance : "";
    title.textContent = `${before || "start"} → ${after}: ${chance}${isHabits ? `, shown ${count}×` : ""}`;
  }
  for (const element of [...byId("boxes").children, ...byId("loose").children]) {
    const flags = { box: true, terminal: !isStep(element.step), unseen: element.repeats === "unseen" };
    flags.fork = element.step.startsWith("\n");
    for (const [name, steps] of Object.entries(marks)) flags[name] = steps.includes(element.step);
    if (element.className !== classes(flags)) element.className = classes(flags);
  }
}

/** Scrolls the graph alone, never the page, and only when the current step or the graph's width has changed. */
function keepInView() {
  const graph = byId("graph");
  const current = graph.querySelector(".here") ?? graph.querySelector(".ready, .next, .box");
  if (!current || (current === scrolledTo?.current && graph.offsetWidth === scrolledTo.width)) return;
  scrolledTo = { current, width: graph.offsetWidth };
  const [inner, outer] = [current.getBoundingClientRect(), graph.getBoundingClientRect()];
  graph.scrollBy(
    inner.x - outer.x + (inner.width - outer.width) / 2,
    inner.y - outer.y + (inner.height - outer.height) / 2,
  );
}

function refresh() {
  if (!byId("graph").clientWidth) return;
  if (!laying && wanted.shape.text !== laid?.text) layOut();
  if (!laid) return;
  fit();
  mark();
  keepInView();
}

/** Arrows from each choice to the steps that open its branches, and to it from what all of those follow. */
function withForks(order, choices) {
  let arrows = order;
  choices.forEach(({ branches }, index) => {
    const leads = (before, after) => arrows.some(([from, to]) => from === before && to === after);
    const forks = choices.map((_, other) => forkOf(other));
    const firsts = branches.flatMap((steps) => {
      const later = following(order, steps);
      return steps.filter((step) => !later.has(step));
    });
    const shared = arrows
      .map(([from]) => from)
      .filter((from) => !forks.includes(from) && firsts.every((step) => leads(from, step)));
    const outer = forks.filter((fork) => firsts.every((step) => leads(fork, step)));
    const sources = [...new Set([...shared, ...outer])];
    arrows = [
      ...arrows.filter(([from, to]) => !(sources.includes(from) && firsts.includes(to))),
      ...sources.map((from) => [from, forkOf(index)]),
      ...firsts.map((step) => [forkOf(index), step]),
    ];
  });
  return arrows;
}

/** All that arrows lead to from any of these steps. */
function following(arrows, steps) {
  const after = (step) => arrows.filter(([from]) => from === step).map(([, to]) => to);
  const found = new Set(steps.flatMap(after));
  for (const step of found) for (const next of after(step)) found.add(next);
  return found;
}

/** `marks` gives the steps that get each class, such as `here` and `done`. */
export function drawGraph(task, kind, question, marks) {
  const isHabits = kind === "habits";
  const edges = new Map(task[kind].map((edge) => [keyOf(edge[0], edge[1]), edge]));
  const choices = isHabits ? [] : task.choices;
  const arrows = withForks(
    [...edges.keys()].sort().map((key) => edges.get(key).slice(0, 2)),
    choices,
  );
  const joined = new Set(arrows.flat());
  const branches = new Map(
    branchesOf(task.choices)
      .flat()
      .flatMap(({ steps, ...look }) => steps.map((step) => [step, look])),
  );
  const steps = task.steps.map((name, index) => [name, task.repeats[index], branches.get(name)]);
  const forks = choices.map(({ required }, index) => [forkOf(index), "", null, required ? "one of" : "at most one of"]);
  const placed = [[START], ...forks, ...steps, [END]].filter(([name]) => joined.has(name));
  const loose = steps.filter(([name]) => !joined.has(name));
  const shape = { placed, loose, arrows, text: JSON.stringify([placed, loose, arrows]) };

  const options = question?.options ?? [];
  const isOfHabits = ["frequency", "disambiguation"].includes(question?.kind);
  const pairs = isOfHabits ? options.map((name) => [question.after, name]) : [options];
  const asked = isOfHabits === isHabits ? pairs.map((pair) => keyOf(...pair)) : [];
  wanted = { shape, edges, isHabits, asked, marks: { ...marks, asked: options } };
  refresh();
}
