// Work that the visitor has started: its upload, its progress and how it ended.

import { watch } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { dotted, number, words } from "../lib/format.js";

export const progress = (done, total) =>
  h("progress", { "aria-label": "Progress", ...(total ? { value: done, max: total } : {}) });

export const jobProgress = ({ done, total }) => [
  progress(done, total),
  total > 1 && h("span.hint", `${number(done)} of ${number(total)}`),
];

/** What a job's result says, with the rows that it rejected. */
export function outcome({ id, result }) {
  const { errors = [], notes = [], audio_named: audioNamed, ...facts } = result ?? {};
  const fact = ([name, value]) =>
    value &&
    typeof value !== "object" &&
    `${words(name.replace(/_s$/, " (s)"))}: ${typeof value === "number" ? number(value) : value}`;
  const fault = ({ file, path, line, detail }) => h("li", dotted(file, path, line && `Line ${line}`, detail));
  return [
    h("p.hint", dotted(...Object.entries(facts).map(fact)) || "Nothing to change."),
    notes.map((note) => h("p.hint", note)),
    audioNamed > 0 &&
      h("p.hint", "To upload the files in its audio column too, use ", h("code", "segue import songs"), "."),
    errors.length > 0 &&
      h("details.fault", { id: `errors-${id}` }, h("summary", "What went wrong"), h("ul", errors.map(fault))),
  ];
}

/** A list whose `run(title, work)` adds a line. `work(show)` reports as it goes, and gives the last words. */
export function taskList() {
  const list = h("ul.tasks");
  list.run = async (title, work) => {
    const state = h("div", progress());
    list.prepend(h("li", h("strong", title), state));
    try {
      fill(state, h("div", { role: "status" }, await work((...content) => fill(state, content))));
    } catch (error) {
      fill(state, h("p.fault", { role: "alert" }, error.message));
    }
  };
  /** For work that is one job: `start(onUpload)` gives the job. */
  list.follow = (title, start) =>
    list.run(title, async (show) => {
      const job = await start((share) => show(progress(share, 1), h("span.hint", "Uploading")));
      return outcome(await watch(job, (job) => show(jobProgress(job))));
    });
  return list;
}
