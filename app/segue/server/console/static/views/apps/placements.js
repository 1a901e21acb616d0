import { get, path, remove } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { count, dotted, number, percent } from "../../lib/format.js";
import { link } from "../../lib/links.js";
import { choose, chosen } from "../../lib/place.js";
import { canWrite } from "../../lib/session.js";
import { rangeChart } from "../../parts/charts.js";
import { button, field, input } from "../../parts/controls.js";
import { confirmed } from "../../parts/dialogs.js";
import { card, empty, hint, linkButton, sectionHead, table } from "../../parts/panels.js";
import { slot } from "../../parts/slot.js";
import { appsHead } from "./head.js";
import { placementEditor } from "./placement-editor.js";

const editLink = (name) => `${link("placements", name)}?edit=1`;
const rate = (value) => value.toFixed(2);

export function placementsView(name) {
  if (chosen("edit") && canWrite()) return [appsHead("placements"), placementEditor(name)];
  return [appsHead("placements"), name ? placementPage(name) : placementList()];
}

const summary = ({ variants, boosts }) =>
  dotted(
    ...variants.map(({ name, share }) => `${name} ${percent(share)}`),
    ...boosts.map(({ tag, share }) => `boosts ${tag} to ${percent(share)}`),
  ) || "The same options for everyone";

function placementList() {
  const row = (placement) =>
    h(
      "li",
      h("a.title", { href: link("placements", placement.name) }, placement.name),
      hint(summary(placement)),
    );
  const about =
    "A placement is a named spot in an app, such as home or autoplay. Segue counts how its lists are played.";
  return [
    canWrite() && h("div", linkButton("New placement", editLink())),
    slot(
      () => get("placements"),
      ({ items }) => (items.length ? h("ul.lines", items.map(row)) : empty("No placements yet", about)),
    ),
  ];
}

function placementPage(name) {
  const url = path`placements/${name}`;
  const discard = async () => {
    const consequence = "Requests that name it are refused from then on, and its report is lost.";
    if (!(await confirmed(`Delete ${name}?`, consequence, "Delete"))) return;
    await remove(url);
    location.replace(link("placements"));
  };
  return slot(
    () => get(url),
    (placement) => [
      sectionHead(
        h("span.subject", name),
        canWrite() && [linkButton("Edit", editLink(name)), button("Delete", discard)],
      ),
      hint(summary(placement)),
      reportCard(url),
    ],
  );
}

function reportCard(url) {
  const report = slot(() => get(`${url}/report`, { from: chosen("from"), to: chosen("to") }), drawReport);
  function day(label, name) {
    const onchange = ({ target }) => {
      if (!target.validity.valid) return;
      choose({ [name]: target.value });
      report.refresh();
    };
    return field(
      label,
      input(name, { type: "date", required: false, min: "1970-01-01", value: chosen(name), onchange }),
    );
  }
  return card(
    "Plays for each list shown",
    h("div.fields", day("First day", "from"), day("Last day", "to")),
    report,
  );
}

function drawReport({ variants, winner }) {
  const lists = variants.reduce((sum, variant) => sum + variant.lists, 0);
  if (!lists) return empty("No lists in this time", "They are counted when an app asks for this placement.");
  const verdict = winner
    ? `${winner} beats the others by more than chance.`
    : "No variant is ahead by more than chance yet.";
  const rows = variants.map(({ name, play_rate: value, interval }) => ({
    label: name,
    value,
    range: interval,
    text: interval ? `${rate(value)} (${interval.map(rate).join(" to ")})` : rate(value),
    strong: name === winner,
  }));
  const counts = ({ name, lists, listeners, plays, skips }) => [
    name,
    ...[lists, listeners, plays, skips].map(number),
  ];
  return [
    variants.length > 1 && h("p", h("strong", verdict)),
    rangeChart(rows),
    hint(`From ${count(lists, "list")}. Each line spans the rates that the plays allow, at 95% confidence.`),
    table(["Variant", "Lists", "Listeners", "Plays", "Skips"], variants, counts),
  ];
}
