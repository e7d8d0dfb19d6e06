// Calls to the JSON API.

/** A failure with the server's cause and remedy. */
export class Refusal extends Error {
  constructor(status, { cause, remedy }) {
    // A remedy that names a command's option means the control of that name here.
    const option = /--(resume|rescan|replace|day-first|month-first)/g;
    super(`${cause} ${remedy.replace(option, (_, name) => `“${name.replace("-", " ")}”`)}`);
    this.status = status;
  }
}

const UNREACHABLE = {
  cause: "The workstation does not answer.",
  remedy: "Check that it is running, then try again.",
};
const UNEXPLAINED = { cause: "The workstation failed.", remedy: "Its log has the details." };
const ATTENDED_MS = 60_000;

let touchedAtMs = Date.now();
for (const touch of ["keydown", "pointerdown", "wheel"]) {
  addEventListener(touch, () => (touchedAtMs = Date.now()), { capture: true, passive: true });
}

export function url(path, query = {}) {
  const given = Object.entries(query).filter(([, value]) => value != null);
  return `/api${path}${given.length ? "?" : ""}${new URLSearchParams(given)}`;
}

export const get = (path, query) => send("GET", url(path, query)).then(json);
export const post = (path, body, query) => send("POST", url(path, query), body).then(json);
export const put = (path, body) => send("PUT", url(path), body).then(json);

/** Save an answer as a file. Unlike a link, this can tell why there is none. */
export async function download(name, address, body) {
  const answer = await send(body ? "POST" : "GET", address, body);
  const href = URL.createObjectURL(await answer.blob());
  const download = name.replace(/[^\p{L}\p{N}.-]/gu, "_");
  Object.assign(document.createElement("a"), { href, download }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  return answer.headers;
}

async function send(method, address, body) {
  const isFile = body instanceof Blob;
  const answer = await fetch(address, {
    method,
    headers: {
      "Content-Type": isFile ? "text/csv" : "application/json",
      "X-Papscan": "1",
      ...(Date.now() - touchedAtMs > ATTENDED_MS && { "X-Unattended": "1" }),
    },
    body: isFile ? body : JSON.stringify(body),
  }).catch(() => Promise.reject(new Refusal(0, UNREACHABLE)));
  if (answer.ok) return answer;
  if (answer.status === 401) location.replace(`/sign-in${location.hash}`);
  throw new Refusal(answer.status, await answer.json().catch(() => UNEXPLAINED));
}

function json(answer) {
  return answer.status === 204 ? null : answer.json();
}
