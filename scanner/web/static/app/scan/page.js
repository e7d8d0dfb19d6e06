// The technician's page: a barcode and one button, the map of the scan, and the live view.

import { get, post } from "/open/api.js";
import { fill, h } from "/open/dom.js";
import { field, form } from "/open/forms.js";
import { caseFacts, editCase } from "../case-form.js";
import { bindKeys } from "../keys.js";
import { every, newestOnly, pause } from "../timing.js";
import { ask, button, statusChips, typed } from "../widgets.js";
import { describeJob } from "./job.js";
import { liveView } from "./live.js";
import { ScanMap } from "./map.js";

const POLL_MS = 700;
const READER_DONE_MS = 200;

export async function scanPage({ signal }) {
  let state = await get("/instrument");
  /** What the store has under the barcode in the box, once that has been looked up. */
  let filed = null;
  /** Whether a job is under way, or was started here and has not been seen to end. */
  let isWatching = Boolean(state.job?.running);

  const barcode = field("Barcode", "barcode", { required: true, autofocus: true, oninput: forget });
  const retake = field("Good tiles to retake (or click them on the map)", "retake", {
    pattern: "[\\d, ]*",
    oninput: () => map.choose(tilesToRetake()),
  });
  const scan = button("Scan", null, () => start("scan"), { class: "primary large" });
  const resume = button("Resume", null, () => start("resume"), { class: "large" });
  const rescan = button("Rescan", null, () => start("rescan"), { class: "large" });
  const stop = button("Stop", null, () => post("/instrument/stop").then(poll), {
    class: "danger large",
  });
  const slide = h("div.stack");
  const job = h("section.panel.job");
  const map = new ScanMap(toggleRetake);
  const live = liveView(signal, () => state.job?.running, calibrate);

  const poll = newestOnly(() => get("/instrument"), follow);
  const order = form(
    offerStart,
    barcode,
    slide,
    retake,
    h("div.orders", scan, resume, rescan, stop),
    h("button", { hidden: true }),
  );

  async function lookUp() {
    const asked = barcode.control.value;
    const found = await post("/slides/look-up", { barcode: asked });
    if (asked !== barcode.control.value) return;
    filed = found;
    fill(slide, describeSlide(filed, lookUp));
    draw();
    if (!state.job?.running) map.show(found.scans[0]?.id);
  }

  /** A reader may end its barcode with two Enters, and the second must not start the stage. */
  async function offerStart() {
    await Promise.all([lookUp(), pause(READER_DONE_MS)]);
    if (filed) (scan.hidden ? resume : scan).focus();
  }

  function forget() {
    filed = null;
    fill(slide);
    retake.control.value = "";
    map.choose([]);
    draw();
  }

  function tilesToRetake() {
    return (retake.control.value.match(/\d+/g) ?? []).map(Number);
  }

  function toggleRetake(number) {
    if (retake.hidden) return;
    const chosen = new Set(tilesToRetake());
    if (!chosen.delete(number)) chosen.add(number);
    retake.control.value = [...chosen].join(", ");
    map.choose([...chosen]);
  }

  async function start(mode) {
    if (!order.reportValidity()) return;
    if (!filed) await lookUp();
    if (!filed) return;
    if (mode === "scan" && filed.scans.length) return resume.focus();
    const again = mode === "resume" ? tilesToRetake() : [];
    await post("/instrument/scan", { barcode: filed.slide, mode, retake: again });
    retake.control.value = "";
    map.choose([]);
    await watch();
  }

  function calibrate() {
    const submit = () => post("/instrument/calibrate").then(watch);
    const advice =
      "Put any stained slide on the stage. The stage will move, and the result replaces the last calibration.";
    ask("Calibrate the instrument", "Calibrate", submit, h("p", advice));
  }

  function follow(next) {
    const { running, slide: scanned, scan: scanId } = next.job ?? {};
    if (!isWatching && JSON.stringify(next) === JSON.stringify(state)) return;
    const hasEnded = isWatching && !running;
    [state, isWatching] = [next, Boolean(running)];
    draw();
    if (!scanned) return;
    if (running) map.show(scanId);
    if (hasEnded || (running && barcode.control.value.trim() !== scanned)) showScanned(scanned);
  }

  /** It is selected, so that the next barcode replaces it. */
  async function showScanned(scanned) {
    barcode.control.value = scanned;
    forget();
    await lookUp();
    barcode.control.select();
  }

  function watch() {
    isWatching = true;
    return poll();
  }

  function draw() {
    const running = Boolean(state.job?.running);
    const known = Boolean(filed?.scans.length);
    barcode.control.disabled = running;
    scan.hidden = running || known;
    resume.hidden = rescan.hidden = retake.hidden = running || !known;
    stop.hidden = !running;
    stop.disabled = Boolean(state.job?.stopping);
    live.refresh();
    fill(job, describeJob(state.job));
  }

  follow(state);
  draw();
  map.show(state.job?.scan);
  every(POLL_MS, signal, poll, (refusal) => {
    state = { job: state.job }; // so that the next answer differs, and is drawn
    fill(job, h("p.problem", refusal.message));
  });
  bindKeys(signal, "Scan", [
    [["/"], "Enter a barcode; Esc leaves the box", () => barcode.control.select()],
  ]);
  const heading = h("div.row", h("h1", "Scan"), h("span.muted.pushed", typed(state.name)));
  return h(
    "div.scan",
    h("div.stack", h("section.panel", heading, order), job),
    map.element,
    live.element,
  );
}

function describeSlide(filed, changed) {
  const hasCase = Object.values(filed.case).some(Boolean);
  const edit = button(hasCase ? "Edit case" : "Enter case", null, () => editCase(filed, changed), {
    class: "pushed",
  });
  return [
    hasCase && caseFacts(filed.case),
    filed.result?.status === "incomplete" && h("p.muted", filed.result.notes.join(" ")),
    h("div.row", filed.result && statusChips(filed.result), !filed.result?.simulated && edit),
  ];
}
