// The whole slide, zoomable, with the gallery's cells and the nuclei's outlines drawn over it.

import * as L from "/leaflet/leaflet-src.esm.js";
import { get } from "/open/api.js";
import { fill, h } from "/open/dom.js";
import { ARROWS, DIRECTIONS, bindKeys } from "../keys.js";
import { button, notify } from "../widgets.js";
import { Overlay } from "./overlay.js";
import { Overview, scaleBar } from "./orientation.js";
import { Stitched } from "./stitched.js";
import { Sweep } from "./sweep.js";

const CONTEXT_UM_PER_PX = 0.45;
const CLOSE_UP_UM_PER_PX = 0.7;
const NUDGE_PX = 8;
const MARKING_HINT = "Bring the nucleus under the cross, by a click or the arrows. Then judge it.";
const AT_ONCE = { animate: false };

export class Viewer {
  isMarking = false;
  #box = h("div.slide");
  #hint = h("p.hint");
  #map = L.map(this.#box, {
    crs: L.CRS.Simple,
    zoomSnap: 0,
    wheelPxPerZoomLevel: 30,
    keyboard: false,
    trackResize: false,
    zoomControl: false,
    attributionControl: false,
    fadeAnimation: false,
    renderer: L.canvas({ tolerance: 3 }),
  });
  #outlines = button("Outlines", "O", () => this.#toggleOutlines(), { "aria-pressed": "true" });
  #marking = button("Mark a cell", "M", () => this.setMarking(!this.isMarking));
  #overview = new Overview(this.#map);
  #overlay;
  #stitched;
  #result;
  #current;
  #signal;
  /** Settles once the box has a size and the slide is in it. */
  #ready;
  #sweep;

  /** It asks for no picture before `turn` settles. */
  constructor(result, signal, turn, events) {
    this.#result = result;
    this.#signal = signal;
    this.#overlay = new Overlay(this.#map, events, () => this.isMarking);
    const tools = h(
      "div.tabs",
      button("Whole slide", "W", () => this.#showWhole()),
      button("Next field", "F", () => this.#screen(1)),
      this.#outlines,
      this.#marking,
    );
    const zoom = h(
      "div.zoom",
      button("+", null, () => this.#zoom(1), { "aria-label": "Zoom in" }),
      button("−", null, () => this.#zoom(-1), { "aria-label": "Zoom out" }),
    );
    const scale = scaleBar(this.#map, () => this.#stitched.umPerPx(this.#map.getZoom()));
    const stage = h(
      "div.stage",
      this.#box,
      zoom,
      scale,
      this.#overview.element,
      this.#hint,
      h("div.crosshair"),
    );
    this.element = h("section.viewer", tools, stage);

    const { promise: sized, resolve } = Promise.withResolvers();
    const observer = new ResizeObserver(() => resolve(this.#map.invalidateSize(AT_ONCE)));
    observer.observe(this.#box);
    this.#map.on("click", ({ latlng }) => this.isMarking && this.#map.panTo(latlng, AT_ONCE));
    this.#ready = Promise.all([turn, sized]).then(async () =>
      this.#show(await Stitched.open(result)),
    );
    this.#ready.catch((refusal) => fill(this.#hint, refusal.message));
    signal.addEventListener("abort", () => observer.disconnect());
  }

  bindKeys() {
    const pan = (n) => this.#pan(this.#map.getSize().scaleBy(L.point(DIRECTIONS[n])).divideBy(2));
    bindKeys(this.#signal, "Whole image", [
      [["-", "+", "="], "Zoom out, and in", (n) => this.#zoom(n ? 1 : -1)],
      [ARROWS.map((arrow) => `Shift+${arrow}`), "Pan", pan],
      [["W"], "Show the whole slide", () => this.#showWhole()],
      [["F", "Shift+F"], "Go through every field, or back", (back) => this.#screen(back ? -1 : 1)],
      [["O"], "Hide or show outlines", () => this.#toggleOutlines()],
      [
        ["M", "Esc"],
        "Mark a missed cell, or cancel",
        (cancel) => this.setMarking(!cancel && !this.isMarking),
      ],
    ]);
  }

  /** Draw the gallery's cells. */
  point(cards, current) {
    this.#current = current;
    this.#overlay.point(cards, current);
  }

  /** Close up on the chosen cell, in whichever of the slide's scans it lies. */
  async visit() {
    await this.#ready;
    const card = this.#current;
    if (!card) return;
    await this.#turnTo(card);
    this.#closeUp(this.#stitched.at(card.x_um, card.y_um));
  }

  /** Once close up, the viewer keeps to the chosen cell. */
  follow() {
    if (this.#isCloseUp && !this.isMarking) this.visit();
  }

  /** Whether the person has moved off the chosen cell to look at others. */
  get isElsewhere() {
    return this.#overlay.hasStrayedFrom(this.#current);
  }

  async setMarking(isMarking) {
    this.isMarking = isMarking;
    this.#marking.ariaPressed = isMarking;
    await this.#ready;
    this.element.classList.toggle("marking", isMarking);
    fill(this.#hint, isMarking && MARKING_HINT);
    if (isMarking) this.#closeUp(this.#map.getCenter());
  }

  nudge(direction) {
    this.#pan(L.point(direction).multiplyBy(NUDGE_PX));
  }

  /** Stop marking, and return the position under the cross. */
  async takeMark() {
    await this.setMarking(false);
    const [x_um, y_um] = this.#stitched.um(this.#map.getCenter());
    return { run: this.#stitched.run, x_um, y_um };
  }

  #pan(offsetPx) {
    if (this.#stitched) this.#map.panBy(offsetPx, AT_ONCE);
  }

  get #isCloseUp() {
    return this.#stitched?.umPerPx(this.#map.getZoom()) <= CLOSE_UP_UM_PER_PX;
  }

  #closeUp(centre) {
    const zoom = this.#isCloseUp ? this.#map.getZoom() : this.#stitched.zoomFor(CONTEXT_UM_PER_PX);
    this.#map.setView(centre, zoom, AT_ONCE);
  }

  async #turnTo({ scan, run }) {
    await this.#ready;
    if (scan !== this.#stitched.scan) this.#show(await Stitched.open({ scan, run }));
    const isOther = scan !== this.#result.scan;
    if (!this.isMarking) fill(this.#hint, isOther && "This is another scan of the slide.");
  }

  #show(stitched) {
    this.#stitched?.layer.remove();
    this.#stitched = stitched;
    this.#overlay.use(stitched);
    this.#overview.use(stitched);
    this.#map.options.minZoom = stitched.layer.options.minZoom;
    this.#map.fitBounds(stitched.bounds, AT_ONCE);
    stitched.layer.addTo(this.#map);
  }

  async #showWhole() {
    await this.#turnTo(this.#result);
    this.#map.fitBounds(this.#stitched.bounds, AT_ONCE);
  }

  #zoom(steps) {
    if (this.#stitched) this.#map.setZoom(Math.round(this.#map.getZoom() + steps), AT_ONCE);
  }

  async #screen(direction) {
    await this.#turnTo(this.#result);
    this.#sweep ??= get(`/scans/${this.#result.scan}/fields`).then(
      (fields) => new Sweep(this.#stitched, fields),
    );
    const sweep = await this.#sweep;
    if (!sweep.step(this.#map, direction))
      return notify(`That was the ${direction > 0 ? "last" : "first"} field.`);
    fill(this.#hint, `Field ${sweep.place + 1} of ${sweep.screens.length}`);
  }

  #toggleOutlines() {
    this.#outlines.ariaPressed = this.#overlay.toggle();
  }
}
