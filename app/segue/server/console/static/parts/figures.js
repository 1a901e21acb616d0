import { h } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { notice } from "./panels.js";

/** The totals of a reply from /status. */
export function figures({ songs, analysed, users, plays, workers }) {
  const shown = { Songs: songs, "Analysed by sound": analysed, Listeners: users, Plays: plays };
  return [
    !workers &&
      notice(
        "No worker is running, so uploads, imports and rebuilds wait. Start one with ",
        h("code", "segue worker"),
        ".",
      ),
    h(
      "dl.figures",
      Object.entries(shown).map(([label, value]) => h("div", h("dt", label), h("dd", number(value)))),
    ),
  ];
}
