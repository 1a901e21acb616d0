// One listener: their name, and the tabs below it.

import { get, ifMissing, path } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, dotted } from "../lib/format.js";
import { listenerLink } from "../lib/links.js";
import { avatar } from "../parts/people.js";
import { slot } from "../parts/slot.js";
import { compareTab } from "./listener/compare.js";
import { connectionsTab } from "./listener/connections.js";
import { historyTab } from "./listener/history.js";
import { mixesTab } from "./listener/mixes.js";
import { recommendationsTab } from "./listener/recommendations.js";

const TABS = [
  { label: "Next up", tab: recommendationsTab },
  { name: "compare", label: "Compare", tab: compareTab },
  { name: "mixes", label: "Mixes", tab: mixesTab },
  { name: "history", label: "History", tab: historyTab },
  { name: "connections", label: "Connections", tab: connectionsTab },
];

export function listenerView(user, chosen) {
  const current = TABS.find(({ name }) => name === chosen) ?? TABS[0];
  const link = (entry) =>
    h(
      "a",
      { href: listenerLink(user, entry.name), "aria-current": entry === current && "page" },
      entry.label,
    );
  const totals = slot(() => get(path`users/${user}`).catch(ifMissing(null)), describe);
  return [
    h("header.portrait", avatar(user), h("div", h("h1", user), totals)),
    h("nav.tabs", { "aria-label": "Listener" }, TABS.map(link)),
    current.tab(user, totals.refresh),
  ];
}

function describe(listener) {
  if (!listener) return h("p.lede", "A new listener, with no plays yet.");
  const { plays, songs, ratings, unmatched_listens: unmatched } = listener;
  return h(
    "p.lede",
    dotted(
      `${count(plays, "play")} of ${count(songs, "song")}`,
      ratings && count(ratings, "rating"),
      unmatched && `${count(unmatched, "listen")} of songs not in the catalogue`,
    ),
  );
}
