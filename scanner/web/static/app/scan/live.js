// The camera's live picture, with jog, focus and a sharpness reading.

import { post } from "/open/api.js";
import { fill, h } from "/open/dom.js";
import { menu } from "/open/forms.js";
import { ARROWS, DIRECTIONS, bindKeys } from "../keys.js";
import { every } from "../timing.js";
import { button, chip, facts, meter, notify } from "../widgets.js";

const FRAME_PAUSE_MS = 80;
const STEPS_UM = { 10: "10 µm", 100: "100 µm", 1000: "1 mm" };
const FOCUS_STEPS_UM = { 1: "1 µm", 5: "5 µm", 20: "20 µm" };
const DIRECTION_NAMES = ["Left", "Right", "Up", "Down"];

export function liveView(signal, isBusy, calibrate) {
  let isOn = false;
  let isMoving = false;
  /** Sharpness has no scale of its own, so its bar runs to the best seen in this field. */
  let sharpest = 0;

  const picture = h("img", { alt: "The camera's picture" });
  const screen = h("div.screen");
  const readings = h("div");
  const step = menu("Step", "step", STEPS_UM, "100");
  const focusStep = menu("Focus step", "focus_step", FOCUS_STEPS_UM, "5");
  const toggle = button("Live view", "L", () => turn(!isOn), { class: "pushed" });

  function turn(on) {
    isOn = on && !isBusy();
    refresh();
  }

  function refresh() {
    isOn &&= !isBusy();
    toggle.ariaPressed = isOn;
    toggle.disabled = upkeep.disabled = Boolean(isBusy());
    steering.disabled = !isOn;
    if (isOn) return;
    fill(screen, h("p.muted", isBusy() ? "The instrument is at work." : "The live view is off."));
    fill(readings);
  }

  /** A key pressed during a move is dropped, so that the stage never runs on after it is let go. */
  async function move(path, body) {
    if (!isOn || isMoving) return;
    isMoving = true;
    await post(path, body).finally(() => (isMoving = false));
    if (!body?.focus_um) sharpest = 0;
  }

  function jog(direction) {
    const [right_um, down_um] = DIRECTIONS[direction].map((sign) => sign * step.control.value);
    return move("/instrument/jog", { right_um, down_um });
  }

  const focus = (isDown) =>
    move("/instrument/jog", { focus_um: (isDown ? -1 : 1) * focusStep.control.value });

  async function showFrame() {
    const frame = isOn && (await post("/instrument/frame"));
    if (!isOn) return;
    sharpest = Math.max(sharpest, frame.sharpness);
    picture.src = frame.picture;
    if (!picture.isConnected)
      fill(screen, picture, frame.simulated && chip("Simulated", "simulated"));
    fill(readings, describe(frame, sharpest));
  }

  const pad = ARROWS.map((arrow, n) =>
    button(arrow, null, () => jog(n), { "aria-label": DIRECTION_NAMES[n] }),
  );
  const steering = h(
    "fieldset.steering",
    h("div.pad", pad),
    h(
      "div.focus",
      button("Focus +", null, () => focus(false)),
      button("Focus −", null, () => focus(true)),
    ),
    step,
    focusStep,
    button("Go to the spot", null, () => move("/instrument/spot")),
  );
  const upkeep = button("Calibrate", null, calibrate);

  every(FRAME_PAUSE_MS, signal, showFrame, (refusal) => {
    turn(false);
    if (refusal.status !== 409) notify(refusal.message, "bad");
  });
  bindKeys(signal, "Live view", [
    [["L"], "Turn it on or off", () => turn(!isOn)],
    [ARROWS, "Move the view", jog],
    [["PageUp", "PageDown"], "Focus", focus],
  ]);
  const heading = h("div.row", h("h2", "Microscope"), toggle, upkeep);
  return { refresh, element: h("section.panel.live", heading, screen, readings, steering) };
}

function describe({ x_um, y_um, z_um, sharpness, brightness, clipped }, sharpest) {
  const reading = (share, text, tone) => h("span.reading", meter(share, tone), text);
  const isClipped = clipped > 0.01;
  const light = isClipped
    ? `${(100 * clipped).toFixed(0)}% clipped`
    : `${(100 * brightness).toFixed(0)}%`;
  const place = `X ${x_um.toFixed(0)}   Y ${y_um.toFixed(0)}${z_um === null ? "" : `   Z ${z_um.toFixed(1)}`}`;
  return facts(
    ["Sharpness", reading(sharpness / sharpest, sharpness.toFixed(2))],
    ["Brightness", reading(brightness, light, isClipped ? "danger" : "plain")],
    ["Stage, µm", h("span.place", place)],
  );
}
