// What surrounds every view, and which view an address shows.

import { fill, h } from "./lib/dom.js";
import { currentSegments } from "./lib/links.js";
import { canEditCatalogue, isAdmin, isListener, me, signOut } from "./lib/session.js";
import { switchTheme } from "./lib/theme.js";
import { icon, iconButton } from "./parts/icons.js";
import { attempt, toasts } from "./parts/messages.js";
import { empty, linkButton, pageHead } from "./parts/panels.js";
import { player } from "./parts/player.js";
import { addView } from "./views/add.js";
import { clipView } from "./views/clip.js";
import { jobsView } from "./views/jobs.js";
import { keysView } from "./views/keys.js";
import { listenerView } from "./views/listener.js";
import { listenersView } from "./views/listeners.js";
import { overviewView } from "./views/overview.js";
import { songView } from "./views/song.js";
import { songsView } from "./views/songs.js";

const main = h("main", { tabindex: -1 });
const nav = h("nav", { "aria-label": "Sections" });

/** The sections that this key can use, the first being its home. A view gets the rest of the address. */
function sections() {
  const listeners = (id, tab) => (id ? listenerView(id, tab) : listenersView());
  const own = (_, tab) => listenerView(me.user, tab);
  return [
    !isListener() && { name: "overview", label: "Overview", view: overviewView },
    {
      name: "listeners",
      label: isListener() ? "For you" : "Listeners",
      view: isListener() ? own : listeners,
    },
    { name: "songs", label: "Songs", view: (id) => (id ? songView(id) : songsView()) },
    { name: "clip", label: "Clip", view: clipView },
    canEditCatalogue() && { name: "add", label: "Add", view: addView },
    { name: "jobs", label: "Jobs", view: jobsView },
    isAdmin() && { name: "keys", label: "Keys", view: keysView },
  ].filter(Boolean);
}

export function showFrame() {
  fill(
    nav,
    sections().map(({ name, label }) => h("a", { href: `#/${name}` }, icon(name), label)),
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
  document.body.append(h("div.frame", skipLink, h("header.side", brand, nav, tools), main, player, toasts));
  showView();
  addEventListener("hashchange", () => {
    showView();
    scrollTo(0, 0);
    main.focus({ preventScroll: true });
  });
}

function showView() {
  let section;
  try {
    const [name, ...rest] = currentSegments();
    section = sections().find((section) => !name || section.name === name);
    fill(main, section ? section.view(...rest) : lost("The address is wrong, or your key cannot open it."));
  } catch (error) {
    fill(main, lost(error.message));
  }
  for (const link of nav.children) link.ariaCurrent = link.hash === `#/${section?.name}` ? "page" : null;
  document.title = `${section?.label ?? "Not found"} · Segue`;
}

const lost = (why) => [
  pageHead("Nothing here"),
  empty("No such page", why, linkButton("Go to the start", "#/")),
];
