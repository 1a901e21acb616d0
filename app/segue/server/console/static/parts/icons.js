import { h, svg } from "../lib/dom.js";

const ring = (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;

// Strokes on a grid of 24.
const PATHS = {
  overview: ring(12, 12, 9) + ring(12, 12, 2.5) + "M6.5 12A5.5 5.5 0 0 1 12 6.5",
  listeners:
    "M4 15v-3a8 8 0 0 1 16 0v3M4 14h3v6H5.5A1.5 1.5 0 0 1 4 18.5zM20 14h-3v6h1.5a1.5 1.5 0 0 0 1.5-1.5z",
  songs: "M9 17.5V6l11-2v11.5" + ring(6.5, 17.5, 2.5) + ring(17.5, 15.5, 2.5),
  clip: "M4 10v4M8 6v12M12 3v18M16 8v8M20 11v2",
  add: ring(12, 12, 9) + "M12 8v8M8 12h8",
  jobs: ring(12, 12, 9) + "M12 7v5l3.5 2",
  keys: ring(8, 16, 4) + "M11 13l9-9M16 8l3 3",
  placements: "M4 4h16v6H4zM4 14h6v6H4zM14 14h6v6h-6z",
  more: [5, 12, 19].map((x) => ring(x, 12, 0.8)).join(""),
  upload: "M12 16V4M7 9l5-5 5 5M4 16v4h16v-4",
  play: "M8 5v14l11-7z",
  pause: "M7 5h3v14H7zM14 5h3v14h-3z",
  previous: "M6 6v12M18 6v12l-9-6z",
  next: "M18 6v12M6 6v12l9-6z",
  like: "M12 20 4.8 12.6a4.7 4.7 0 0 1 7.2-6a4.7 4.7 0 0 1 7.2 6z",
  dislike: ring(12, 12, 8) + "M6.5 17.5l11-11",
  close: "M6 6l12 12M18 6 6 18",
  done: "M5 12.5l4.5 4.5L19 7.5",
  theme: "M20 14.5A8.5 8.5 0 0 1 9.5 4 8.5 8.5 0 1 0 20 14.5z",
  reference: "M8 7l-5 5 5 5M16 7l5 5-5 5M13.5 5l-3 14",
  leave: "M10 4H5v16h5M10 12h10M16 8l4 4-4 4",
};

export const icon = (name) =>
  svg(
    `svg.icon.icon-${name}`,
    { viewBox: "0 0 24 24", "aria-hidden": "true" },
    svg("path", { d: PATHS[name] }),
  );

export const iconButton = (name, label, onclick) =>
  h("button.icon-button", { type: "button", "aria-label": label, title: label, onclick }, icon(name));
