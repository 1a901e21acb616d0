// What surrounds every view, and which view an address shows.

import { sleep } from "./lib/api.js";
import { fill, h } from "./lib/dom.js";
import { keepFocus } from "./lib/focus.js";
import { dotted } from "./lib/format.js";
import { currentSegments, link } from "./lib/links.js";
import { notes } from "./lib/place.js";
import { canEditCatalogue, isAdmin, isListener, me, signOut } from "./lib/session.js";
import { switchTheme } from "./lib/theme.js";
import { icon, iconButton } from "./parts/icons.js";
import { attempt, toasts } from "./parts/messages.js";
import { empty, linkButton, pageHead } from "./parts/panels.js";
import { player } from "./parts/player.js";
import { addView } from "./views/add.js";
import { keysView } from "./views/apps/keys.js";
import { placementsView } from "./views/apps/placements.js";
import { clipView } from "./views/clip.js";
import { jobsView } from "./views/jobs.js";
import { listenerView } from "./views/listener.js";
import { listenersView } from "./views/listeners.js";
import { albumView, artistView } from "./views/music/artists.js";
import { albumsView, artistsView, songsView } from "./views/music/browsing.js";
import { pathsView } from "./views/music/paths.js";
import { songView } from "./views/music/song.js";
import { overviewView } from "./views/overview.js";

const SETTLING_MS = 30;

const main = h("main", { tabindex: -1 });
const nav = h("nav", { "aria-label": "Sections" });
// The notes of the page that is showing.
let visit = {};

const oneOrAll =
  (one, all) =>
  (id, ...rest) =>
    id ? one(id, ...rest) : all();

/**
 * The sections that this key can use, the first being its home. Each has views by the start of their address,
 * and opens with the first. A view gets the rest of the address.
 */
function sections() {
  const own = (_, ...rest) => listenerView(me.user, ...rest);
  const music = {
    songs: oneOrAll(songView, songsView),
    artists: oneOrAll(artistView, artistsView),
    albums: oneOrAll(albumView, albumsView),
    paths: pathsView,
  };
  return [
    isListener()
      ? { label: "For you", views: { listeners: own } }
      : [
          { label: "Overview", views: { overview: overviewView } },
          { label: "Listeners", views: { listeners: oneOrAll(listenerView, listenersView) } },
        ],
    { label: "Music", views: music },
    { label: "Clip", views: { clip: clipView } },
    canEditCatalogue() && { label: "Add", views: { add: addView } },
    { label: "Jobs", views: { jobs: jobsView } },
    !isListener() && {
      label: "Apps",
      views: { ...(isAdmin() && { keys: keysView }), placements: placementsView },
    },
  ]
    .flat()
    .filter(Boolean)
    .map((section) => ({ ...section, name: Object.keys(section.views)[0] }));
}

export function showFrame() {
  fill(
    nav,
    sections().map(({ name, label }) => h("a", { href: link(name) }, icon(name), label)),
  );
  const tools = h(
    "div.tools",
    h("span.hint", isListener() ? me.user : `${me.scope} key`),
    h(
      "a.icon-button",
      { href: "docs", "aria-label": "API reference", title: "API reference" },
      icon("reference"),
    ),
    iconButton("theme", "Switch between light and dark", switchTheme),
    iconButton("leave", "Sign out", attempt(signOut)),
  );
  // A button, since the address's fragment already names the view.
  const skipLink = h("button.button.skip", { onclick: () => main.focus() }, "Skip to content");
  const brand = h("a.brand", { href: "#/" }, h("img", { src: "console/static/icon.svg", alt: "" }), "Segue");
  document.body.append(h("div.frame", h("header.side", skipLink, brand, nav, tools), main, player, toasts));
  // The browser would restore it before the view has its data.
  history.scrollRestoration = "manual";
  showView();
  addEventListener("hashchange", () => {
    Object.assign(visit, { scroll: scrollY, refocus: keepFocus(main) });
    for (const dialog of document.querySelectorAll("dialog")) dialog.close();
    showView();
    scrollTo(0, 0);
    main.focus({ preventScroll: true });
  });
}

async function showView() {
  const thisVisit = (visit = notes());
  let section;
  try {
    const [name, ...rest] = currentSegments();
    section = sections().find(({ views }) => !name || Object.hasOwn(views, name));
    const view = section?.views[name || section.name];
    fill(main, view ? view(...rest) : lost("The address is wrong, or your key cannot open it."));
  } catch (error) {
    fill(main, lost(error.message));
  }
  for (const entry of nav.children) entry.ariaCurrent = entry.hash === link(section?.name) ? "page" : null;

  do await sleep(SETTLING_MS);
  while (visit === thisVisit && main.querySelector(".waiting"));
  if (visit !== thisVisit) return;
  const [subject, tab] = ["h1", ".subject, .tabs [aria-current]"].map((part) =>
    [...main.querySelectorAll(part)].at(-1),
  );
  document.title = dotted(tab?.textContent, subject?.textContent ?? section?.label, "Segue");
  if (visit.refocus && document.activeElement === main) {
    visit.refocus();
    scrollTo(0, visit.scroll);
  }
}

const lost = (why) => [
  pageHead("Nothing here"),
  empty("No such page", why, linkButton("Go to the start", "#/")),
];
