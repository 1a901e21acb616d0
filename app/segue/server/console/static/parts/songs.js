// Songs in lists, wherever they come from.

import { h } from "../lib/dom.js";
import { titleOf } from "../lib/format.js";
import { songLink } from "../lib/links.js";
import { hueOf } from "./covers.js";
import { badge } from "./panels.js";
import { playableCover } from "./player.js";

const REASONS = {
  listened_together: "Often played with",
  sounds_like: "Sounds like",
  same_artist: "Same artist as",
  taste_profile: "Fits the taste profile",
  popular: "A popular or varied pick",
};

export const genreTag = (genre) => genre && h("span.genre", { "--hue": hueOf(genre) }, genre);

const naming = (song) =>
  h(
    "div.naming",
    h("a.title", { href: songLink(song.id) }, titleOf(song)),
    h("span.artist", song.artist || "Unknown artist"),
  );

export function reason({ reason }) {
  if (!reason) return null;
  const source = reason.song && h("a", { href: songLink(reason.song) }, reason.title || reason.song);
  return h("span.reason", REASONS[reason.kind], source && [" ", source]);
}

/** `note(song)` and `actions(song)` fill the middle and the end of each row. */
export const songList = (songs, { note = reason, actions } = {}) =>
  h(
    "ol.songs",
    songs.map((song) =>
      h(
        "li",
        playableCover(song, songs),
        naming(song),
        h("div.note", genreTag(song.genre), note(song)),
        h("div.actions", actions?.(song)),
      ),
    ),
  );

export const songShelf = (songs) =>
  h(
    "ol.shelf",
    songs.map((song) => h("li", playableCover(song, songs), naming(song))),
  );

/** What keeps a song of the catalogue from its full part in recommendations. */
export const songFlags = ({ hidden, missing, analysis }) => [
  hidden && badge("hidden"),
  missing && badge("file missing", "bad"),
  analysis === "pending" && badge("analysing", "busy"),
  analysis === "failed" && badge("analysis failed", "bad"),
];
