import { get, path, post, remove, withQuery } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { ago, count, dotted } from "../../lib/format.js";
import { listenerLink } from "../../lib/links.js";
import { chosen } from "../../lib/place.js";
import { canWrite } from "../../lib/session.js";
import { button } from "../../parts/controls.js";
import { songArt } from "../../parts/covers.js";
import { confirmed } from "../../parts/dialogs.js";
import { empty, hint, linkButton } from "../../parts/panels.js";
import { personalList } from "../../parts/personal-list.js";
import { followList, playButton } from "../../parts/player.js";
import { slot } from "../../parts/slot.js";
import { mixBuilder } from "./mix-builder.js";

const COVERS_SHOWN = 5;

const mixUrl = (user, id) => path`users/${user}/mixes/${id}`;
const editLink = (user, id) => withQuery(listenerLink(user, "mixes", id), { edit: 1 });
const nothingFits = () => empty("No songs fit yet", "It fills as music and plays come in.");

export function mixesTab(user, id) {
  if (chosen("edit") && canWrite()) return mixBuilder(user, id);
  if (id) return mixPage(user, id);
  const cards = slot(
    async () => (await get(path`users/${user}/mixes`)).items.map(({ id }) => id),
    (ids) =>
      h(
        "div.columns.filled",
        ids.map((id) => mixCard(user, id)),
      ),
  );
  return [canWrite() && h("div", linkButton("New mix", editLink(user))), cards];
}

/** A slot that draws the mix with `draw(mix, buttons)`. */
function mixSlot(user, id, draw) {
  const url = mixUrl(user, id);
  const remix = () => post(`${url}/refresh`).then(element.refresh);
  const element = slot(
    () => get(url),
    (mix) => {
      followList(mix.items, url);
      const named = (verb) => ({ "aria-label": `${verb} ${mix.name}` });
      return draw(mix, [
        playButton(mix.items, url, "Play", named("Play")),
        canWrite() && button("Remix", remix, named("Remix")),
      ]);
    },
  );
  return element;
}

const mixCard = (user, id) =>
  h(
    "section.card",
    mixSlot(user, id, ({ name, description, items }, buttons) => [
      h("div.strip", items.slice(0, COVERS_SHOWN).map(songArt)),
      h(
        "div",
        h("h2", h("a.title", { href: listenerLink(user, "mixes", id) }, name)),
        hint(dotted(items.length ? count(items.length, "song") : "No songs fit yet", description)),
      ),
      h("div.row", buttons),
    ]),
  );

function mixPage(user, id) {
  const [url, drawSongs] = [mixUrl(user, id), personalList(user)];
  const download = (format) =>
    h("a.button", { href: withQuery(url, { format }), download: `${id}.${format}` }, format.toUpperCase());
  async function discard(name) {
    if (!(await confirmed(`Delete ${name}?`, "Its playlist goes too, wherever Segue keeps one.", "Delete")))
      return;
    await remove(url);
    location.replace(listenerLink(user, "mixes"));
  }
  return mixSlot(user, id, ({ name, description, items, refreshed_at: made }, buttons) => [
    h(
      "div.section-head",
      h("div", h("h2.subject", name), hint(dotted(description, made && `Made ${ago(made)}`))),
      h(
        "div.row",
        buttons,
        ["m3u8", "jspf"].map(download),
        canWrite() && [linkButton("Edit", editLink(user, id)), button("Delete", () => discard(name))],
      ),
    ),
    drawSongs(items, { source: url }),
    !items.length && nothingFits(),
  ]);
}
