// The ways to bring in music and plays, shared by the first run and the Add view.

import { get, post, upload, withQuery } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { listenerLink } from "../lib/links.js";
import { isAdmin } from "../lib/session.js";
import { uploadSongs } from "./audio-uploads.js";
import { button, dropZone, field, input, select } from "./controls.js";
import { askedForListener } from "./dialogs.js";
import { badge, hint } from "./panels.js";
import { slot } from "./slot.js";
import { taskList } from "./tasks.js";

const DATE_ORDERS = [
  ["", "Detect"],
  ["dmy", "Day first"],
  ["mdy", "Month first"],
];

const ENCODINGS = [
  ["", "Detect"],
  ["utf-8", "UTF-8"],
  ["utf-16", "UTF-16"],
  ["cp1252", "Western European"],
  ["cp1250", "Central European"],
  ["cp1257", "Baltic"],
  ["cp1251", "Cyrillic"],
  ["cp1253", "Greek"],
  ["cp1254", "Turkish"],
  ["cp1255", "Hebrew"],
  ["cp1256", "Arabic"],
  ["cp932", "Japanese"],
  ["cp949", "Korean"],
  ["gb18030", "Chinese, simplified"],
  ["cp950", "Chinese, traditional"],
  ["mac_roman", "Old Macintosh"],
];
export const MANY = { many: true };
export const HISTORY_SOURCES = "From Last.fm, Spotify, Apple Music, ListenBrainz and others";

export function addMusic() {
  const tasks = taskList();
  const addAudio = (files) =>
    tasks.run(count(files.length, "file"), (show, tools) => uploadSongs(files, show, tools));
  const options = importOptions();
  const addTables = (files) => importFiles(tasks, "songs", files, options.values());
  return [
    dropZone("Audio files", "MP3, FLAC, Ogg, M4A, WAV and more", addAudio, MANY),
    dropZone("A table of songs", "CSV, Excel or Parquet, with an id column", addTables, MANY),
    isAdmin() && folders(tasks),
    options,
    tasks,
  ];
}

export function addPlays() {
  const tasks = taskList();
  const options = importOptions(field("Source of the counts", input("source", { required: false })));
  const addTables = (files) => importFiles(tasks, "plays", files, options.values());
  const addHistory = async (files) => {
    const user = await askedForListener("Whose history is this?", "Import");
    const { dates, encoding } = options.values();
    if (user) importFiles(tasks, "history", files, { user, dates, encoding });
  };
  const connect = async () => {
    const user = await askedForListener("Whose player is it?", "Continue");
    if (user) location.assign(listenerLink(user, "connections"));
  };
  return [
    dropZone("A table of plays", "Listener, song, and a count or a time", addTables, MANY),
    dropZone("One listener's history", HISTORY_SOURCES, addHistory, MANY),
    h("div.section-head", hint("Navidrome, Jellyfin or a scrobbler"), button("Connect a player", connect)),
    options,
    tasks,
  ];
}

/** Each file is sent once the last has arrived, so that the service takes them in order. */
export function importFiles(tasks, what, files, query) {
  let sending = Promise.resolve();
  const send = (file) => (onUpload) => {
    const job = sending.then(() => upload("POST", withQuery(`imports/${what}`, query), file, onUpload));
    sending = job.catch(() => {});
    return job;
  };
  return Promise.all(files.map((file) => tasks.follow(file.path, send(file))));
}

/** For a file that leaves its dates or encoding open to doubt. `values()` gives the query. */
export function importOptions(...extraFields) {
  const fields = h(
    "form.form",
    { onsubmit: (event) => event.preventDefault() },
    field("Dates", select(DATE_ORDERS, { name: "dates" })),
    field("Encoding", select(ENCODINGS, { name: "encoding" })),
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
  const advice = () =>
    hint("To leave a library where it is, run ", h("code", "segue scan DIR"), " on the server.");
  return slot(
    () => get("folders"),
    ({ items }) => [items.map(folder), advice()],
  );
}
