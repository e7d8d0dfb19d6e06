// How the instrument's job is going, or how the last one ended.

import { Refusal } from "/open/api.js";
import { h } from "/open/dom.js";
import { capital, count, duration } from "../format.js";
import { facts, meter, statusChips, typed } from "../widgets.js";

export function describeJob(job) {
  if (!job) {
    return [
      h("h2", "Ready"),
      h("p.muted", "Load a slide, read or type its barcode, and press Scan."),
    ];
  }
  return [
    h("h2", job.running ? "Under way" : "Last job"),
    h(
      "p",
      h("b", capital(job.kind), job.slide && [" of ", typed(job.slide)]),
      " by ",
      typed(job.person),
    ),
    job.running ? progress(job) : outcome(job),
  ];
}

function progress({ activities, stopping }) {
  const bar = ({ name, done, total, left_s }) =>
    h(
      "div",
      h(
        "div.row",
        name,
        h("span.muted.pushed", `${done} of ${total}`, left_s > 0 && ` · ${duration(left_s)} left`),
      ),
      meter(done / (total || 1)),
    );
  const note = stopping
    ? "Stopping. Every finished tile is kept."
    : "It goes on if this page is closed.";
  return [activities.map(bar), h("p.muted", note)];
}

function outcome({ error, result, um_per_px }) {
  if (error) return h("p.problem", new Refusal(0, error).message);
  if (um_per_px) return h("p", `Calibrated: ${um_per_px.toFixed(3)} µm a pixel.`);
  if (!result) return h("p", "Done.");
  return [
    h("div.row", statusChips(result)),
    facts(
      ["Tiles", `${result.tiles_done} of ${result.tiles_planned}`],
      ["Epithelial", `about ${count(result.epithelial)}`],
    ),
    result.notes.map((note) => h("p", note)),
  ];
}
