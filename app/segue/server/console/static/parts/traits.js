import { h } from "../lib/dom.js";
import { percent } from "../lib/format.js";
import { badge, facts } from "./panels.js";

/** What is heard in a song or a clip besides its genre. */
export function traits({ kind, bpm, energy, moods }) {
  const strongestFirst = Object.keys(moods ?? {}).sort((a, b) => moods[b] - moods[a]);
  const heard = {
    Kind: kind !== "music" && kind,
    Tempo: bpm ? `${Math.round(bpm)} bpm` : null,
    Energy: typeof energy === "number" && percent(energy),
    Moods:
      strongestFirst.length > 0 &&
      h(
        "div.row",
        strongestFirst.map((mood) => badge(mood)),
      ),
  };
  return Object.values(heard).some(Boolean) && facts(heard);
}
