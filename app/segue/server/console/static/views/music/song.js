import { get, patch, path, post, upload, withQuery } from "../../lib/api.js";
import { h, joined } from "../../lib/dom.js";
import { clock, dotted, plain, titleOf } from "../../lib/format.js";
import { link } from "../../lib/links.js";
import { notes } from "../../lib/place.js";
import { canEditCatalogue, me } from "../../lib/session.js";
import { genreBars } from "../../parts/charts.js";
import { button, choice, chosenOf, dropZone } from "../../parts/controls.js";
import { confirmed, pickedSong } from "../../parts/dialogs.js";
import { badge, card, empty, hint, linkButton, notice, portrait, sectionHead } from "../../parts/panels.js";
import { dropFromPlayer, play, playableCover } from "../../parts/player.js";
import { refreshPage, slot } from "../../parts/slot.js";
import { songFlags, songList } from "../../parts/songs.js";
import { taskList } from "../../parts/tasks.js";
import { traits } from "../../parts/traits.js";
import { songNote } from "./browsing.js";

const LIKENESSES = [
  ["both", "Both"],
  ["sound", "Sound"],
  ["listeners", "Listeners"],
  ["radio", "Radio"],
];

export function songView(id) {
  const url = path`songs/${id}`;
  const tasks = taskList();
  const addAudio = ([file]) =>
    tasks.follow(file.name, (onUpload) => upload("PUT", `${url}/audio`, file, onUpload)).then(refreshPage);
  return slot(
    () => get(url),
    (song) => {
      const sound = card(
        "How it sounds",
        song.genres
          ? genreBars(song.genres)
          : hint("Segue has heard no genre in it, so it goes by plays and artist."),
        traits(song),
        song.analysis_error && h("p.fault", plain(song.analysis_error)),
        canEditCatalogue() && !song.has_audio && dropZone("Add its audio", "A clip is enough", addAudio),
        tasks,
      );
      const body = h("div.with-aside", similar(url), h("div.stack", sound, copies(song, url)));
      return h("div.sections", heading(song, url), body);
    },
  );
}

function heading(song, url) {
  const toggle = async () => {
    await patch(url, { hidden: !song.hidden });
    if (!song.hidden) dropFromPlayer(({ id }) => id === song.id);
    await refreshPage();
  };
  const names = [
    ...song.artists.map((name, index) => h("a", { href: link("artists", song.artist_ids[index]) }, name)),
    song.album_id ? h("a", { href: link("albums", song.album_id) }, song.album) : song.album,
    dotted(song.released?.slice(0, 4), song.duration_s && clock(song.duration_s)),
  ];
  const labels = [...song.genre_tags, ...song.tags].map((label) => badge(label));
  return portrait(
    playableCover(song),
    titleOf(song),
    [h("p.lede", joined(names)), h("p.row", h("span.hint.mono", song.id), labels, songFlags(song))],
    linkButton("Path from here", withQuery(link("paths"), { from: song.id })),
    canEditCatalogue() && button(song.hidden ? "Recommend it again" : "Hide from lists", toggle),
  );
}

function similar(url) {
  // With one seed, the radio that Back returns to is the one that is playing.
  const seed = (notes().seed ??= Math.floor(Math.random() * 2 ** 31));
  const load = () => {
    const by = chosenOf("by", LIKENESSES);
    return by === "radio" ? get(`${url}/radio`, { seed }) : get(`${url}/similar`, { by, user: me.user });
  };
  let songs = [];
  const list = slot(load, ({ items, fallback }) => {
    songs = items;
    if (!items.length) return empty("No similar songs", "They appear as the catalogue grows.");
    const why = "Segue knows too little about this song in that way, so these are popular songs.";
    return [fallback && notice(why), songList(items)];
  });
  async function show(by) {
    await list.refresh();
    const isShowing = list.querySelector(".songs") && by === chosenOf("by", LIKENESSES);
    if (by === "radio" && isShowing && me.audio) play(songs);
  }
  return h("section.stack", sectionHead("Similar songs", choice("Similar by", "by", LIKENESSES, show)), list);
}

function copies(song, url) {
  const merge = async () => {
    const advice = "Both stay. They share their plays, and are never in one list.";
    const search = { words: song.title ?? "", except: song.id, advice };
    const into = await pickedSong(`Which song is ${titleOf(song)} a copy of?`, search);
    if (into) await post(`${url}/merge`, { into: into.id }).then(refreshPage);
  };
  const split = async () => {
    const consequence =
      "It becomes a recording of its own, whatever its names, and no longer shares its plays.";
    if (await confirmed(`Split ${titleOf(song)} from its copies?`, consequence, "Split"))
      await post(`${url}/split`).then(refreshPage);
  };
  const draw = (others) =>
    (others.length > 0 || canEditCatalogue()) &&
    card(
      "Copies",
      others.length ? songList(others, { note: songNote }) : hint("No other song is this recording."),
      canEditCatalogue() &&
        h("div.row", button("Merge…", merge), others.length > 0 && button("Split", split)),
    );
  const load = async () =>
    (await get("songs", { recording: song.recording })).items.filter(({ id }) => id !== song.id);
  return slot(load, draw);
}
