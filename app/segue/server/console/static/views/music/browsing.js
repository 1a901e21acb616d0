// Searching the songs, the artists and the albums.

import { get } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { clock, dotted, words } from "../../lib/format.js";
import { link } from "../../lib/links.js";
import { choose, chosen } from "../../lib/place.js";
import { canEditCatalogue } from "../../lib/session.js";
import { searchBox } from "../../parts/controls.js";
import { empty, linkButton, pageHead, tabs } from "../../parts/panels.js";
import { albumShelf, artistShelf } from "../../parts/shelves.js";
import { pagedSlot } from "../../parts/slot.js";
import { songFlags, songList } from "../../parts/songs.js";

const PAGES = ["songs", "artists", "albums", "paths"];

export const musicHead = (page, ...actions) => [
  pageHead("Music", null, actions),
  tabs(
    "Music",
    PAGES.map((name) => [link(name), words(name)]),
    link(page),
  ),
];

export const songNote = (song) =>
  h(
    "span.reason",
    dotted(song.album, song.released?.slice(0, 4), song.duration_s && clock(song.duration_s), ...song.tags),
  );

export const songsView = () =>
  searchPage("song", 50, "Artist, title, album or id", (items) =>
    songList(items, { note: songNote, actions: songFlags }),
  );
export const artistsView = () => searchPage("artist", 48, "Name", artistShelf);
export const albumsView = () => searchPage("album", 48, "Name or artist", albumShelf);

function searchPage(noun, n, placeholder, draw) {
  const loadPage = async (cursor) => ({
    q: chosen("q"),
    ...(await get(`${noun}s`, { q: chosen("q"), n, cursor })),
  });
  const nothing = (q) =>
    q
      ? empty(`No ${noun} matches “${q}”`, `Each word has to be in its ${placeholder.toLowerCase()}.`)
      : empty(
          `No ${noun}s yet`,
          "They come from files, a table or a music server.",
          canEditCatalogue() && linkButton("Add music", "#/add"),
        );
  const results = pagedSlot(loadPage, ({ items, q }) => (items.length ? draw(items) : nothing(q)));
  const search = (q) => {
    choose({ q });
    results.restart();
  };
  return [musicHead(`${noun}s`, searchBox(`Search ${noun}s`, chosen("q"), search, placeholder)), results];
}
