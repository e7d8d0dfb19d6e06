// Keeping slow answers and fast fingers in order.

import { Refusal } from "/open/api.js";

export const pause = (ms) => new Promise((wake) => setTimeout(wake, ms));

/** Run `work` after each pause until `signal` aborts. A refusal goes to `refused`, and it goes on. */
export async function every(pauseMs, signal, work, refused = () => {}) {
  while (await pause(pauseMs).then(() => !signal.aborted)) {
    await work().catch((error) => (error instanceof Refusal ? refused(error) : reportError(error)));
  }
}

/** A function that fetches and then shows, unless a later call has overtaken it. */
export function newestOnly(load, show) {
  let calls = 0;
  return async (...parameters) => {
    const call = ++calls;
    const answer = await load(...parameters);
    if (call === calls) show(answer, ...parameters);
  };
}

export function debounced(pauseMs, work) {
  let timer;
  return (...parameters) => {
    clearTimeout(timer);
    timer = setTimeout(work, pauseMs, ...parameters);
  };
}
