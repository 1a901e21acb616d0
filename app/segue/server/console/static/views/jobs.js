import { get, isOpen, path, post, remove } from "../lib/api.js";
import { h, joined } from "../lib/dom.js";
import { ago, plain, when, words } from "../lib/format.js";
import { listenerLink, songLink } from "../lib/links.js";
import { canWrite } from "../lib/session.js";
import { button, choice, chosenOf } from "../parts/controls.js";
import { badge, empty, pageHead, table } from "../parts/panels.js";
import { pagedSlot } from "../parts/slot.js";
import { jobProgress, outcome } from "../parts/tasks.js";

const LIVE_MS = 1500;
const TONES = { running: "busy", succeeded: "good", failed: "bad" };
const FILTERS = [
  ["", "All"],
  ["running", "Running"],
  ["queued", "Queued"],
  ["failed", "Failed"],
];

export function jobsView() {
  const loadPage = async (cursor) => {
    const state = chosenOf("state", FILTERS);
    const page = { state, ...(await get("jobs", { n: 50, state, cursor })) };
    // With its age in the data, a row is redrawn as it ages.
    return { ...page, items: page.items.map((job) => ({ ...job, age: ago(job.created_at) })) };
  };
  const draw = ({ items, state }) =>
    items.length
      ? table(["Job", "State", "Detail", "Queued", ""], items, row)
      : empty(`No ${state} jobs`, "Imports, analyses, syncs and rebuilds show here as they run.");
  const list = pagedSlot(loadPage, draw, { every: LIVE_MS });

  function action(job) {
    const url = path`jobs/${job.id}`;
    const act = (verb, call) =>
      button(verb, () => call().then(list.refresh), { "aria-label": `${verb} job ${job.id}` });
    if (isOpen(job)) return act("Cancel", () => remove(url));
    return job.can_retry && act("Retry", () => post(`${url}/retry`));
  }

  const row = (job) => [
    [h("span.whole", h("strong", words(job.kind)), " ", h("span.hint", `#${job.id}`)), subject(job)],
    badge(job.state, TONES[job.state]),
    detail(job),
    h("time.whole.hint", { datetime: job.created_at, title: when(job.created_at) }, job.age),
    canWrite() && action(job),
  ];
  return [pageHead("Jobs", null, choice("State", "state", FILTERS, list.restart)), list];
}

function subject({ file, song, user }) {
  const names = [
    file,
    song && h("a", { href: songLink(song) }, song),
    user && h("a", { href: listenerLink(user) }, user),
  ];
  return h("p.hint", joined(names));
}

function detail(job) {
  if (!isOpen(job)) return outcome(job);
  // An open job's error is what it is waiting out.
  return job.error ? h("p.fault", plain(job.error)) : job.state === "running" && jobProgress(job);
}
