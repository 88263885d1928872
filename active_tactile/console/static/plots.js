// The pictures of a measurement.

import { axisOf, line, plot, rounded, scale, shape, text, ticks } from "./axes.js";
import { counted, html, percent, svg } from "./dom.js";

const [LEFT, BELOW] = [58, 38];
const MARGINAL = 38;
const MOST_CLASSES = 8;

const rectangle = (kind, x, y, width, height, ...children) =>
  svg("rect", { class: kind, x, y, width, height }, ...children);
const upright = (x, y, words) => svg("text", { transform: `translate(${x} ${y}) rotate(-90)` }, words);

/** A marginal density on a baseline, shaded within its 95% interval. `place` may turn it. */
function marginal({ range, density, interval }, axis, base, peak, place = (point) => point) {
  const state = scale(0, density.length - 1, ...range);
  const points = density.map((height, index) => [axis.ofState(state(index)), base + height * (peak - base)]);
  const [low, high] = interval.map(axis.ofValue).sort((a, b) => a - b);
  const inside = points.filter(([along]) => low <= along && along <= high);
  const area = inside.length ? [[inside[0][0], base], ...inside, [inside.at(-1)[0], base]] : [];
  return [shape("polygon", "area", area.map(place)), shape("polyline", "curve", points.map(place))];
}

const acrossMarks = (axis, top, bottom) =>
  axis.marks.flatMap(([x, label]) => [line(x, top, x, bottom), text(x, bottom + 12, label)]);

function single(estimate, width, height) {
  const [x, bottom] = [axisOf(estimate, 16, width - 16), height - BELOW];
  const frame = [
    ...acrossMarks(x, 8, bottom),
    line(16, bottom, width - 16, bottom),
    text(width / 2, height - 8, x.title),
  ];
  return [...frame, ...marginal(estimate, x, bottom, 12)];
}

function joint({ estimates: [first, second], regions }, width, height) {
  const [top, right, bottom] = [MARGINAL + 6, width - MARGINAL - 6, height - BELOW];
  const [x, y] = [axisOf(first, LEFT, right), axisOf(second, bottom, top)];
  const outline = (points) =>
    `M${points.map(([a, b]) => [x.ofState(a).toFixed(1), y.ofState(b).toFixed(1)]).join("L")}Z`;
  const area = { x: LEFT, y: top, width: right - LEFT, height: bottom - top };
  const shaded = regions.map((outlines) => svg("path", { class: "region", d: outlines.map(outline).join("") }));
  return [
    ...acrossMarks(x, top, bottom),
    ...y.marks.flatMap(([at, label]) => [line(LEFT, at, right, at), text(LEFT - 6, at, label, "end")]),
    svg("svg", { ...area, viewBox: Object.values(area).join(" ") }, ...shaded),
    svg("rect", { class: "frame", ...area }),
    svg("circle", { class: "best", cx: x.ofValue(first.value), cy: y.ofValue(second.value), r: 4 }),
    ...marginal(first, x, top - 4, 3),
    ...marginal(second, y, right + 4, width - 3, ([along, out]) => [out, along]),
    text((LEFT + right) / 2, height - 8, x.title),
    upright(8, (top + bottom) / 2, y.title),
  ];
}

/** A row for each of the likeliest classes, and one for all the others. */
export function classRows(ranked) {
  const rows = ranked.slice(0, ranked.length > MOST_CLASSES ? MOST_CLASSES - 1 : MOST_CLASSES);
  const others = ranked.slice(rows.length).map(([, probability]) => probability);
  if (others.length) rows.push([counted(others.length, "other"), others.reduce((sum, one) => sum + one)]);
  return rows.map(([name, probability]) =>
    html(
      "li",
      {},
      html("bdi", {}, name),
      html("b", {}, percent(probability)),
      html("progress", { value: probability }),
    ),
  );
}

/** The belief in two quantities or in one, zoomed to where it lies. */
export function drawBelief(element, belief, absent) {
  const [first, second] = belief?.estimates ?? [];
  const spread = belief?.estimates.find(({ density }) => density);
  plot(element, spread ? belief : null, belief ? "There is no number to show" : absent, (width, height) =>
    belief.regions.length && first.density && second?.density
      ? joint(belief, width, height)
      : single(spread, width, height),
  );
}

