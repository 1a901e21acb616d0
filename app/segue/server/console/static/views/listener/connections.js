import { get, ifMissing, path, post, put, remove } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { ago, count, dotted } from "../../lib/format.js";
import { canWrite, isAdmin } from "../../lib/session.js";
import { button, copyable, field, form, input } from "../../parts/controls.js";
import { confirmed } from "../../parts/messages.js";
import { badge, card, hint } from "../../parts/panels.js";
import { slot } from "../../parts/slot.js";
import { taskList } from "../../parts/tasks.js";

const LIVE_MS = 3000;
const secret = (name, more) => input(name, { type: "password", autocomplete: "new-password", ...more });

const KINDS = [
  {
    kind: "subsonic",
    title: "Subsonic server",
    about:
      "Navidrome, Gonic, Airsonic and their kin. Songs, play counts and stars come in; mixes go out as playlists.",
    fields: () => [
      field("Server address", input("url", { type: "url", placeholder: "http://localhost:4533" })),
      field("User name", input("username")),
      field("Password", secret("password")),
    ],
  },
  {
    kind: "jellyfin",
    title: "Jellyfin server",
    about: "Songs, play counts and favourites come in; mixes go out as playlists.",
    fields: () => [
      field("Server address", input("url", { type: "url", placeholder: "http://localhost:8096" })),
      field("User name", input("username")),
      field("Password", secret("password", { required: false })),
    ],
  },
  {
    kind: "listenbrainz",
    title: "ListenBrainz relay",
    about: "A player scrobbles to one address only. Segue can pass each listen on to ListenBrainz.",
    fields: () => [
      field("Address", input("url", { type: "url", value: "https://api.listenbrainz.org" })),
      field("ListenBrainz token", secret("token")),
    ],
  },
];

export const connectionsTab = (user, onChange) =>
  h(
    "div.columns",
    KINDS.map((kind) => connectionCard(user, kind, onChange)).toSpliced(1, 0, scrobblerCard(user)),
  );

function scrobblerCard(user) {
  const token = h("div.stack", { "aria-live": "polite" });
  const make = async () => {
    const { key } = await post("keys", { scope: "write", user, name: "scrobbler" });
    fill(token, copyable("Token", key), hint("It is shown only now. Revoke it under Keys."));
  };
  return card(
    "Scrobbling",
    hint(
      "In any player that scrobbles to ListenBrainz, set this address, with this listener's write key as the token.",
    ),
    copyable("Scrobble address", new URL("1/", location.href).href),
    isAdmin() && button("Make a token", make),
    token,
  );
}

function connectionCard(user, { kind, title, about, fields }, onChange) {
  const url = path`users/${user}/connections/${kind}`;
  const tasks = taskList();
  const follow = (job) => {
    state.refresh();
    // Saving a relay starts no job.
    if (job.id)
      tasks
        .follow("Sync", () => job)
        .then(state.refresh)
        .then(onChange);
  };
  const disconnect = async () => {
    if (
      !(await confirmed(
        `Disconnect the ${title}?`,
        "Segue forgets the login. Plays and ratings stay.",
        "Disconnect",
      ))
    )
      return;
    await remove(url);
    await state.refresh();
  };
  const login = canWrite() && form("Connect", fields(), async (values) => follow(await put(url, values)));
  const load = async () => {
    const { items } = await get(path`users/${user}/connections`).catch(ifMissing({ items: [] }));
    return items.find((connection) => connection.kind === kind) ?? null;
  };
  const state = slot(
    load,
    (connection) => {
      if (login) login.hidden = connection?.state === "ok";
      if (!connection) return hint("Not connected.");
      // As defaults, so that what is being typed stays.
      for (const name of ["url", "username"])
        if (login && login.elements[name]) login.elements[name].defaultValue = connection[name] ?? "";
      const sync = button("Sync now", async () => follow(await post(`${url}/sync`)));
      return [describe(connection), canWrite() && h("div.row", sync, button("Disconnect", disconnect))];
    },
    { every: LIVE_MS },
  );
  return card(title, hint(about), state, login, tasks);
}

const describe = ({ state, url, username, error, succeeded_at: succeeded, songs, waiting }) => [
  h(
    "p",
    badge(state === "ok" ? "connected" : state, state === "ok" ? "good" : "bad"),
    " ",
    dotted(username, url),
  ),
  error && h("p.fault", error),
  hint(
    dotted(
      succeeded && `Last synced ${ago(succeeded)}`,
      songs && count(songs, "song"),
      waiting && `${count(waiting, "listen")} waiting`,
    ),
  ),
];
