import { get, ifMissing, path, put, remove } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { count, titleOf } from "../../lib/format.js";
import { canWrite } from "../../lib/session.js";
import { importFile, importOptions } from "../../parts/adding.js";
import { dropZone, select } from "../../parts/controls.js";
import { toast } from "../../parts/messages.js";
import { card, empty, hint } from "../../parts/panels.js";
import { pagedSlot } from "../../parts/slot.js";
import { songList } from "../../parts/songs.js";
import { taskList } from "../../parts/tasks.js";

const stars = (rating) => "★".repeat(rating);

export function historyTab(user, onChange) {
  const loadPage = (cursor) =>
    get(path`users/${user}/ratings`, { order: "plays", n: 50, cursor }).catch(ifMissing({ items: [] }));
  const note = (song) => count(song.plays, "play");
  const list = pagedSlot(loadPage, ({ items }) =>
    items.length
      ? songList(
          items.map((item) => ({ ...item, id: item.song })),
          { note, actions: ratingControl },
        )
      : empty("No plays yet", "Import a history, or connect a player."),
  );

  function ratingControl(song) {
    const byPlays = ["", song.explicit ? "By plays" : `${song.rating} by plays`];
    const options = [byPlays, ...[5, 4, 3, 2, 1].map((rating) => [rating, stars(rating)])];
    const attributes = {
      class: "rating",
      "aria-label": `Rating of ${titleOf(song)}`,
      disabled: !canWrite(),
      onchange,
    };
    const control = select(options, attributes, song.explicit ? song.rating : "");

    async function onchange() {
      const rating = Number(control.value);
      try {
        const url = path`users/${user}/ratings/${song.id}`;
        await (rating ? put(url, { rating }) : remove(url));
        await Promise.all([list.refresh(), onChange()]);
      } catch (error) {
        control.value = song.explicit ? song.rating : "";
        toast(error.message);
      }
    }
    return control;
  }

  const [tasks, options] = [taskList(), importOptions()];
  const add = async ([file]) => {
    await importFile(tasks, "history", file, { user, ...options.values() });

    await Promise.all([list.refresh(), onChange()]);
  };
  const takeOut = h(
    "a.button",
    { href: path`users/${user}/export`, download: "segue-listener.json" },
    "Download as JSON",
  );
  const aside = card(
    "Listening history",
    hint(
      "A rating follows the play count until one is chosen. A song given one or two stars is never recommended.",
    ),
    canWrite() && [dropZone("Import a history", "From Last.fm, Spotify or ListenBrainz", add), options],
    tasks,
    takeOut,
  );
  return h("div.with-aside", list, aside);
}
