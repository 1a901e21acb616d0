// Calls to the service. Paths are relative, so the console also works below a proxy's prefix.

import { plain } from "./format.js";

// The service takes a change made with the session cookie only with this header.
export const CONSOLE_HEADER = "X-Segue-Console";
const UNREACHABLE = "Segue is not answering. Check that it is running, and your connection.";

export class ApiError extends Error {
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

/** A template tag that keeps each value within its own path segment: path`songs/${id}/audio`. */
export function path(parts, ...ids) {
  // A browser resolves these however they are encoded, so the request would reach some other route.
  const dots = ids.find((id) => id === "." || id === "..");
  if (dots) throw new Error(`A browser cannot put the id "${dots}" in an address. Use the API for this one.`);
  return String.raw(parts, ...ids.map(encodeURIComponent));
}

export function withQuery(url, query = {}) {
  const given = Object.entries(query).filter(([, value]) => (value ?? "") !== "");
  return given.length ? `${url}?${new URLSearchParams(given)}` : url;
}

export const get = (url, query) => send("GET", withQuery(url, query));
export const post = (url, body) => send("POST", url, body);
export const put = (url, body) => send("PUT", url, body);
export const patch = (url, body) => send("PATCH", url, body);
export const remove = (url) => send("DELETE", url);

/** Whether asking again may get another answer. */
export const mayPass = ({ status }) => status === 0 || status === 429 || status >= 500;

/** For `.catch()`: a 404 gives this value, and any other failure stands. */
export const ifMissing = (value) => (error) => (error.status === 404 ? value : Promise.reject(error));

/** Why the service refuses this address, or null if it does not. */
export async function probe(url) {
  const reply = await fetch(url, { headers: { Range: "bytes=0-0" }, cache: "no-store" }).catch(() => null);
  if (!reply) return new ApiError(0, UNREACHABLE);
  if (!reply.ok) return refusal(reply.status, await reply.json().catch(() => null));
  await reply.body.cancel();
  return null;
}

export async function upload(method, url, file, onProgress) {
  const form = new FormData();
  form.append("file", file, file.path ?? file.name);
  // Leaving the page would end the upload, so the browser asks first.
  const warn = (event) => event.preventDefault();
  addEventListener("beforeunload", warn);
  return send(method, url, form, onProgress).finally(() => removeEventListener("beforeunload", warn));
}

/** Report a job until it ends, and return it. The job goes on while the service is out of reach. */
export async function watch(job, report = () => {}) {
  for (let pause = 0; isOpen(job); pause = Math.min(pause * 1.5 + 100, 1000)) {
    report(job);
    await sleep(pause);
    job = await get(path`jobs/${job.id}`).catch((error) => (mayPass(error) ? job : Promise.reject(error)));
  }
  return job;
}

/** As `watch`, for a job that has to succeed. */
export async function finish(started) {
  const job = await watch(started);
  if (job.state !== "succeeded") throw new Error(plain(job.error ?? "The job was cancelled."));
  return job;
}

export const isOpen = (job) => job.state === "queued" || job.state === "running";
export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

const refusal = (status, problem) =>
  new ApiError(status, plain(problem?.detail ?? `The server answered with status ${status}.`));

// XMLHttpRequest, because fetch cannot report an upload's progress.
function send(method, url, body, onProgress) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open(method, url);
    request.responseType = "json";
    request.setRequestHeader(CONSOLE_HEADER, "1");
    if (onProgress) request.upload.onprogress = (event) => onProgress(event.loaded / event.total);
    request.onerror = () => reject(new ApiError(0, UNREACHABLE));
    request.onload = ({ target: { status, response } }) => {
      if (status < 300) return resolve(response);
      if (status === 401) dispatchEvent(new Event("unauthorized"));
      reject(refusal(status, response));
    };
    const isJson = body?.constructor === Object;
    if (isJson) request.setRequestHeader("Content-Type", "application/json");
    request.send(isJson ? JSON.stringify(body) : body);
  });
}
