// A scan's planned fields, filled in as their tiles arrive.

import { get, url } from "/open/api.js";
import { fill, h, svg } from "/open/dom.js";
import { newestOnly } from "../timing.js";

export class ScanMap {
  #pictures = svg("g");
  #frames = svg("g");
  #drawing = svg(
    "svg",
    { role: "img", "aria-label": "Map of the scan" },
    this.#pictures,
    this.#frames,
  );
  #legend = h("div.row.legend");
  /** By tile, so that each is fetched once. */
  #drawn = new Map();
  #chosen = [];
  #fields = [];
  #onPick;

  element = h("section.panel.map", h("div.row", h("h2", "Map"), this.#legend), this.#drawing);

  constructor(onPick) {
    this.#onPick = onPick;
  }

  show = newestOnly(
    (scanId) => (scanId ? get(`/scans/${scanId}/fields`) : []),
    (fields) => {
      this.#fields = fields;
      this.#drawPictures();
      this.#drawFrames();
    },
  );

  /** Mark the fields with these numbers. */
  choose(numbers) {
    this.#chosen = numbers;
    this.#drawFrames();
  }

  #drawPictures() {
    const taken = new Map(this.#fields.filter((one) => one.tile).map((one) => [one.tile, one]));
    for (const [tile, picture] of this.#drawn) {
      if (taken.has(tile)) continue;
      picture.remove();
      this.#drawn.delete(tile);
    }
    for (const [tile, { placement, width_px, height_px }] of taken) {
      if (this.#drawn.has(tile)) continue;
      const [xx, xy, x0, yx, yy, y0] = placement;
      const picture = svg("image", {
        href: url(`/tiles/${tile}/thumbnail`),
        onerror: () => picture.remove(),
        width: width_px,
        height: height_px,
        transform: `matrix(${[xx, yx, xy, yy, x0, y0]})`,
      });
      this.#drawn.set(tile, this.#pictures.appendChild(picture));
    }
  }

  #drawFrames() {
    const fields = this.#fields;
    const [width, height] = fieldSizeUm(fields);
    const frame = (one) =>
      svg(
        `rect.${stateOf(one)}`,
        {
          x: one.x_um - width / 2,
          y: one.y_um - height / 2,
          width,
          height,
          class: this.#chosen.includes(one.number) && "chosen",
          onclick: () => this.#onPick(one.number),
        },
        svg("title", `Tile ${one.number}`, one.fault && `: ${one.fault}`),
      );
    fill(this.#frames, fields.map(frame));
    const tally = (state) =>
      h(`span.${state}`, `${fields.filter((one) => stateOf(one) === state).length} ${state}`);
    fill(this.#legend, fields.length > 0 && ["taken", "bad", "waiting"].map(tally));
    if (!fields.length) return;
    const span = (axis, size) => {
      const all = fields.map((one) => one[axis]);
      return [Math.min(...all) - size * 0.6, Math.max(...all) - Math.min(...all) + size * 1.2];
    };
    const [[left, across], [top, down]] = [span("x_um", width), span("y_um", height)];
    this.#drawing.setAttribute("viewBox", [left, top, across, down].join(" "));
  }
}

function stateOf({ fault, tile }) {
  if (fault) return "bad";
  return tile ? "taken" : "waiting";
}

/** The plan's step along each axis: its least distance to a field in another column, or row. */
function fieldSizeUm([first, ...others]) {
  const step = (along, across) => {
    const offsets = others.map((one) =>
      [along, across].map((axis) => Math.abs(one[axis] - first[axis])),
    );
    const steps = offsets.filter(([a, b]) => a > b / 4).map(([a]) => a);
    return steps.length > 0 && Math.min(...steps);
  };
  const [width, height] = [step("x_um", "y_um"), step("y_um", "x_um")];
  return [width || height || 1000, height || width || 1000];
}
