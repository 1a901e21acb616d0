// Artwork: the real picture where there is one, over rings made from a name in the colour of the genre.

import { h, svg } from "../lib/dom.js";
import { hash } from "../lib/format.js";

const HUES = new Map(
  Object.entries({
    blues: 255,
    classical: 85,
    country: 55,
    disco: 322,
    hiphop: 178,
    jazz: 215,
    metal: 288,
    pop: 358,
    reggae: 140,
    rock: 25,
  }),
);
const RINGS = 5;

export const GENRES = [...HUES.keys()];

export const hueOf = (name) => HUES.get(name) ?? hash(name) % 360;

export function cover({ id: songId, title, genre }) {
  const id = songId ?? title ?? "";
  const seed = hash(`${id} ${hash(id)}`);
  const [x, y, spread, drift] = [0, 8, 16, 24].map((shift) => ((seed >>> shift) & 255) / 255);
  const ring = (_, step) =>
    svg("circle", {
      cx: 14 + 72 * x,
      cy: 14 + 72 * y,
      r: step ? (RINGS - step) * (14 + 6 * spread) : 150,
      "--step": step,
    });
  const hue = hueOf(genre ?? id) + 24 * (spread - 0.5);
  // Lighter rings lean towards yellow and darker ones away from it, as a dark yellow is mud.
  const lean = hue > 110 && hue < 275 ? -1 : 1;
  const colours = { "--hue": hue, "--drift": lean * (10 + 16 * drift) };
  return svg(
    "svg.cover",
    { viewBox: "0 0 100 100", "aria-hidden": "true", ...colours },
    Array.from({ length: RINGS }, ring),
  );
}

/** `kind` is "songs", "albums" or "artists". */
export function art(kind, id, drawn = { id }) {
  const src = `${kind}/${encodeURIComponent(id)}/cover`;
  const picture = h("img", { loading: "lazy", alt: "", onerror: () => picture.remove(), src });
  return h("span.art", cover(drawn), picture);
}

/** The songs of an album share one address, and so one download. */
export function songArt(song) {
  if (song.url || !song.has_audio) return h("span.art", cover(song));
  return song.album_id ? art("albums", song.album_id, song) : art("songs", song.id, song);
}

export function sleeveWall() {
  const sleeve = (_, index) => cover({ id: `sleeve ${index}`, genre: GENRES[(index * 3) % GENRES.length] });
  return h("div.wall", Array.from({ length: 24 }, sleeve));
}
