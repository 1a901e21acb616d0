import { get, isOpen, path, post, remove } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { ago, words } from "../lib/format.js";
import { canWrite } from "../lib/session.js";
import { button, choice } from "../parts/controls.js";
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
  let state = "";
  const loadPage = async (cursor) => {
    const page = { state, ...(await get("jobs", { n: 50, state, cursor })) };
    // With its age in the data, a row is redrawn as it ages.
    return { ...page, items: page.items.map((job) => ({ ...job, age: ago(job.created_at) })) };
  };
  const draw = ({ items, state }) =>
    items.length
      ? table(["Job", "State", "Detail", "Queued", ""], items.map(row))
      : empty(`No ${state} jobs`, "Imports, analyses, syncs and rebuilds show here as they run.");
  const list = pagedSlot(loadPage, draw, { every: LIVE_MS });

  function filter(chosen) {
    state = chosen;
    list.restart();
  }

  function action(job) {
    const url = path`jobs/${job.id}`;
    const act = (verb, call) =>
      button(verb, () => call().then(list.refresh), { "aria-label": `${verb} job ${job.id}` });
    if (isOpen(job)) return act("Cancel", () => remove(url));
    return job.can_retry && act("Retry", () => post(`${url}/retry`));
  }

  const row = (job) => [
    h("span.whole", h("strong", words(job.kind)), " ", h("span.hint", `#${job.id}`)),
    badge(job.state, TONES[job.state]),
    detail(job),
    h(
      "time.whole.hint",
      { datetime: job.created_at, title: new Date(job.created_at).toLocaleString() },
      job.age,
    ),
    canWrite() && action(job),
  ];
  return [pageHead("Jobs", null, choice("State", FILTERS, filter)), list];
}

function detail(job) {
  if (job.error) return h("p.fault", job.error);
  if (job.state === "running") return jobProgress(job);
  return job.result && outcome(job);
}
