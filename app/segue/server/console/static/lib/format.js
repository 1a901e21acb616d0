const LOCALE = "en";
const UNITS = { year: 31_557_600, month: 2_629_800, day: 86_400, hour: 3600, minute: 60 };

export const number = (value) => value.toLocaleString(LOCALE);
export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
export const percent = (share) => `${Math.round(share * 100)}%`;
export const titleOf = (song) => song.title || song.id;
export const dotted = (...parts) => parts.filter(Boolean).join(" · ");

/** "analyse-url" reads "Analyse url". */
export const words = (name) => name[0].toUpperCase() + name.slice(1).replace(/[-_]/g, " ");

export const clock = (seconds) =>
  `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;

export function ago(time) {
  const seconds = (new Date(time) - Date.now()) / 1000;
  const [unit, length] = Object.entries(UNITS).find(([, length]) => Math.abs(seconds) >= length) ?? [];
  return unit ? new Intl.RelativeTimeFormat(LOCALE).format(Math.round(seconds / length), unit) : "just now";
}

/** FNV-1a over a string's characters or an array's bytes. */
export function hash(values) {
  let state = 0x811c9dc5;
  for (const value of values) state = Math.imul(state ^ (value.codePointAt?.(0) ?? value), 0x01000193);
  return state >>> 0;
}
