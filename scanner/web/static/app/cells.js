// Queries for cells across slides.

import { download, post, url } from "/open/api.js";
import { fill, h } from "/open/dom.js";
import { actions, field, form, menu, tick, valuesOf } from "/open/forms.js";
import { VERDICTS, capital, plural, score, verdictText } from "./format.js";
import { button, cellPicture, chip, table, typed } from "./widgets.js";

const SHOWN = 200;
const KINDS = {
  epithelial: "Epithelial",
  lymphocyte: "Lymphocyte",
  neutrophil: "Neutrophil",
  junk: "Junk",
};

const COLUMNS = {
  Cell: ({ tile, tile_x_px, tile_y_px }) =>
    h("img.cell", { loading: "lazy", src: cellPicture(tile, tile_x_px, tile_y_px), alt: "" }),
  Slide: ({ slide, simulated }) => [
    h("b", typed(slide)),
    simulated && chip("Simulated", "simulated"),
  ],
  Kind: ({ kind, clump }) => (kind ? capital(kind) + (clump ? ", clump" : "") : "Marked by hand"),
  "#Score": (cell) => cell.score != null && score(cell.score),
  "#Area, µm²": ({ area_um2 }) => area_um2?.toFixed(0),
  "#DNA index": ({ dna_index }) => dna_index?.toFixed(2),
  Machine: ({ flagged }) => flagged && "Flagged",
  Verdict: (cell) => cell.verdict && chip(verdictText(cell), cell.verdict),
};

/** Kept while slides are opened. */
let filters = { flagged: true };

export async function cellsPage() {
  const list = h("div.list");
  const total = h("span.muted");

  async function search(values) {
    const found = await post("/cells", { ...values, top: SHOWN });
    filters = values;
    fill(
      total,
      found.length < SHOWN ? plural(found.length, "cell") : `The top ${SHOWN}; the CSV has all`,
    );
    fill(list, table(COLUMNS, found, { open, empty: "No cell matches." }));
  }

  const input = (label, name, more) => field(label, name, { value: filters[name], ...more });
  const range = (label, name, max) => {
    const number = { type: "number", step: "any", min: 0, max };
    return h(
      "div.pair",
      input(`${label} from`, `min_${name}`, number),
      input("to", `max_${name}`, number),
    );
  };
  const save = () => download("cells.csv", url("/cells.csv"), valuesOf(controls));
  const controls = form(
    search,
    input("Slide", "slide", { placeholder: "All slides", autofocus: true }),
    range("Score", "score", 1),
    range("Nuclear µm²", "area_um2"),
    range("DNA index", "dna_index"),
    h(
      "div.pair",
      menu("Kind", "kind", { "": "Any", ...KINDS }, filters.kind),
      menu("Verdict", "verdict", { "": "Any or none", ...VERDICTS }, filters.verdict),
    ),
    h(
      "div.pair",
      input("Scanned from", "since", { type: "date" }),
      input("to", "until", { type: "date" }),
    ),
    h(
      "div.pair",
      tick("Flagged only", "flagged", { checked: filters.flagged }),
      tick("Clumps only", "clump", { checked: filters.clump }),
    ),
    actions(button("Save as CSV", null, save), h("button.primary", "Search")),
  );
  search(filters);
  return h(
    "div.page",
    h("header", h("h1", "Cells"), total),
    h("div.split", h("aside.panel", controls), list),
  );
}

function open({ slide_id, cell }) {
  location.hash = `#/slides/${slide_id}?${cell ? `cell=${cell}` : "show=judged"}`;
}