/** The run's shakes along robot time: what the sensor felt, the model's fit, and the arm below. */
export function drawSignal(element, shakes) {
  plot(element, shakes?.length ? shakes : null, "Appears after the first shake", (width, height) => {
    const [start, end, bottom] = [shakes[0].times_s[0], shakes.at(-1).times_s.at(-1), height - BELOW + 12];
    const x = scale(start, end, 4, width - 12);
    const band = (name, top, base) => {
      const reach = Math.max(...shakes.flatMap((shake) => shake[name].map(Math.abs)));
      return scale(-reach, reach, base, top);
    };
    const [felt, angle] = [band("signal", 21, bottom - 40), band("angles_rad", bottom - 32, bottom - 4)];
    const curves = shakes.flatMap(({ step, times_s: times, ...values }) => {
      const points = (name, y) => values[name].map((value, index) => [x(times[index]), y(value)]);
      const curve = (name, y) => shape("polyline", name, points(name, y));
      const dots = svg("path", {
        class: "signal",
        d: points("signal", felt)
          .map((point) => `M${point}h0`)
          .join(""),
      });
      const [left, right] = [x(times[0]), x(times.at(-1))];
      const label = text((left + right) / 2, 9, right - left > 56 ? `shake ${step + 1}` : step + 1);
      return [
        rectangle("span", left + 1, 0, Math.max(right - left - 2, 1), bottom),
        label,
        dots,
        values.fit.length ? curve("fit", felt) : shape("polyline", "joining", points("signal", felt)),
        curve("angles_rad", angle),
      ];
    });
    return [
      ...curves,
      ...ticks(start, end, 0.8 * width).map((time) => text(Math.max(x(time), 10), bottom + 14, `${time} s`)),
    ];
  });
}

/** The most that a shake at each frequency is expected to tell, beside the best of them. */
export function drawInformation(element, information, chosenHertz, absent) {
  plot(
    element,
    information?.nats.length ? information : null,
    information ? "This choice weighed no frequencies" : absent,
    (width, height) => {
      const { frequencies_hz: frequencies, nats } = information;
      const [most, pitch, bottom] = [Math.max(...nats, 1e-6), (width - LEFT) / nats.length, height - BELOW];
      const y = scale(0, most, bottom, 8);
      const levels = [0, 0.5, 1].flatMap((share) => [
        line(LEFT, y(share * most), width, y(share * most)),
        text(LEFT - 6, y(share * most), `${100 * share}%`, "end"),
      ]);
      const bars = nats.flatMap((value, index) => {
        const [left, top, hertz] = [LEFT + index * pitch, y(Math.max(value, 0)), frequencies[index]];
        const title = svg("title", {}, `${rounded(hertz)} Hz: ${Math.round((100 * value) / most)}% of the best`);
        const bar = Object.assign(rectangle("bar", left + 0.15 * pitch, top, 0.7 * pitch, bottom - top, title), {
          hertz,
        });
        return index % Math.ceil(36 / pitch) ? [bar] : [bar, text(left + pitch / 2, bottom + 12, rounded(hertz))];
      });
      return [
        ...levels,
        ...bars,
        text((LEFT + width) / 2, height - 8, "frequency (Hz)"),
        upright(8, bottom / 2, "beside the best"),
      ];
    },
  );
  const bars = [...element.querySelectorAll(".bar")];
  const nearest = Math.min(...bars.map(({ hertz }) => Math.abs(hertz - chosenHertz)));
  for (const bar of bars) bar.classList.toggle("chosen", Math.abs(bar.hertz - chosenHertz) === nearest);
}

/** The last `seconds` of [time, value] pairs. */
export function drawSamples(element, samples, seconds) {
  plot(element, samples.at(-1), "", (width, height) => {
    const values = samples.map(([, value]) => value);
    const x = scale(samples.at(-1)[0] - seconds, samples.at(-1)[0], 0, width);
    const y = scale(Math.min(...values), Math.max(...values), height - 2, 2);
    return [
      shape(
        "polyline",
        "curve",
        samples.map(([time, value]) => [x(time), y(value)]),
      ),
    ];
  });
}

/** The container from the side. Its contents are shaded to the best level, and to the ends of its interval. */
export function drawContainer(element, { outline, levels, open }, contents) {
  const points = outline.map(([x, z]) => [x, -z]);
  const [width, height] = [2 * Math.max(...outline.map(([x]) => Math.abs(x))), Math.max(...outline.map(([, z]) => z))];
  const margin = 0.04 * Math.max(width, height);
  const corners = points.map((point) => point.join(",")).join(" ");
  const fills = levels.map((level) => rectangle(`level ${contents}`, -width, -level, 2 * width, level));
  // The outline begins at the bottom, and is at the top halfway round.
  const half = points.length / 2;
  const wall = open ? [...points.slice(half), ...points.slice(0, half)] : [...points, points[0]];
  element.setAttribute(
    "viewBox",
    [-width / 2 - margin, -height - margin, width + 2 * margin, height + 2 * margin].join(" "),
  );
  element.replaceChildren(
    svg("clipPath", { id: "inside" }, svg("polygon", { points: corners })),
    svg("g", { "clip-path": "url(#inside)" }, ...fills),
    svg("polyline", { class: "wall", points: wall.map((point) => point.join(",")).join(" ") }),
  );
}
