// Artwork made from a name: rings in the colour of the song's genre.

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

export const hueOf = (name) => HUES.get(name) ?? hash(name) % 360;

export function cover({ id, genre }) {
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

export function sleeveWall() {
  const genres = [...HUES.keys()];
  const sleeve = (_, index) => cover({ id: `sleeve ${index}`, genre: genres[(index * 3) % genres.length] });
  return h("div.wall", Array.from({ length: 24 }, sleeve));
}
