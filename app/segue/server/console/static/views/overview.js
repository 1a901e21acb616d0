import { finish, get, post } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { ago, count, number } from "../lib/format.js";
import { canEditCatalogue } from "../lib/session.js";
import { bars } from "../parts/charts.js";
import { button } from "../parts/controls.js";
import { hueOf } from "../parts/covers.js";
import { figures } from "../parts/figures.js";
import { toast } from "../parts/messages.js";
import { card, empty, facts, hint, pageHead, sectionHead } from "../parts/panels.js";
import { people } from "../parts/people.js";
import { slot } from "../parts/slot.js";
import { songShelf } from "../parts/songs.js";
import { firstRun } from "./first-run.js";

const LIVE_MS = 2000;

export function overviewView() {
  const isNew = async () => {
    const { songs, plays } = await get("status");
    return canEditCatalogue() && !(songs && plays);
  };
  return slot(isNew, (isNew) => (isNew ? firstRun() : dashboard()), { once: true });
}

function dashboard() {
  const [score, service] = [h("div.stack"), h("div.stack")];
  const live = slot(
    () => get("status"),
    (status) => {
      fill(score, heldOutScore(status.snapshot));
      fill(service, serviceFacts(status));
      return figures(status);
    },
    { every: LIVE_MS },
  );
  const rebuild = async () => {
    toast("Rebuilding…");
    await finish(await post("rebuilds"));
    toast("Rebuilt. Recommendations now use everything that Segue has.");
    await Promise.all([live.refresh(), popular.refresh()]);
  };
  const popular = slot(
    () => post("recommendations", { n: 6, strategy: "popular" }),
    ({ items }) => (items.length ? songShelf(items) : empty("No songs yet", "They appear here once added.")),
  );
  const listeners = slot(
    () => get("users", { n: 5 }),
    ({ items }) => (items.length ? people(items) : empty("No listeners yet", "A first play makes one.")),
  );
  return h(
    "div.sections",
    pageHead("Overview", null, canEditCatalogue() && button("Rebuild now", rebuild)),
    live,
    h("section.stack", sectionHead("Popular", h("a.hint", { href: "#/songs" }, "All songs")), popular),
    h("div.columns", card("Held-out score", score), card("Service", service)),
    h(
      "section.stack",
      sectionHead("Listeners", h("a.hint", { href: "#/listeners" }, "All listeners")),
      listeners,
    ),
  );
}

function heldOutScore(snapshot) {
  if (!snapshot?.held_out) {
    const why = snapshot
      ? "There are too few plays to hide some and still learn."
      : "It comes with the first rebuild.";
    return empty("No score yet", `${why} Recommendations work without it.`);
  }
  const { ndcg, popular_ndcg: popular, listeners, split } = snapshot.held_out;
  const { again_ndcg: again, most_played_ndcg: mostPlayed } = snapshot.held_out;
  const bar = (label, value, hue) => ({
    label,
    hue,
    share: value / (Math.max(ndcg, popular) || 1),
    text: value.toFixed(3),
  });
  return [
    popular > 0 &&
      h("p", h("span.figure", `${(ndcg / popular).toFixed(1)}×`), " the score of a most-played list"),
    bars([bar("Segue", ndcg, hueOf("rock")), bar("Most played", popular)]),
    hint(
      `Each rebuild hides ${split === "time" ? "the latest" : "some"} plays and checks how high it ranks them: NDCG@20 over ${count(listeners, "listener")}.`,
    ),
    typeof again === "number" &&
      hint(
        `On songs that are played again it scores ${again.toFixed(3)}, and each listener's most played ${mostPlayed.toFixed(3)}.`,
      ),
  ];
}

function serviceFacts({ workers, jobs_open: open, model, device, snapshot }) {
  return facts({
    Workers: workers ? `${number(workers)}, on the ${device === "cuda" ? "GPU" : "CPU"}` : "None",
    Jobs: h("a", { href: "#/jobs" }, open ? `${number(open)} queued or running` : "None waiting"),
    Rebuilt: snapshot ? ago(snapshot.built_at) : "Not yet",
    Model: model,
  });
}
