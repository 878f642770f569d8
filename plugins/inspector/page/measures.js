// A plot for each column of the plugin `stats`, each on a scale of its own.

import { get } from "./api.js";
import { byId, element, note, setChildren } from "./dom.js";
import { count, counted } from "./words.js";

const SVG = "http://www.w3.org/2000/svg";
const SIDE = 1000; // of the box that a plot is drawn in, and then stretched from

function inWords(figure) {
  if (figure === null || figure === undefined) return "no value";
  const size = Math.abs(figure);
  if (size >= 1e12 || (size > 0 && size < 1e-4)) return figure.toExponential(3);
  return size >= 1e4 ? count(Math.round(figure)) : count(figure, { maximumSignificantDigits: 5 });
}

// Halves, since the difference of two large numbers may be too large.
const along = (value, low, high) =>
  high > low ? (SIDE * (value / 2 - low / 2) / (high / 2 - low / 2)).toFixed(1) : SIDE / 2;

// An empty cell leaves a gap, and a figure between two gaps is a dot.
function plotOf(steps, figures, low, high) {
  const first = Math.min(...steps), last = Math.max(...steps);
  const strokes = figures.map((figure, i) => {
    if (figure === null) return "";
    const point = `${along(steps[i], first, last)} ${SIDE - along(figure, low, high)}`;
    return i && figures[i - 1] !== null && steps[i] > steps[i - 1] ? `L${point}` : `M${point}h0`;
  });
  const plot = document.createElementNS(SVG, "svg");
  plot.setAttribute("viewBox", `0 0 ${SIDE} ${SIDE}`);
  plot.setAttribute("preserveAspectRatio", "none");
  plot.appendChild(document.createElementNS(SVG, "path")).setAttribute("d", strokes.join(""));
  return plot;
}

const axis = (className, ends, words) => element("div", { className },
  ...[...new Set(ends)].filter(Number.isFinite).map((value) => note(words(value))));

function partsOf(steps, { name, figures }) {
  const known = figures.filter((figure) => figure !== null);
  const low = Math.min(...known), high = Math.max(...known);
  return [
    element("figcaption", {}, element("h3", {}, name), element("b", {}, inWords(figures.at(-1)))),
    axis("upright", [high, low], inWords),
    plotOf(steps, figures, low, high),
    axis("level", [Math.min(...steps), Math.max(...steps)], (step) => `step ${count(step)}`),
  ];
}

export async function refreshMeasures() {
  const { steps, measures } = await get("measures");
  setChildren(byId("measures-note"), measures.length ? `the newest ${counted(steps.length, "row")}`
    : "none; give the world a section [plugin.stats], with keys such as measure.all = count");
  setChildren(byId("plots"),
    ...measures.map((measure) => element("figure", {}, ...partsOf(steps, measure))));
}
