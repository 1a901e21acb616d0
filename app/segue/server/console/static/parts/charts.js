import { h, svg } from "../lib/dom.js";
import { percent } from "../lib/format.js";
import { hueOf } from "./covers.js";

const MOST_GENRES = 12;
const [HUB, RIM] = [20, 100];
// From silence to the loudest band.
const HEAT = [
  [16, 18, 30],
  [24, 62, 82],
  [47, 143, 139],
  [244, 201, 107],
  [255, 246, 228],
];

/** Each row is `{ label, share, text, hue }`, where `share` is the bar's length from 0 to 1. */
export const bars = (rows) =>
  h(
    "dl.bars",
    rows.map(({ label, share, text, hue }) =>
      h(
        "div",
        { "--share": share, "--hue": hue, "data-plain": hue === undefined },
        h("dt", label),
        h("dd", text),
      ),
    ),
  );

/**
 * Each row is `{ label, value, range, text, strong }`: a dot on a line from zero, within its `[low,
 * high]`.
 */
export function rangeChart(rows) {
  const most = Math.max(...rows.flatMap(({ value, range }) => [value, ...(range ?? [])])) || 1;
  function row({ label, value, range, text, strong }) {
    const [at, low, high] = [value, ...(range ?? [value, value])].map((number) => number / most);
    const track = h("span.track", { "--at": at, "--low": low, "--high": high });
    return h("div", { "data-strong": strong }, h("dt", label), h("dd", track, h("span", text)));
  }
  return h("dl.ranges", rows.map(row));
}

/** The largest weights as [genre, share of the whole], largest first. */
function leading(weights, most = MOST_GENRES) {
  const total = Object.values(weights).reduce((sum, weight) => sum + weight, 0) || 1;
  const shares = Object.entries(weights).map(([genre, weight]) => [genre, weight / total]);
  return shares.sort((a, b) => b[1] - a[1]).slice(0, most);
}

export const genreBars = (weights, most) =>
  bars(
    leading(weights, most).map(([label, share]) => ({
      label,
      share,
      text: percent(share),
      hue: hueOf(label),
    })),
  );

/** A taste profile as a record: a wedge for each genre, whose area is the genre's share. */
export function tasteDisc(weights) {
  const shares = leading(weights);
  const largest = shares[0][1] || 1;
  const description = shares.map(([genre, share]) => `${genre} ${percent(share)}`).join(", ");
  // By name, so that a genre has the same place on every listener's disc.
  shares.sort(([a], [b]) => a.localeCompare(b));

  function wedge([genre, share], index) {
    const turn = (part) => ((index + part - 0.5) / shares.length) * 2 * Math.PI;
    const point = (radius, part) => [radius * Math.sin(turn(part)), -radius * Math.cos(turn(part))];
    const radius = Math.sqrt(HUB ** 2 + ((RIM - 6) ** 2 - HUB ** 2) * (share / largest));
    // Two arcs, since one cannot draw the full circle of a lone genre.
    const sector = (r) =>
      `M0 0L${point(r, 0)}${[0.5, 1].map((part) => `A${r} ${r} 0 0 1 ${point(r, part)}`).join("")}z`;
    const [x, y] = point(RIM + 11, 0.5);
    const anchor = Math.abs(x) < 5 ? "middle" : x > 0 ? "start" : "end";
    return svg(
      "g",
      { "--hue": hueOf(genre), "data-strong": share > largest / 3 },
      svg("title", `${genre} ${percent(share)}`),
      svg("path.room", { d: sector(RIM - 6) }),
      svg("path", { d: sector(radius) }),
      svg("text", { x, y, "text-anchor": anchor }, genre),
    );
  }

  return svg(
    "svg.disc",
    { viewBox: "-158 -122 316 244", role: "img", "aria-label": `Taste profile: ${description}` },
    svg("circle.vinyl", { r: RIM }),
    shares.map(wedge),
    [32, 44, 56, 68, 80, 92].map((r) => svg("circle.groove", { r })),
    svg("circle.hub", { r: HUB - 2 }),
    svg("circle.vinyl", { r: 2.5 }),
  );
}

/** `bands` holds a row of levels, 0 to 255, for each frequency band, lowest first. */
export function spectrogram(bands) {
  const [width, height] = [bands[0].length, bands.length];
  const image = new ImageData(width, height);
  image.data.set(bands.toReversed().flat().flatMap(heat));
  const canvas = h("canvas", { width, height, role: "img", "aria-label": "Spectrogram of the clip" });
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

function heat(level) {
  const place = (level / 256) * (HEAT.length - 1);
  const [from, to] = HEAT.slice(Math.floor(place));
  return [...from.map((channel, index) => channel + (to[index] - channel) * (place % 1)), 255];
}
