import { get, ifMissing, path, post, remove } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { count, dotted, titleOf, when } from "../../lib/format.js";
import { choose, chosen } from "../../lib/place.js";
import { canWrite } from "../../lib/session.js";
import { HISTORY_SOURCES, importFiles, importOptions, MANY } from "../../parts/adding.js";
import { button, choice, chosenOf, dropZone } from "../../parts/controls.js";
import { confirmed, picked, pickedSong } from "../../parts/dialogs.js";
import { iconButton } from "../../parts/icons.js";
import { attempt, toast } from "../../parts/messages.js";
import { rate, stars } from "../../parts/opinions.js";
import { badge, card, empty, hint } from "../../parts/panels.js";
import { pagedSlot, refreshPage, slot } from "../../parts/slot.js";
import { songList } from "../../parts/songs.js";
import { taskList } from "../../parts/tasks.js";

const LISTS = { recent: recentListens, played: mostPlayed, unmatched: unmatchedListens };
const LABELS = [
  ["recent", "Recent"],
  ["played", "Most played"],
  ["unmatched", "Unmatched"],
];
const RATINGS = [
  [5, "Love it"],
  [4, "Like it"],
  [3, "It will do"],
  [2, "Dislike it"],
  [1, "Never again"],
].map(([rating, meaning]) => [rating, `${stars(rating)} ${meaning}`]);

export function historyTab(user) {
  // Imported counts have no listens, and would leave the first list empty.
  const hasOnlyCounts = async () => {
    const { plays, listens } = await get(path`users/${user}`).catch(ifMissing({}));
    return plays > 0 && !listens;
  };
  const lists = (onlyCounts) => {
    if (onlyCounts && !chosen("show")) choose({ show: "played" });
    const place = h("div");
    const show = (name) => fill(place, LISTS[name](user));
    return [h("div", choice("Show", "show", LABELS, show)), show(chosenOf("show", LABELS))];
  };
  return h("div.with-aside", slot(hasOnlyCounts, lists, { once: true }), importCard(user));
}

function pagesOf(url, query, draw, nothing) {
  const loadPage = (cursor) => get(url, { ...query, n: 50, cursor }).catch(ifMissing({ items: [] }));
  return pagedSlot(loadPage, ({ items }) => (items.length ? draw(items) : nothing), { name: url });
}

function recentListens(user) {
  const note = ({ id, at, skipped }) =>
    h(
      "span.reason",
      dotted(at ? when(at) : "At an unknown time", skipped && "skipped"),
      !id && [" ", badge("no song yet")],
    );
  async function forget(listen) {
    const question = `Delete this listen of ${titleOf(listen)}?`;
    if (!(await confirmed(question, "It will no longer count. This cannot be undone.", "Delete"))) return;
    await remove(path`users/${user}/listens/${listen.key}`);
    await refreshPage();
  }
  const actions = (listen) =>
    canWrite() && [
      !listen.id && matchButton(user, listen),
      iconButton(
        "close",
        `Delete this listen of ${titleOf(listen)}`,
        attempt(() => forget(listen)),
      ),
    ];
  // The player finds out which of them have audio.
  const asSong = (listen) => ({ ...listen, key: listen.id, id: listen.song, has_audio: !!listen.song });
  return pagesOf(
    path`users/${user}/listens`,
    {},
    (items) => songList(items.map(asSong), { note, actions }),
    empty("No listens yet", "Import a history, or connect a player."),
  );
}

function mostPlayed(user) {
  // The rating that the service derives from a play count is nobody's opinion, so it is not shown.
  const asSong = (item) => ({ ...item, id: item.song, rating: item.explicit ? item.rating : 0 });
  async function askForRating(song) {
    const rating = await picked(`Rate ${titleOf(song)}`, [...RATINGS, [0, "No rating"]]);
    if (rating === null || rating === song.rating) return;
    await rate(user, song, rating);
    await refreshPage();
  }
  function actions(song) {
    const title = song.rating ? `Rated ${song.rating} of 5` : null;
    if (!canWrite()) return title && h("span", { role: "img", "aria-label": title }, stars(song.rating));
    const attributes = { "aria-label": `Rate ${titleOf(song)}`, title };
    return button(stars(song.rating) || "Rate", () => askForRating(song), attributes);
  }
  return pagesOf(
    path`users/${user}/ratings`,
    { order: "plays" },
    (items) => songList(items.map(asSong), { note: (song) => count(song.plays, "play"), actions }),
    empty("No song has been played yet", "Listens that no song fits are under Unmatched."),
  );
}

function unmatchedListens(user) {
  const note = ({ album, listens }) => h("span.reason", dotted(count(listens, "listen"), album));
  const actions = (names) => canWrite() && matchButton(user, names);
  const withKey = (names) => ({ ...names, key: dotted(names.artist, names.title, names.album) });
  return pagesOf(
    path`users/${user}/unmatched`,
    {},
    (items) => [
      hint("These count as soon as their song arrives. Match one by hand if it is here under another name."),
      songList(items.map(withKey), { note, actions }),
    ],
    empty("Nothing is unmatched", "Every listen has found its song."),
  );
}

function matchButton(user, { artist, title }) {
  const match = async () => {
    const advice = "Every listen under these names will count for it, now and later.";
    const song = await pickedSong(`Which song is ${title} by ${artist}?`, { words: title, advice });
    if (!song) return;
    const { listens } = await post(path`users/${user}/matches`, { artist, title, song: song.id });
    toast(`Matched ${count(listens, "listen")} to ${titleOf(song)}.`);
    await refreshPage();
  };
  return artist && title && button("Match", match, { "aria-label": `Match ${title}` });
}

function importCard(user) {
  const [tasks, options] = [taskList(), importOptions()];
  const add = (files) =>
    importFiles(tasks, "history", files, { user, ...options.values() }).then(refreshPage);
  return card(
    "Listening history",
    hint(
      "Plays teach Segue by themselves, so no song needs a rating. One or two stars keep it off every list.",
    ),
    canWrite() && [dropZone("Import a history", HISTORY_SOURCES, add, MANY), options],
    tasks,
    h("a.button", { href: path`users/${user}/export`, download: "segue-listener.json" }, "Download as JSON"),
  );
}
