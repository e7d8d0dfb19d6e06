// A Feulgen slide's DNA histogram and its plot of area against index. Both choose gallery cells.

import { h, svg } from "/open/dom.js";
import { count } from "../format.js";

const [WIDTH, HEIGHT, LEFT, BOTTOM, TOP] = [280, 140, 34, 112, 16];
const LIMITS_C = [5, 9];
const C_PER_INDEX = 2;

export function dnaPlots(figures, points, { showRange, pickCell }) {
  const lastIndex = (figures.histogram.length * figures.bin_c) / C_PER_INDEX;
  const x = (index) => LEFT + ((WIDTH - LEFT - 6) * Math.min(index, lastIndex)) / lastIndex;
  return h("div.dna", histogram(figures, x, showRange), scatter(points, x, pickCell));
}

export function markInPlot(plots, card) {
  plots.querySelector(".chosen")?.classList.remove("chosen");
  plots.querySelector(`[data-cell="${card?.cell}"]`)?.classList.add("chosen");
}

/** On a log scale, so that a single aneuploid cell shows beside thousands of normal ones. */
function histogram({ histogram: counts, bin_c }, x, showRange) {
  const decades = Math.ceil(Math.log10(Math.max(10, ...counts)));
  const y = (cells) =>
    BOTTOM - ((BOTTOM - TOP) * Math.log10(1 + cells)) / Math.log10(1 + 10 ** decades);
  const bar = (cells, bin) => {
    const [from, to] = [bin, bin + 1].map((edge) => (edge * bin_c) / C_PER_INDEX);
    const isLast = bin === counts.length - 1;
    const label = `DI ${from} ${isLast ? "and over" : `to ${to}`}: ${count(cells)} nuclei`;
    const show = () => showRange(from, isLast ? null : to);
    const onkeydown = (event) => {
      if (event.key !== "Enter") return;
      event.stopPropagation();
      show();
    };
    const column = { x: x(from), width: x(to) - x(from) - 0.6 };
    return svg(
      "g.bin",
      {
        role: "button",
        tabindex: 0,
        "aria-label": label,
        class: toneOf(from),
        onclick: show,
        onkeydown,
      },
      svg("title", label),
      svg("rect.reach", { ...column, y: TOP, height: BOTTOM - TOP }),
      svg("rect", { ...column, y: y(cells), height: BOTTOM - y(cells) }),
    );
  };
  const ticks = Array.from({ length: decades + 1 }, (_, n) => 10 ** n);
  return plot(
    "Nuclei",
    x,
    y,
    ticks,
    counts.map((cells, bin) => cells > 0 && bar(cells, bin)),
  );
}

function scatter(points, x, pickCell) {
  const step = 25 * Math.ceil(Math.max(1, ...points.map((point) => point.area_um2)) / 100);
  const y = (area_um2) => BOTTOM - ((BOTTOM - TOP) * area_um2) / (4 * step);
  const dot = ({ cell, area_um2, dna_index }) =>
    svg(
      "circle",
      {
        cx: x(dna_index),
        cy: y(area_um2),
        r: 1.8,
        "data-cell": cell,
        class: toneOf(dna_index),
        onclick: () => pickCell(cell),
      },
      svg("title", `DI ${dna_index.toFixed(2)}, ${area_um2.toFixed(0)} µm²`),
    );
  return plot("Nuclear area, µm²", x, y, [0, 2 * step, 4 * step], points.toReversed().map(dot));
}

function plot(title, x, y, ticks, marks) {
  const label = (text, attributes) => svg("text", attributes, text);
  return svg(
    "svg",
    { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, "aria-label": `${title} against DNA index` },
    label(title, { x: 0, y: 8 }),
    ticks.map((tick) => [
      svg("path", { d: `M${LEFT} ${y(tick)}H${x(Infinity)}` }),
      label(tick.toLocaleString("en", { notation: "compact" }), {
        x: LEFT - 5,
        y: y(tick) + 3,
        "text-anchor": "end",
      }),
    ]),
    [0, 1, 2, 3, 4, 5].map((index) =>
      label(index, { x: x(index), y: BOTTOM + 12, "text-anchor": "middle" }),
    ),
    label("DNA index", { x: x(2.5), y: HEIGHT - 3, "text-anchor": "middle" }),
    LIMITS_C.map((c) => [
      svg("path.limit", { d: `M${x(c / C_PER_INDEX)} ${TOP - 4}V${BOTTOM}` }),
      label(`${c}c`, { x: x(c / C_PER_INDEX), y: 8, "text-anchor": "middle" }),
    ]),
    marks,
  );
}

function toneOf(index) {
  return index * C_PER_INDEX >= LIMITS_C[0] ? "danger" : "accent";
}
