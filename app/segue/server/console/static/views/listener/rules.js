import { get, path } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { MONTHS, number } from "../../lib/format.js";
import { addRule, readRules, removeRule, ruleKey } from "../../lib/rules.js";
import { canWrite } from "../../lib/session.js";
import { button, checkbox, field, form, input, namesOf, select, suggesting } from "../../parts/controls.js";
import { GENRES } from "../../parts/covers.js";
import { offerUndo } from "../../parts/messages.js";
import { card, empty, hint } from "../../parts/panels.js";
import { refreshPage, slot } from "../../parts/slot.js";

const KINDS = {
  not_artist: { label: "Artist", suggest: namesOf("artists") },
  not_album: { label: "Album", suggest: namesOf("albums") },
  not_genre: { label: "Genre", suggest: () => GENRES },
  not_tag: { label: "Tag" },
  not_folder: { label: "Folder" },
  max_duration_s: { label: "Longer than" },
};
const ID = /^[0-9a-f]{14}$/;

export function rulesTab(user) {
  const load = async () => Promise.all((await readRules(user)).map(named));
  function row({ name, ...rule }) {
    const lift = async () => {
      await removeRule(user, rule);
      offerUndo(`Removed the rule for ${name}.`, () => addRule(user, rule));
      await refreshPage();
    };
    const season =
      rule.months.length > 0 && `Except in ${rule.months.map((month) => MONTHS[month - 1]).join(", ")}`;
    return h(
      "li.section-head",
      { "data-key": ruleKey(rule) },
      h("div", h("span.hint", KINDS[rule.field].label), " ", h("strong", name), season && hint(season)),
      canWrite() && button("Remove", lift, { "aria-label": `Remove the rule for ${name}` }),
    );
  }
  const list = slot(load, (rules) =>
    rules.length
      ? h("ul.lines", rules.map(row))
      : empty(
          "Nothing is blocked",
          "A rule keeps songs out of every list, mix and playlist of this listener.",
        ),
  );
  return h("div.with-aside", h("section.stack", h("h2", "Blocked"), list), canWrite() && newRule(user));
}

/** With the name to show for it. A rule may give an artist or an album by its id. */
async function named(rule) {
  if (rule.field === "max_duration_s") return { ...rule, name: `${number(rule.value / 60)} minutes` };
  const kind = { not_artist: "artists", not_album: "albums" }[rule.field];
  const found = kind && ID.test(rule.value) && (await get(path`${kind}/${rule.value}`).catch(() => null));
  return { ...rule, name: found ? found.name : rule.value };
}

function newRule(user) {
  const value = h("div.field");
  const askFor = (kind) =>
    fill(
      value,
      kind === "max_duration_s"
        ? field("Minutes", input("minutes", { type: "number", min: 0.1, step: "any" }))
        : field("Name", suggesting(input("name"), KINDS[kind].suggest ?? (() => []))),
    );
  const kinds = Object.entries(KINDS).map(([kind, { label }]) => [kind, label]);
  const kind = select(kinds, { name: "kind", onchange: () => askFor(kind.value) });
  const months = h(
    "div.checks",
    MONTHS.map((month, index) => checkbox(month, { value: index + 1 })),
  );
  const add = async ({ kind, name, minutes }) => {
    if (name === "") throw new Error("Give a name.");
    const except = [...months.querySelectorAll(":checked")].map((box) => Number(box.value));
    await addRule(user, { field: kind, value: name ?? minutes * 60, months: except });
    askFor(kinds[0][0]);
    await refreshPage();
  };
  const fields = [
    field("Never play", kind),
    askFor(kind.value),
    h("details.wide", h("summary.hint", "Except in some months"), months),
  ];
  return card("New rule", form("Add rule", fields, add));
}
