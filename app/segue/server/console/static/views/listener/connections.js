import { get, path, post, put, remove } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { ago, count, dotted, plain } from "../../lib/format.js";
import { canWrite, isAdmin } from "../../lib/session.js";
import { button, field, form, input } from "../../parts/controls.js";
import { confirmed } from "../../parts/dialogs.js";
import { badge, card, hint } from "../../parts/panels.js";
import { refreshPage, slot } from "../../parts/slot.js";
import { taskList } from "../../parts/tasks.js";
import { instantMixCard, scrobblerCard } from "./players.js";

const LIVE_MS = 3000;
const secret = (name, more) => input(name, { type: "password", autocomplete: "new-password", ...more });
const optional = (name, placeholder) => input(name, { required: false, placeholder });

// `values(connection)` fills the fields from what is stored, and `body(values)` makes the request of them.
const LOGIN = {
  values: ({ url, username }) => ({ url, username }),
  body: (values) => values,
  mayConnect: canWrite,
};
const SUBSONIC = {
  ...LOGIN,
  kind: "subsonic",
  title: "Subsonic server",
  about:
    "Navidrome, Gonic, Airsonic and their kin. Songs, play counts and stars come in; mixes go out as playlists.",
  fields: () => [
    field("Server address", input("url", { type: "url", placeholder: "http://localhost:4533" })),
    field("User name", input("username")),
    field("Password", secret("password")),
  ],
};
const JELLYFIN = {
  ...LOGIN,
  kind: "jellyfin",
  title: "Jellyfin server",
  about: "Songs, play counts and favourites come in; mixes go out as playlists.",
  fields: () => [
    field("Server address", input("url", { type: "url", placeholder: "http://localhost:8096" })),
    field("User name", input("username")),
    field("Password", secret("password", { required: false })),
  ],
};
const RELAY = {
  ...LOGIN,
  kind: "listenbrainz",
  title: "ListenBrainz relay",
  about: "A player scrobbles to one address only. Segue can pass each listen on to ListenBrainz.",
  fields: () => [
    field("Address", input("url", { type: "url", value: "https://api.listenbrainz.org" })),
    field("ListenBrainz token", secret("token")),
  ],
};
const PLAYLISTS = {
  kind: "playlists",
  title: "Playlist folder",
  about: [
    "Each mix as an .m3u file, for MPD and other players. First permit the folder, with ",
    h("code", "segue connect playlists"),
    " on Segue's machine.",
  ],
  mayConnect: isAdmin,
  fields: () => [
    field("Folder", input("folder", { placeholder: "/var/lib/mpd/playlists" })),
    field("Paths relative to", optional("relative_to", "Optional")),
    field("Or change their start", optional("prefixes", "/srv/music=/music")),
  ],
  values: ({ url, options }) => ({
    folder: url,
    relative_to: options?.relative_to,
    prefixes: Object.entries(options?.prefixes ?? {})
      .map((pair) => pair.join("="))
      .join("; "),
  }),
  body({ folder, relative_to, prefixes }) {
    const pairs = prefixes
      ? prefixes.split(";").map((pair) => pair.split("=").map((part) => part.trim()))
      : [];
    if (pairs.some((pair) => pair.length !== 2))
      throw new Error("prefixes: Write OLD=NEW, with ; between several.");
    return { folder, relative_to: relative_to || null, prefixes: Object.fromEntries(pairs) };
  },
};

export function connectionsTab(user) {
  const connection = (kind) => connectionCard(user, kind);
  return h(
    "div.columns",
    [SUBSONIC, JELLYFIN].map(connection),
    scrobblerCard(user),
    instantMixCard(user),
    [PLAYLISTS, RELAY].map(connection),
  );
}

function connectionCard(user, { kind, title, about, fields, values, body, mayConnect }) {
  const url = path`users/${user}/connections/${kind}`;
  const tasks = taskList();
  const load = async () =>
    (await get(path`users/${user}/connections`)).items.find((each) => each.kind === kind) ?? null;
  const follow = (job) => {
    state.refresh();
    // Saving a relay starts no job.
    if (job.id) tasks.follow("Sync", () => job).then(refreshPage);
  };
  const disconnect = async () => {
    const waiting = (await load())?.waiting;
    const lost = waiting ? ` The ${count(waiting, "listen")} still waiting will never be passed on.` : "";
    const consequence = `Segue forgets this connection. Plays, ratings and playlists stay.${lost}`;
    if (!(await confirmed(`Disconnect the ${title}?`, consequence, "Disconnect"))) return;
    await remove(url);
    await state.refresh();
  };
  const login =
    mayConnect() && form("Connect", fields(), async (typed) => follow(await put(url, body(typed))));
  const state = slot(
    load,
    (connection) => {
      if (login) login.hidden = connection?.state === "ok";
      if (!connection) return hint("Not connected.");
      // As defaults, so that what is being typed stays.
      for (const [name, value] of Object.entries(values(connection)))
        if (login && login.elements[name]) login.elements[name].defaultValue = value ?? "";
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
  error && h("p.fault", plain(error)),
  hint(
    dotted(
      succeeded && `Last synced ${ago(succeeded)}`,
      songs && count(songs, "song"),
      waiting && `${count(waiting, "listen")} waiting`,
    ),
  ),
];
