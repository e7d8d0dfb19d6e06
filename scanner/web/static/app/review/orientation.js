// Where on the slide the viewer is, and at what scale.

import { fill, h } from "/open/dom.js";
import { percent } from "../format.js";

const LONGEST_BAR_PX = 130;

export function scaleBar(map, umPerPx) {
  const bar = h("div.scale");
  map.on("moveend", () => {
    const longestUm = LONGEST_BAR_PX * umPerPx();
    const decade = 10 ** Math.floor(Math.log10(longestUm));
    const lengthUm = [5, 2, 1].map((n) => n * decade).find((um) => um <= longestUm);
    bar.style.width = `${lengthUm / umPerPx()}px`;
    fill(bar, lengthUm < 1000 ? `${lengthUm} µm` : `${lengthUm / 1000} mm`);
  });
  return bar;
}

/** The coarsest level, which is one tile, with a frame round the part in view. */
export class Overview {
  #picture = h("img", { alt: "" });
  #frame = h("span");
  #stitched;
  element = h("div.overview", { hidden: true }, this.#picture, this.#frame);

  constructor(map) {
    map.on("move", () => this.#place(map.getBounds()));
    this.element.addEventListener("click", ({ clientX, clientY }) => {
      const { left, top, width } = this.element.getBoundingClientRect();
      map.panTo(
        [top - clientY, clientX - left].map((px) => (px / width) * this.#sidePx),
        { animate: false },
      );
    });
  }

  use(stitched) {
    const { levels, tile_px } = stitched.extent;
    this.#stitched = stitched;
    this.#picture.src = stitched.tileUrl(levels - 1, 0, 0);
    this.#picture.style.width = percent((tile_px * 2 ** (levels - 1)) / this.#sidePx);
  }

  get #sidePx() {
    return Math.max(this.#stitched.extent.width_px, this.#stitched.extent.height_px);
  }

  #place(view) {
    const share = (px) => percent(px / this.#sidePx);
    const { lat, lng } = view.getCenter();
    const [widthPx, heightPx] = [
      view.getEast() - view.getWest(),
      view.getNorth() - view.getSouth(),
    ];
    this.element.hidden = Math.max(widthPx, heightPx) > 0.8 * this.#sidePx;
    Object.assign(this.#frame.style, {
      left: share(lng),
      top: share(-lat),
      width: share(widthPx),
      height: share(heightPx),
    });
  }
}
