// The API reference, drawn from the service's own OpenAPI description.

import { get } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { brand, skipLink, themeButton } from "../parts/chrome.js";
import { card, empty } from "../parts/panels.js";
import { slot } from "../parts/slot.js";
import { operation } from "./operations.js";
import { inline, prose } from "./schemas.js";

const FIRST_TAGS = ["Recommendations", "Songs", "Listeners", "Audio"];
const CONVENTIONS = {
  Keys: "Send `Authorization: Bearer KEY`. A key's scope is `read`, `write` or `admin`, and it may be bound to one listener.",
  Errors:
    "A refusal is `application/problem+json`, and its `detail` says what to change. Unknown parameters and fields are refused.",
  "Long work":
    "A 202 carries a job. Read its `Location` until `state` is `succeeded`, `failed` or `cancelled`.",
  "Ids and pages":
    "Ids are your own strings, percent-encoded in paths. Pass a page's `next_cursor` as `cursor` to get the next.",
};

const nav = h("nav", { "aria-label": "Groups of routes" });
const main = h(
  "main",
  { tabindex: -1 },
  slot(() => get("openapi.json"), reference),
);
const tools = h("div.tools", h("a.hint", { href: "openapi.json" }, "openapi.json"), themeButton());
document.body.append(
  h("div.frame.reference", skipLink(main), h("header.side", brand("./"), nav, tools), main),
);

function reference(description) {
  const { info, paths } = inline(description);
  const routes = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, route]) => ({ ...route, path, method: method.toUpperCase() })),
  );
  const byTag = Map.groupBy(routes, (route) => route.tags[0]);
  const tags = [...new Set([...FIRST_TAGS, ...[...byTag.keys()].sort()])].filter((tag) => byTag.has(tag));
  fill(
    nav,
    tags.map((tag) => h("a", { href: `#${tag}` }, tag)),
  );
  const groups = tags.map((tag) =>
    h("section.group", { id: tag }, h("h2", tag), byTag.get(tag).map(operation)),
  );
  const conventions = h(
    "div.conventions",
    Object.entries(CONVENTIONS).map(([title, text]) => card(title, h("p.hint", prose(text)))),
  );
  const none = empty("No route matches", "Try a word from its path, such as songs.");
  none.hidden = true;

  function oninput({ target }) {
    const words = target.value.toLowerCase().split(/\s+/);
    for (const route of main.querySelectorAll(".operation")) {
      const text = route.querySelector("summary").textContent.toLowerCase();
      route.hidden = !words.every((word) => text.includes(word));
    }
    conventions.hidden = target.value !== "";
    none.hidden = main.querySelector(".operation:not([hidden])") !== null;
  }

  // The browser looked for the address's fragment before any of this existed.
  requestAnimationFrame(() =>
    document.getElementById(decodeURIComponent(location.hash.slice(1)))?.scrollIntoView(),
  );
  const search = h("input", {
    type: "search",
    placeholder: "Find a route",
    "aria-label": "Find a route",
    oninput,
  });
  const title = h("div", h("h1", "API reference"), h("p.lede", `${info.summary} Version ${info.version}.`));
  return h("div.sections", h("header.page-head", title, search), conventions, groups, none);
}
