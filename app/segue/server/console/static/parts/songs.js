// Songs in lists, wherever they come from.

import { h } from "../lib/dom.js";
import { titleOf } from "../lib/format.js";
import { songLink } from "../lib/links.js";
import { hueOf } from "./covers.js";
import { badge } from "./panels.js";
import { followList, playableCover } from "./player.js";

// For each kind of reason: what is said before the song, album, tag or year that led here, and without one.
const REASONS = {
  listened_together: { song: "Often played with", alone: "Played by similar listeners" },
  sounds_like: { song: "Sounds like", alone: "A similar sound" },
  follows: { song: "Often follows", alone: "Often comes next" },
  same_artist: { song: "Same artist as", alone: "By a familiar artist" },
  same_album: { song: "Same album as", album: "Also on", alone: "From a familiar album" },
  same_tag: { tag: "Also tagged", alone: "Has a familiar tag" },
  same_era: { year: "From around", alone: "From a familiar time" },
  boosted: { tag: "Featured as", alone: "Featured" },
  played_before: { alone: "Played before" },
  trending: { alone: "Trending" },
  newest: { alone: "One of the newest" },
  taste_profile: { alone: "Fits the taste profile" },
  popular: { alone: "A popular or varied pick" },
};

const genreTag = (genre) => genre && h("span.genre", { "--hue": hueOf(genre) }, genre);

const naming = (song) =>
  h(
    "div.naming",
    song.id ? h("a.title", { href: songLink(song.id) }, titleOf(song)) : h("span.title", song.title),
    h("span.artist", song.artist || "Unknown artist"),
  );

function reason({ reason }) {
  const { alone, ...before } = REASONS[reason?.kind] ?? {};
  const named = Object.keys(before).find((name) => reason[name]);
  if (!named) return alone && h("span.reason", alone);
  const song = named === "song" && h("a", { href: songLink(reason.song) }, reason.title || reason.song);
  return h("span.reason", before[named], " ", song || reason[named]);
}

/**
 * `note(song)` and `actions(song)` fill the middle and the end of each row.
 * `source` names a list that may change while it plays. A song without an `id` is one that the
 * catalogue lacks.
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
