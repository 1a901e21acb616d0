import { h } from "../lib/dom.js";

export const pageHead = (title, lede, ...actions) =>
  h("header.page-head", h("div", h("h1", title), lede && h("p.lede", lede)), h("div.row", actions));

export const card = (title, ...content) => h("section.card", h("h2", title), content);

export const sectionHead = (title, ...actions) =>
  h("div.section-head", h("h2", title), h("div.row", actions));

export const empty = (title, advice, action) => h("div.empty", h("strong", title), h("p", advice), action);

export const notice = (...content) => h("p.notice", content);

export const hint = (...content) => h("p.hint", content);

export const linkButton = (label, href) => h("a.button", { href }, label);

/** `entries` is a list of [address, label]. */
export const tabs = (label, entries, current) =>
  h(
    "nav.tabs",
    { "aria-label": label },
    entries.map(([href, text]) => h("a", { href, "aria-current": href === current && "page" }, text)),
  );

export const portrait = (picture, title, details, ...actions) =>
  h("header.portrait", picture, h("div.page-head", h("div", h("h1", title), details), h("div.row", actions)));

/** Labels and their values, less those that have none. */
export const facts = (values) =>
  h(
    "dl.details",
    Object.entries(values).map(([label, value]) => value && [h("dt", label), h("dd", value)]),
  );

/** `tone` is "good", "bad", "busy" or nothing. */
export const badge = (text, tone) => h("span.badge", { "data-tone": tone }, text);

/**
 * `row(item)` gives its cells. On a phone a row becomes a block, whose cells take their labels from
 * `data-label`.
 */
export function table(headings, items, row) {
  const cell = (content, column) => h("td", { "data-label": headings[column] }, content);
  return h(
    "table",
    h(
      "thead",
      h(
        "tr",
        headings.map((heading) => h(heading ? "th" : "td", heading)),
      ),
    ),
    h(
      "tbody",
      items.map((item) => h("tr", { "data-key": item.id ?? item.name }, row(item).map(cell))),
    ),
  );
}
