// What is drawn over the slide: rings round the gallery's cells and, close up, every nucleus.

import * as L from "/leaflet/leaflet-src.esm.js";
import { get } from "/open/api.js";
import { debounced, newestOnly } from "../timing.js";

// Darker than the frame's colours, since these lie on bright glass.
const RINGS = {
  abnormal: "#d81e16",
  unsure: "#c77700",
  benign: "#14843f",
  "not-a-cell": "#66707a",
};
const [UNJUDGED, CHOSEN, FLAGGED, EPITHELIAL, OTHER] = [
  "#1f4fd8",
  "#00a39a",
  "#f0281e",
  "#00b050",
  "#8d96a0",
];
const RING_UM = 13;
const LEAST_RING_PX = 5;
/** Any further out, an outline would hide its nucleus. */
const OUTLINED_UM_PER_PX = 0.9;

export class Overlay {
  #map;
  #events;
  #isPaused;
  #stitched;
  #cards = [];
  #current;
  #strayedFrom;
  #rings = L.layerGroup();
  #outlines = L.layerGroup();
  #both = L.layerGroup([this.#outlines, this.#rings]);

  /** While `isPaused()`, a click chooses no cell. */
  constructor(map, events, isPaused) {
    this.#map = map;
    this.#events = events;
    this.#isPaused = isPaused;
    this.#both.addTo(map);
    map.on("zoomend", () => this.#drawRings());
    map.on("moveend", debounced(120, this.#drawOutlines));
    map.on(
      "moveend",
      () => (this.#strayedFrom = this.#isInView(this.#current) ? null : this.#current),
    );
  }

  use(stitched) {
    this.#stitched = stitched;
    this.#outlines.clearLayers();
    this.#map.once("moveend", () => this.#drawRings());
  }

  point(cards, current) {
    [this.#cards, this.#current] = [cards, current];
    this.#drawRings();
  }

  /** Whether the view was moved off this card after it was chosen. */
  hasStrayedFrom(card) {
    return this.#strayedFrom === card;
  }

  /** Returns whether it is now shown. */
  toggle() {
    const isShown = !this.#map.hasLayer(this.#both);
    if (isShown) this.#both.addTo(this.#map);
    else this.#both.remove();
    this.#drawOutlines();
    return isShown;
  }

  #isInView(card) {
    const isHere = card?.scan === this.#stitched.scan;
    return isHere && this.#map.getBounds().contains(this.#stitched.at(card.x_um, card.y_um));
  }

  #drawRings() {
    if (!this.#stitched) return;
    const radius = Math.max(LEAST_RING_PX, RING_UM / this.#stitched.umPerPx(this.#map.getZoom()));
    this.#rings.clearLayers();
    for (const card of this.#cards.filter(({ scan }) => scan === this.#stitched.scan)) {
      const centre = this.#stitched.at(card.x_um, card.y_um);
      const style = {
        radius,
        color: RINGS[card.verdicts[0]?.verdict] ?? UNJUDGED,
        weight: 1.5,
        fillOpacity: 0,
      };
      if (card === this.#current)
        Object.assign(style, { radius: 1.6 * radius, color: CHOSEN, weight: 3 });
      L.circleMarker(centre, style)
        .on("click", () => this.#isPaused() || this.#events.pickCard(card))
        .addTo(this.#rings);
    }
  }

  #drawOutlines = newestOnly(
    () => {
      if (!this.#stitched?.run || !this.#map.hasLayer(this.#both)) return [];
      if (this.#stitched.umPerPx(this.#map.getZoom()) > OUTLINED_UM_PER_PX) return [];
      const { scan, run, extent } = this.#stitched;
      const view = this.#map.getBounds().pad(0.05);
      const [left_um, top_um] = this.#stitched.um(view.getNorthWest());
      const [right_um, bottom_um] = this.#stitched.um(view.getSouthEast());
      if (Math.max(right_um - left_um, bottom_um - top_um) > extent.outlined_um) return [];
      return get(`/scans/${scan}/outlines`, { run, left_um, top_um, right_um, bottom_um });
    },
    (outlines) => {
      this.#outlines.clearLayers();
      for (const { cell, kind, flagged, corners_um } of outlines) {
        const color = flagged ? FLAGGED : kind === "epithelial" ? EPITHELIAL : OTHER;
        const corners = corners_um.map((corner) => this.#stitched.at(...corner));
        L.polygon(corners, { color, weight: flagged ? 1.5 : 1, fillOpacity: 0, smoothFactor: 0.5 })
          .on("click", () => this.#isPaused() || this.#events.pickCell(cell))
          .addTo(this.#outlines);
      }
    },
  );
}
