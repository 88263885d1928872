// Which container the next run measures.

import { byId, html, openDialog, show } from "./dom.js";
import { sendFrom, state, update } from "./link.js";

// By the start of a container's name: its words, and those of its sizes.
const KINDS = {
  "": ["The one that the launch's model is for"],
  upright: ["Upright, of unknown size"],
  "upright:": ["Upright and round", "Width", "Height"],
  "box:": ["A box or carton", "Along the motion", "Across it", "Height"],
  "lying:": ["A bottle on its side", "Length", "Width"],
};

function parts(name) {
  const [kind, sizes] = name.split(/(?<=:)/);
  return [kind in KINDS ? kind : "", sizes?.split("x") ?? []];
}

/** The goal's fields. Until the user chooses, the container is that of the last run. */
export const chosen = () => state.chosen ?? { container: state.run?.container ?? "", empty_g: 0 };

export function describeChoice() {
  const { container, empty_g: grams } = chosen();
  const [kind, sizes] = parts(container);
  const words = [
    kind ? KINDS[kind][0] : "The container of the launch's model",
    sizes.length && `${sizes.join(" × ")} cm`,
    grams && `${grams} g when empty`,
  ];
  return `${words.filter(Boolean).join(", ")}.`;
}

function drawSizes(values = []) {
  const field = (words, index) =>
    html("label", {}, words, html("input", { type: "number", step: "any", required: "", value: values[index] ?? "" }));
  byId("sizes").replaceChildren(...KINDS[byId("kind").value].slice(1).map(field));
  show("sizes-title", byId("sizes").children.length);
}

state.chosen = JSON.parse(sessionStorage.chosen ?? "null");
byId("kind").append(...Object.entries(KINDS).map(([kind, [words]]) => new Option(words, kind)));
byId("kind").onchange = () => drawSizes();
byId("choose").onclick = () => {
  const [kind, sizes] = parts(chosen().container);
  byId("kind").value = kind;
  byId("empty-g").value = chosen().empty_g || "";
  drawSizes(sizes);
  openDialog("choosing");
};
byId("container-form").onsubmit = (event) => {
  event.preventDefault();
  const sizes = [...byId("sizes").querySelectorAll("input")].map(({ value }) => Number(value));
  const fields = { container: byId("kind").value + sizes.join("x"), empty_g: Number(byId("empty-g").value) };
  sendFrom(byId("choosing"), { verb: "choose", ...fields }, () => {
    sessionStorage.chosen = JSON.stringify(fields);
    update({ chosen: fields });
    byId("choosing").close();
  });
};
