import { h } from "../lib/dom.js";
import { addMusic, addPlays } from "../parts/adding.js";
import { card, pageHead } from "../parts/panels.js";

export const addView = () => [
  pageHead("Add", "Segue learns from new music and plays by itself. An upload stops if you close this tab."),
  h("div.columns", card("Music", addMusic()), card("Plays", addPlays())),
];
