// Three steps from an empty service to a first list, each ticked off as its data arrives.

import { get, path, post } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { listenerLink } from "../lib/links.js";
import { addMusic, addPlays } from "../parts/adding.js";
import { figures } from "../parts/figures.js";
import { icon } from "../parts/icons.js";
import { card, empty, hint, linkButton, pageHead } from "../parts/panels.js";
import { slot } from "../parts/slot.js";
import { songShelf } from "../parts/songs.js";
import { progress } from "../parts/tasks.js";

const LIVE_MS = 1000;

export function firstRun() {
  const marks = [1, 2, 3].map((step) => h("span.step-mark", step));
  const tick = (done, index) => done && fill(marks[index], icon("done")).setAttribute("aria-label", "Done:");
  const list = slot(firstList, (first) => {
    tick(first.user && first.items.length && !first.fallback, 2);
    return showList(first);
  });
  const live = slot(
    () => get("status"),
    (status) => {
      [status.songs, status.plays].forEach(tick);
      list.refresh();
      const working = h("a.hint", { href: "#/jobs" }, `${count(status.jobs_open, "job")} queued or running`);
      return [figures(status), status.jobs_open > 0 && h("div", progress(), working)];
    },
    { every: LIVE_MS },
  );
  return h(
    "div.sections",
    pageHead("Welcome to Segue", "Give it songs and plays, in either order, then ask it what to play next."),
    live,
    h("div.columns", card([marks[0], "Add music"], addMusic()), card([marks[1], "Add plays"], addPlays())),
    card([marks[2], "See recommendations"], list),
  );
}

async function firstList() {
  const user = (await get("users", { n: 1 })).items[0]?.id;
  const list = user ? get(path`users/${user}/recommendations`, { n: 6 }) : post("recommendations", { n: 6 });
  const { items, fallback } = await list;
  return { user, items, fallback };
}

function showList({ user, items, fallback }) {
  if (!user && !items.length) {
    const demo = [
      "To look around with made-up data first, start Segue with ",
      h("code", "segue serve --demo"),
      ".",
    ];
    return empty("Your first list will appear here", demo);
  }
  return [
    user
      ? h(
          "div.row",
          linkButton("Open their page", listenerLink(user)),
          hint(fallback ? `A varied pick, until Segue has learned from ${user}'s plays` : `For ${user}`),
        )
      : hint("A varied pick from your music. Plays will make it personal."),
    items.length
      ? songShelf(items)
      : empty("Nothing unheard is left", "Add more music than this listener has played."),
  ];
}
