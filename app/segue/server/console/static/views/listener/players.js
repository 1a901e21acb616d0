// What to enter in a player, so that it calls Segue.

import { post } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { isAdmin } from "../../lib/session.js";
import { button, copyable, field, select } from "../../parts/controls.js";
import { card, hint } from "../../parts/panels.js";

// Each player, what follows Segue's address in it, and where that goes.
const SCROBBLERS = [
  ["Navidrome", "/1/", "Set it as ListenBrainz.BaseURL. The token goes under Personal."],
  ["Jellyfin", "", "Set it as the ListenBrainz API URL, in the ListenBrainz plugin."],
  [
    "multi-scrobbler",
    "",
    "Set it as the ListenBrainz client's url, with this listener's id as its username.",
  ],
  ["Web Scrobbler", "/1/submit-listens", "Set it as the ListenBrainz API URL."],
];
const INSTANT_MIXERS = [
  ["Navidrome", "", "Set it as the plugin's AudioMuse-AI API URL, and put audiomuseai first in ND_AGENTS."],
  ["Jellyfin", "", "Set it as the plugin's Backend URL. The plugin drops any path from it."],
];

export const scrobblerCard = (user) =>
  card(
    "Scrobbling",
    hint("A player that scrobbles to ListenBrainz can tell Segue of each listen as it happens."),
    addressFor(SCROBBLERS, "Scrobble address"),
    tokenMaker({ scope: "write", user, name: "scrobbler" }, "Token"),
  );

export const instantMixCard = (user) =>
  card(
    "Instant Mix",
    hint(
      "With its server connected here and AudioMuse-AI's plugin installed, Segue answers a player's Instant Mix.",
    ),
    addressFor(INSTANT_MIXERS, "Instant Mix address"),
    tokenMaker({ scope: "read", user, name: "instant mix" }, "Plugin token"),
  );

function addressFor(players, label) {
  const [shown, base] = [h("div.stack"), new URL(".", location.href).href.slice(0, -1)];
  const isLocal = ["localhost", "127.0.0.1", "[::1]"].includes(location.hostname);
  const show = ([, ending, advice]) =>
    fill(
      shown,
      copyable(label, base + ending),
      hint(
        advice,
        isLocal && " A player on another machine, or in a container, needs this machine's name in it.",
      ),
    );
  const onchange = ({ target }) => show(players[target.selectedIndex]);
  return [
    field(
      "Player",
      select(
        players.map(([name]) => [name, name]),
        { onchange },
      ),
    ),
    show(players[0]),
  ];
}

function tokenMaker(request, label) {
  if (!isAdmin())
    return hint(`The token is a ${request.scope} key for this listener, which an admin can make.`);
  const token = h("div.stack", { "aria-live": "polite" });
  const make = async () => {
    const { key } = await post("keys", request);
    fill(token, copyable(label, key), hint("It is shown only now. Revoke it under Apps."));
  };
  return [button(`Make a ${label.toLowerCase()}`, make), token];
}
