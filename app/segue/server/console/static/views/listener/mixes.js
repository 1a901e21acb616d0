import { get, path, post, withQuery } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { ago } from "../../lib/format.js";
import { canWrite } from "../../lib/session.js";
import { button } from "../../parts/controls.js";
import { card, empty, hint } from "../../parts/panels.js";
import { slot } from "../../parts/slot.js";
import { songList } from "../../parts/songs.js";

export const mixesTab = (user) =>
  slot(
    () => get(path`users/${user}/mixes`),
    ({ items }) =>
      items.length
        ? h(
            "div.columns",
            items.map((mix) => mixCard(path`users/${user}/mixes/${mix.id}`, mix)),
          )
        : empty("No mixes", "The API saves any query as a mix."),
  );

function mixCard(url, { id, name, description }) {
  const download = (format) =>
    h("a.button", { href: withQuery(url, { format }), download: `${id}.${format}` }, format.toUpperCase());
  const remix = async () => {
    await post(`${url}/refresh`);
    await songs.refresh();
  };
  const songs = slot(
    () => get(url),
    ({ items, refreshed_at: made }) =>
      items.length
        ? [made && hint(`Made ${ago(made)}`), h("div.scroller", songList(items, { note: () => null }))]
        : empty("No songs fit yet", "It fills as plays come in."),
  );
  return card(
    name,
    hint(description),
    h("div.row", canWrite() && button("Remix", remix), ["m3u8", "jspf"].map(download)),
    songs,
  );
}
