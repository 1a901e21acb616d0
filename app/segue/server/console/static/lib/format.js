const LOCALE = "en";
const UNITS = { year: 31_557_600, month: 2_629_800, day: 86_400, hour: 3600, minute: 60 };

export const number = (value) => value.toLocaleString(LOCALE);
export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
export const percent = (share) => `${Math.round(share * 100)}%`;
export const titleOf = (song) => song.title || song.id;
export const dotted = (...parts) => parts.filter(Boolean).join(" · ");

/** "analyse-url" reads "Analyse url". */
export const words = (name) => name[0].toUpperCase() + name.slice(1).replace(/[-_]/g, " ");

/** A message of the service, less the sentences that send a programmer to a route. */
export function plain(message) {
  const sentences = message.split(/(?<=\.) /);
  const kept = sentences.filter((text, index) => !index || !/\b(GET|PUT|POST|PATCH|DELETE) \//.test(text));
  return kept.join(" ").replaceAll("`", "");
}

export const clock = (seconds) =>
  `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;

export const MONTHS = Array.from({ length: 12 }, (_, month) =>
  new Date(2000, month).toLocaleString(LOCALE, { month: "long" }),
);

export const when = (time) =>
  new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

export function ago(time) {
  const seconds = (new Date(time) - Date.now()) / 1000;
  const [unit, length] = Object.entries(UNITS).find(([, length]) => Math.abs(seconds) >= length) ?? [];
  return unit ? new Intl.RelativeTimeFormat(LOCALE).format(Math.round(seconds / length), unit) : "just now";
}

/** FNV-1a. */
export function hash(text) {
  let state = 0x811c9dc5;
  for (const letter of text) state = Math.imul(state ^ letter.codePointAt(0), 0x01000193);
  return state >>> 0;
}
