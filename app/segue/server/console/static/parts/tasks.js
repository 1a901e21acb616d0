// Work that the visitor has started: its upload, its progress and how it ended.

import { path, remove, watch, withQuery } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { count, dotted, number, plain, words } from "../lib/format.js";
import { listenerLink } from "../lib/links.js";
import { button } from "./controls.js";
import { hint } from "./panels.js";

export const progress = (done, total) =>
  h("progress", { "aria-label": "Progress", ...(total ? { value: done, max: total } : {}) });

export const jobProgress = ({ done, total }) => [
  progress(done, total),
  total > 1 && h("span.hint", `${number(done)} of ${number(total)}`),
];

/** How a job has ended. */
export function outcome(job) {
  if (job.state === "succeeded") return results(job);
  const fault = job.error ? h("p.fault", plain(job.error)) : hint("Cancelled.");
  if (!job.kind.startsWith("import-")) return fault;
  const kept = `The first ${number(job.done)} of its ${count(job.total ?? job.done, "row")} stay imported.`;
  return [
    fault,
    hint(job.done ? `${kept} Importing the file again adds the rest.` : "Nothing was imported."),
  ];
}

/** What a job's result says, with the rows that it rejected. */
function results({ id, kind, user, result }) {
  const { errors = [], notes = [], audio_named: audioNamed, unmatched, ...facts } = result ?? {};
  const unknown = kind === "import-plays" && facts.songs_created;
  // These are said in other ways.
  for (const name of ["song", "model", unknown && "songs_created"]) delete facts[name];
  const fact = ([name, value]) =>
    value &&
    typeof value !== "object" &&
    `${words(name.replace(/_s$/, " (s)"))}: ${typeof value === "number" ? number(value) : value}`;
  const fault = ({ file, path, line, detail }) =>
    h("li", dotted(file, path, line && `Line ${line}`, plain(detail)));
  const matchThem =
    user && h("a", { href: withQuery(listenerLink(user, "history"), { show: "unmatched" }) }, "Match them");
  return [
    hint(dotted(...Object.entries(facts).map(fact)) || "Nothing to change."),
    notes.map((note) => hint(plain(note))),
    unknown > 0 &&
      hint(
        `It made ${count(unknown, "song")} for ids that Segue did not know. `,
        "Files or rows of those names will fill them in.",
      ),
    unmatched > 0 && hint(`No song fits ${count(unmatched, "listen")} yet. `, matchThem),
    audioNamed > 0 && hint("The files in its audio column join their songs when they are dropped here."),
    errors.length > 0 &&
      h("details.fault", { id: `errors-${id}` }, h("summary", "What went wrong"), h("ul", errors.map(fault))),
  ];
}

/**
 * A list whose `run(title, work)` adds a line. `work(show, tools)` reports as it goes, and gives
 * the last words.
 */
export function taskList() {
  const list = h("ul.tasks");
  list.run = async (title, work) => {
    const [state, tools] = [h("div", progress()), h("div.row")];
    list.prepend(h("li", h("div.section-head", h("strong", title), tools), state));
    try {
      fill(state, h("div", { role: "status" }, await work((...content) => fill(state, content), tools)));
    } catch (error) {
      fill(state, h("p.fault", { role: "alert" }, error.message));
    }
    tools.remove();
  };
  /** For work that is one job: `start(onUpload)` gives the job. */
  list.follow = (title, start) =>
    list.run(title, async (show, tools) => {
      const job = await start((share) => show(progress(share, 1), h("span.hint", "Uploading")));
      tools.append(button("Cancel", () => remove(path`jobs/${job.id}`), { "aria-label": `Cancel ${title}` }));
      return outcome(await watch(job, (job) => show(jobProgress(job))));
    });
  return list;
}
