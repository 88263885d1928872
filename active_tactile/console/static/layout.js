// A worker that lays a graph out, so that a long task never holds up a tap.

import { Graph, layout } from "./dagre.js";

/** Boxes are [name, width, height], and arrows [from, to]. Each arrow leaves room for a label. */
onmessage = ({ data: { boxes, arrows } }) => {
  const graph = new Graph().setGraph({ nodesep: 14, edgesep: 10, ranksep: 20, marginx: 8, marginy: 8 });
  const numbers = new Map(boxes.map(([name], number) => [name, `${number}`]));
  for (const [name, width, height] of boxes) graph.setNode(numbers.get(name), { width, height });
  const ends = arrows.map((arrow) => arrow.map((name) => numbers.get(name)));
  for (const [from, to] of ends) graph.setEdge(from, to, { width: 26, height: 10, labelpos: "c" });
  layout(graph);
  postMessage({
    size: graph.graph(),
    centres: boxes.map(([name]) => graph.node(numbers.get(name))),
    routes: ends.map(([from, to]) => graph.edge(from, to)),
  });
};
