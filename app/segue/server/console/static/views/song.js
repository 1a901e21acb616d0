import { get, patch, path, upload } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { clock, dotted, titleOf } from "../lib/format.js";
import { canEditCatalogue, me } from "../lib/session.js";
import { genreBars } from "../parts/charts.js";
import { button, choice, dropZone } from "../parts/controls.js";
import { badge, card, empty, hint, notice, sectionHead } from "../parts/panels.js";
import { playableCover } from "../parts/player.js";
import { slot } from "../parts/slot.js";
import { songFlags, songList } from "../parts/songs.js";
import { taskList } from "../parts/tasks.js";

const LIKENESSES = [
  ["both", "Both"],
  ["sound", "Sound"],
  ["listeners", "Listeners"],
  ["radio", "Radio"],
];

export function songView(id) {
  const url = path`songs/${id}`;
  const tasks = taskList();
  const addAudio = async ([file]) => {
    await tasks.follow(file.name, (onUpload) => upload("PUT", `${url}/audio`, file, onUpload));
    await page.refresh();
  };
  const page = slot(
    () => get(url),
    (song) => {
      const toggle = () => patch(url, { hidden: !song.hidden }).then(page.refresh);
      const genres = card(
        "How it sounds",
        song.genres
          ? genreBars(song.genres)
          : hint("Segue has not heard this song, so it goes by plays and artist."),
        song.analysis_error && h("p.fault", song.analysis_error),
        canEditCatalogue() && !song.has_audio && dropZone("Add its audio", "A clip is enough", addAudio),
        tasks,
      );
      const hide =
        canEditCatalogue() && button(song.hidden ? "Recommend it again" : "Hide from lists", toggle);
      return h("div.sections", heading(song, hide), h("div.with-aside", similar(url), genres));
    },
  );
  return page;
}

const heading = (song, action) =>
  h(
    "header.portrait",
    playableCover({ ...song, has_audio: song.has_audio && !song.hidden }),
    h(
      "div.page-head",
      h(
        "div",
        h("h1", titleOf(song)),
        h(
          "p.lede",
          dotted(
            song.artist,
            song.album,
            song.released?.slice(0, 4),
            song.duration_s && clock(song.duration_s),
          ),
        ),
        h(
          "p.row",
          h("span.hint.mono", song.id),
          song.tags.map((tag) => badge(tag)),
          songFlags(song),
        ),
      ),
      action,
    ),
  );

function similar(url) {
  let by = "both";
  const list = slot(
    () => (by === "radio" ? get(`${url}/radio`, { user: me.user }) : get(`${url}/similar`, { by })),
    ({ items, fallback }) =>
      items.length
        ? [
            fallback &&
              notice("Segue knows too little about this song in that way, so these are popular songs."),
            songList(items),
          ]
        : empty("No similar songs", "They appear as the catalogue grows."),
  );
  const choose = (chosen) => {
    by = chosen;
    list.refresh();
  };
  return h("section.stack", sectionHead("Similar songs", choice("Similar by", LIKENESSES, choose)), list);
}
