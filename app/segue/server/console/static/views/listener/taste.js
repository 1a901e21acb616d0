import { finish, get, ifMissing, path, post } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { ago, count, dotted } from "../../lib/format.js";
import { canWrite } from "../../lib/session.js";
import { genreBars, tasteDisc } from "../../parts/charts.js";
import { button, choice, chosenOf } from "../../parts/controls.js";
import { card, empty, hint } from "../../parts/panels.js";
import { slot } from "../../parts/slot.js";

const METHODS = [
  ["umda", "UMDA"],
  ["permutation", "Permutation"],
];
const LIVE_MS = 5000;
const LEADING_GENRES = 4;

export function tasteCard(user) {
  const load = async () => {
    const profiles = await get(path`users/${user}/profile`).catch(ifMissing({}));
    return {
      profile: profiles[chosenOf("method", METHODS)],
      builtAt: profiles.built_at,
      stale: profiles.stale,
    };
  };
  const refit = async () => {
    await finish(await post(path`users/${user}/profile/rebuild`));
    await chart.refresh();
  };
  const chart = slot(
    load,
    ({ profile, builtAt, stale }) => [
      profile
        ? [
            tasteDisc(profile.genres),
            genreBars(profile.genres, LEADING_GENRES),
            hint(dotted(`Fitted ${ago(builtAt)}`, count(profile.generations, "generation"))),
          ]
        : empty("No profile yet", "It is fitted from liked songs whose audio Segue has heard."),
      stale && h("div.section-head", hint("There is newer data."), canWrite() && button("Refit now", refit)),
    ],
    { every: LIVE_MS },
  );
  return card("Taste profile", chart, h("div", choice("Method", "method", METHODS, chart.refresh)));
}
