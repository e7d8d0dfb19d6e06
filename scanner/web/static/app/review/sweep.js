// Screening the whole image one screenful at a time, back and forth, so that none is passed over.

import * as L from "/leaflet/leaflet-src.esm.js";

const SCREENING_UM_PER_PX = 1.1;
const OVERLAP = 0.08;

export class Sweep {
  place = -1;
  screens = [];
  #stitched;
  #scanned;
  #sizePx;

  constructor(stitched, fields) {
    this.#stitched = stitched;
    this.#scanned = fields.map((field) => stitched.boundsOf(field));
  }

  /** Move the map on or back. False at either end. */
  step(map, direction) {
    const zoom = this.#stitched.zoomFor(SCREENING_UM_PER_PX);
    if (!this.#sizePx?.equals(map.getSize())) this.#plan(map.getSize(), zoom);
    const screen = this.screens[this.place + direction];
    if (!screen) return false;
    this.place += direction;
    map.setView(screen.getCenter(), zoom, { animate: false });
    return true;
  }

  /** When the viewer changes size, the row that was under way starts again. */
  #plan(sizePx, zoom) {
    const reached = this.screens[this.place]?.getNorth() ?? 0;
    const { x: width, y: height } = sizePx.multiplyBy((1 - OVERLAP) / 2 ** zoom);
    const { width_px, height_px } = this.#stitched.extent;
    const starts = (total, step) =>
      Array.from({ length: Math.ceil(total / step) }, (_, n) => n * step);
    const row = (top, number) => {
      const screens = starts(width_px, width).map((left) =>
        L.latLngBounds([-top, left], [-top - height, left + width]),
      );
      return number % 2 ? screens.reverse() : screens;
    };
    this.#sizePx = sizePx;
    this.screens = starts(height_px, height)
      .flatMap(row)
      .filter((screen) => this.#scanned.some((field) => field.overlaps(screen)));
    this.place = this.screens.findIndex((screen) => screen.getSouth() < reached) - 1;
  }
}
