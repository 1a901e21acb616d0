// The ways to bring in music and plays, shared by the first run and the Add view.

import { get, post, upload, withQuery } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { listenerLink } from "../lib/links.js";
import { isAdmin } from "../lib/session.js";
import { uploadSongs } from "./audio-uploads.js";
import { button, dropZone, field, input, select } from "./controls.js";
import { askedFor } from "./messages.js";
import { badge, hint } from "./panels.js";
import { slot } from "./slot.js";
import { taskList } from "./tasks.js";

const DATE_ORDERS = [
  ["", "Detect"],
  ["dmy", "Day first"],
  ["mdy", "Month first"],
];

export function addMusic() {
  const tasks = taskList();
  const addAudio = (files) =>
    tasks.run(count(files.length, "audio file"), (show) => uploadSongs(files, show));
  const options = importOptions();
  const addTable = ([file]) => importFile(tasks, "songs", file, options.values());
  return [
    dropZone("Audio files", "MP3, FLAC, Ogg, M4A, WAV and more", addAudio, { multiple: true }),
    dropZone("A table of songs", "CSV, Excel or Parquet, with an id column", addTable),
    isAdmin() && folders(tasks),
    options,
    tasks,
  ];
}

export function addPlays() {
  const tasks = taskList();
  const options = importOptions(field("Source of the counts", input("source", { required: false })));
  const addTable = ([file]) => importFile(tasks, "plays", file, options.values());
  const addHistory = async ([file]) => {
    const user = await askedFor("Whose history is this?", "Listener", "Import");
    const { dates, encoding } = options.values();
    if (user) importFile(tasks, "history", file, { user, dates, encoding });
  };
  const connect = async () => {
    const user = await askedFor("Whose player is it?", "Listener", "Continue");
    if (user) location.assign(listenerLink(user, "connections"));
  };
  return [
    dropZone("A table of plays", "Listener, song, and a count or a time", addTable),
    dropZone("One listener's history", "An export from Last.fm, Spotify or ListenBrainz", addHistory),
    h("div.section-head", hint("Navidrome, Subsonic or a scrobbler"), button("Connect a player", connect)),
    options,
    tasks,
  ];
}

export const importFile = (tasks, what, file, query) =>
  tasks.follow(file.name, (onUpload) => upload("POST", withQuery(`imports/${what}`, query), file, onUpload));

/** For a file that leaves its dates or encoding open to doubt. `values()` gives the query. */
export function importOptions(...extraFields) {
  const fields = h(
    "form.form",
    { onsubmit: (event) => event.preventDefault() },
    field("Dates", select(DATE_ORDERS, { name: "dates" })),
    field("Encoding", input("encoding", { required: false, placeholder: "Detect" })),
    extraFields,
  );
  const element = h("details.options", h("summary.hint", "Import options"), fields);
  return Object.assign(element, { values: () => Object.fromEntries(new FormData(fields)) });
}

function folders(tasks) {
  const folder = ({ path, available }) =>
    h(
      "div.section-head",
      h("span.mono", path),
      available
        ? button("Scan", () => tasks.follow(path, () => post("scans", { path })), {
            "aria-label": `Scan ${path}`,
          })
        : badge("not there now", "bad"),
    );
  const advice = () => hint("For a whole folder, run ", h("code", "segue scan DIR"), " on the server.");
  return slot(
    () => get("folders"),
    ({ items }) => [items.map(folder), advice()],
  );
}
