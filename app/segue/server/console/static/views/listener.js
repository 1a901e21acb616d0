// One listener: their name, and the tabs below it.

import { get, ifMissing, path } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, dotted } from "../lib/format.js";
import { listenerLink } from "../lib/links.js";
import { tabs } from "../parts/panels.js";
import { avatar } from "../parts/people.js";
import { slot } from "../parts/slot.js";
import { compareTab } from "./listener/compare.js";
import { connectionsTab } from "./listener/connections.js";
import { historyTab } from "./listener/history.js";
import { mixesTab } from "./listener/mixes.js";
import { recommendationsTab } from "./listener/recommendations.js";
import { rulesTab } from "./listener/rules.js";

const TABS = [
  { label: "Next up", tab: recommendationsTab },
  { name: "mixes", label: "Mixes", tab: mixesTab },
  { name: "history", label: "History", tab: historyTab },
  { name: "rules", label: "Rules", tab: rulesTab },
  { name: "connections", label: "Connections", tab: connectionsTab },
  { name: "compare", label: "Compare", tab: compareTab },
];

export function listenerView(user, chosen, ...rest) {
  const current = TABS.find(({ name }) => name === chosen) ?? TABS[0];
  const entries = TABS.map(({ name, label }) => [listenerLink(user, name), label]);
  const totals = slot(() => get(path`users/${user}`).catch(ifMissing(null)), describe);
  return [
    h("header.portrait", avatar(user), h("div", h("h1", user), totals)),
    tabs("Listener", entries, listenerLink(user, current.name)),
    current.tab(user, ...rest),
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
      unmatched && count(unmatched, "unmatched listen"),
    ),
  );
}
