// Artists and albums, as rows of covers.

import { h } from "../lib/dom.js";
import { count, dotted } from "../lib/format.js";
import { link } from "../lib/links.js";
import { art } from "./covers.js";

function shelf(kind, items, describe) {
  const entry = (item) =>
    h(
      "li",
      { "data-key": item.id },
      h(
        "a",
        { href: link(kind, item.id) },
        h("span.sleeve", art(kind, item.id)),
        h("div.naming", h("span.title", item.name), h("span.artist", describe(item))),
      ),
    );
  return h(`ul.shelf.of-${kind}`, items.map(entry));
}

export const artistShelf = (artists) => shelf("artists", artists, ({ songs }) => count(songs, "song"));

export const albumShelf = (albums) =>
  shelf("albums", albums, ({ artist, released }) => dotted(artist, released?.slice(0, 4)));
