// One scan's stitched picture as a Leaflet layer, and its micrometres as Leaflet's coordinates.

import * as L from "/leaflet/leaflet-src.esm.js";
import { get, url } from "/open/api.js";

const FINEST_UM_PER_PX = 0.1;
const USUAL_FIELD_UM = 1200;

/** At zoom 0 a screen pixel is one of the picture's, and each zoom below is the next level. */
export class Stitched {
  static async open({ scan, run }) {
    return new Stitched(scan, run, await get(`/scans/${scan}/view`, { run }));
  }

  constructor(scan, run, extent) {
    Object.assign(this, { scan, run, extent });
    this.bounds = L.latLngBounds([0, 0], [-extent.height_px, extent.width_px]);
    this.layer = L.tileLayer("", {
      bounds: this.bounds,
      tileSize: extent.tile_px,
      minNativeZoom: 1 - extent.levels,
      maxNativeZoom: 0,
      minZoom: 1 - extent.levels,
      maxZoom: Math.max(2, this.zoomFor(FINEST_UM_PER_PX)),
      updateWhenZooming: false,
    });
    this.layer.getTileUrl = ({ x, y, z }) => this.tileUrl(Math.abs(z), x, y);
  }

  tileUrl(level, column, row) {
    return url(`/scans/${this.scan}/view/${level}/${column}/${row}`, { run: this.run });
  }

  at(x_um, y_um) {
    const { left_um, top_um, um_per_px } = this.extent;
    return L.latLng((top_um - y_um) / um_per_px, (x_um - left_um) / um_per_px);
  }

  um({ lat, lng }) {
    const { left_um, top_um, um_per_px } = this.extent;
    return [left_um + lng * um_per_px, top_um - lat * um_per_px];
  }

  umPerPx(zoom) {
    return this.extent.um_per_px / 2 ** zoom;
  }

  zoomFor(umPerPx) {
    return Math.round(Math.log2(this.extent.um_per_px / umPerPx));
  }

  boundsOf({ x_um, y_um, placement, width_px, height_px }) {
    const [xx, xy, , yx, yy] = placement?.map(Math.abs) ?? [];
    const width = placement ? xx * width_px + xy * height_px : USUAL_FIELD_UM;
    const height = placement ? yx * width_px + yy * height_px : USUAL_FIELD_UM;
    return L.latLngBounds(
      [-0.5, 0.5].map((side) => this.at(x_um + side * width, y_um + side * height)),
    );
  }
}
