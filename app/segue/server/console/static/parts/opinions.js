// What a listener can say of a song. Each change reaches the player at once, and can be undone.

import { get, path, put, remove } from "../lib/api.js";
import { titleOf } from "../lib/format.js";
import { addRule, readRules, removeRule, ruleKey } from "../lib/rules.js";
import { picked } from "./dialogs.js";
import { iconButton } from "./icons.js";
import { attempt, offerUndo, toast } from "./messages.js";
import { dropFromPlayer } from "./player.js";

const [LIKE, DISLIKE] = [5, 1];
const HIGHEST_DISLIKE = 2;

export const stars = (rating) => "★".repeat(rating);

/** `rating` is 1 to 5, or 0 for none. Gives the change that `offerUndo` does, as does `block`. */
export async function rate(user, song, rating) {
  const url = path`users/${user}/ratings/${song.id}`;
  const before = (await get(url)).rating;
  const save = async (rating) => {
    await (rating ? put(url, { rating }) : remove(url));
    const isCopy = (other) => other.id === song.id || (song.recording && other.recording === song.recording);
    if (rating && rating <= HIGHEST_DISLIKE) dropFromPlayer(isCopy);
  };
  await save(rating);
  const verb = { [LIKE]: "Liked", [DISLIKE]: "Disliked", 0: "Removed the rating of" }[rating] ?? "Rated";
  return offerUndo(`${verb} ${titleOf(song)}.`, () => save(before));
}

/** `kind` is "artist" or "album". */
export async function block(user, kind, { id, name }) {
  // Many albums share a name, and an artist's name also outlasts a merge.
  const rule = { field: `not_${kind}`, value: kind === "artist" ? name : id, months: [] };
  if ((await readRules(user)).map(ruleKey).includes(ruleKey(rule)))
    return toast(`A rule already blocks ${name}.`);
  await addRule(user, rule);
  dropFromPlayer((song) => (kind === "artist" ? song.artist_ids?.includes(id) : song.album_id === id));
  return offerUndo(`${name} will not be played.`, () => removeRule(user, rule));
}

/** A song's buttons in a listener's list. `onDone(song, change)` follows each change. */
export function opinionButtons(user, song, onDone) {
  const acting = (work) =>
    attempt(async () => {
      const change = await work();
      if (change) await onDone(song, change);
    });
  const rating = (name, verb, rating) =>
    iconButton(
      name,
      `${verb} ${titleOf(song)}`,
      acting(() => rate(user, song, rating)),
    );
  const more = acting(async () => {
    const artists = await Promise.all(song.artist_ids.map((id) => get(path`artists/${id}`)));
    const album = song.album_id && { id: song.album_id, name: song.album };
    const options = artists.map((artist) => [["artist", artist], `Never play ${artist.name}`]);
    if (album) options.push([["album", album], `Never play the album ${album.name}`]);
    const blocked = await picked(titleOf(song), options);
    return blocked && block(user, ...blocked);
  });
  return [
    rating("like", "Like", LIKE),
    rating("dislike", "Dislike", DISLIKE),
    (song.artist_ids.length > 0 || song.album_id) && iconButton("more", `More for ${titleOf(song)}`, more),
  ];
}
