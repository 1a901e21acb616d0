// Songs in lists, wherever they come from.

import { h } from "../lib/dom.js";
import { titleOf } from "../lib/format.js";
import { songLink } from "../lib/links.js";
import { hueOf } from "./covers.js";
import { badge } from "./panels.js";
import { followList, playableCover } from "./player.js";

// What is said before the song, album, tag or year that a reason names, and what is said where it names none.
const REASONS = {
  listened_together: ["Often played with", "Played by listeners like this one"],
  sounds_like: ["Sounds like", "A similar sound"],
  same_artist: ["Same artist as", "By a familiar artist"],
  same_album: ["Same album as", "From a familiar album"],
  same_tag: ["Tagged like", "Shares a tag with their songs"],
  same_era: ["From the time of", "From a familiar time"],
  follows: ["Often follows", "Often comes next"],
  played_before: [null, "Played before"],
  trending: [null, "Trending"],
  newest: [null, "One of the newest"],
  taste_profile: [null, "Fits the taste profile"],
  popular: [null, "A popular or varied pick"],
  boosted: ["Featured as", "Featured"],
};

export const genreTag = (genre) => genre && h("span.genre", { "--hue": hueOf(genre) }, genre);

const naming = (song) =>
  h(
    "div.naming",
    song.id ? h("a.title", { href: songLink(song.id) }, titleOf(song)) : h("span.title", song.title),
    h("span.artist", song.artist || "Unknown artist"),
  );

export function reason({ reason }) {
  const [before, alone] = REASONS[reason?.kind] ?? [];
  const song = reason?.song && h("a", { href: songLink(reason.song) }, reason.title || reason.song);
  const source = before && (song || reason.tag || reason.year);
  return (source || alone) && h("span.reason", source ? [before, " ", source] : alone);
}

/**
 * `note(song)` and `actions(song)` fill the middle and the end of each row.
 * `source` names a list that may change while it plays. A song without an `id` is one that the catalogue lacks.
 */
export function songList(songs, { note = reason, actions, source } = {}) {
  followList(songs, source);
  const row = (song) =>
    h(
      "li",
      { "data-key": song.key ?? song.id },
      playableCover(song, songs, source),
      naming(song),
      h("div.note", genreTag(song.genre), note(song)),
      h("div.actions", actions?.(song)),
    );
  return h("ol.songs", songs.map(row));
}

export const songShelf = (songs) =>
  h(
    "ol.shelf",
    songs.map((song) => h("li", playableCover(song, songs), naming(song))),
  );

/** What keeps a song of the catalogue from its full part in recommendations. */
export const songFlags = ({ hidden, withdrawn, missing, analysis, kind }) => [
  hidden && badge("hidden"),
  withdrawn && badge("withdrawn"),
  missing && badge("file missing", "bad"),
  kind && kind !== "music" && badge(kind),
  analysis === "pending" && badge("analysing", "busy"),
  analysis === "failed" && badge("analysis failed", "bad"),
];
