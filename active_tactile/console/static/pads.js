// The six pads as heat maps, a fingertip beside the pad below it.

import { byId, html, say } from "./dom.js";

const CELL = 12;
const FULL_SCALE = 4095;
const FAINTEST_SCALE = 500;
// From no contact to the scale's top, in even steps of lightness.
const RAMP = [
  [46, 62, 71],
  [20, 108, 122],
  [44, 160, 140],
  [170, 212, 100],
  [253, 240, 150],
];
let pads = [];
let peak = FAINTEST_SCALE;

function colour(share) {
  const position = Math.min(share, 0.999) * (RAMP.length - 1);
  const [low, high] = RAMP.slice(Math.floor(position));
  return `rgb(${low.map((value, index) => Math.round(value + (position % 1) * (high[index] - value)))})`;
}

export function layOutPads(layout) {
  pads = layout.map((pad) => ({
    ...pad,
    canvas: html("canvas", {
      width: pad.columns * CELL,
      height: pad.rows * CELL,
      role: "img",
      "aria-label": `${pad.finger} ${pad.link}`,
    }),
  }));
  const fingers = [...new Set(pads.map((pad) => pad.finger))].map((finger) => {
    const canvases = pads.filter((pad) => pad.finger === finger).map((pad) => pad.canvas);
    return html("figure", {}, ...canvases, html("figcaption", {}, finger.replace("_", " ")));
  });
  byId("pads").replaceChildren(...fingers);
  paint([], FAINTEST_SCALE);
}

function paint(texels, scale) {
  for (const { canvas, start, columns, exists } of pads) {
    const context = canvas.getContext("2d");
    exists.forEach((present, index) => {
      if (!present) return;
      context.fillStyle = colour((texels[start + index] ?? 0) / scale);
      context.fillRect((index % columns) * CELL, Math.floor(index / columns) * CELL, CELL - 1, CELL - 1);
    });
  }
}

export function drawPads(texels) {
  // The scale falls slowly, so that a slosh shows as a change of colour.
  peak = Math.max(FAINTEST_SCALE, 0.998 * peak, ...texels);
  const scale = 250 * Math.ceil(peak / 250);
  paint(texels, scale);
  say("pad-scale", `brightest: ${Math.round((100 * scale) / FULL_SCALE)}% of a pad's range`);
}
