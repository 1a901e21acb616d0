// The one audio player. It outlives the views, and plays on through the list that a song came from.

import { get, path, post, probe } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { clock, titleOf } from "../lib/format.js";
import { songLink } from "../lib/links.js";
import { identity, Queue } from "../lib/queue.js";
import { me } from "../lib/session.js";
import { songArt } from "./covers.js";
import { icon, iconButton } from "./icons.js";
import { attempt, toast } from "./messages.js";

const MOST_CHECKED = 1000;

let queue = new Queue();
// The ids that the service last said this key cannot play, and those that it has yet to be asked about.
const [unplayable, unchecked] = [new Set(), new Set()];
// Where the keyboard was before it jumped to the player.
let cameFrom;

const audio = h("audio", {
  onplay: showState,
  onpause: showState,
  ontimeupdate: showTime,
  ondurationchange: showTime,
  onended: () => start(queue.next),
  onerror: passOver,
});
const about = h("div.about");
const [elapsed, length] = [h("span"), h("span")];
const toggle = iconButton("pause", "Pause", pauseOrResume);
const [previous, next] = [
  iconButton("previous", "Previous", () => start(queue.previous)),
  iconButton("next", "Next", () => start(queue.next)),
];
const seek = h("input", {
  type: "range",
  step: "any",
  "aria-label": "Position",
  oninput: () => {
    audio.currentTime = seek.valueAsNumber;
    showTime();
  },
});

export const player = h(
  "section.player",
  { "aria-label": "Player", "aria-keyshortcuts": "Alt+P", hidden: true },
  audio,
  about,
  h("div.transport", previous, toggle, next),
  h("div.timeline", elapsed, seek, length),
  iconButton("close", "Close the player", stop),
);

addEventListener("keydown", (event) => {
  if (!event.altKey || event.ctrlKey || event.code !== "KeyP" || player.hidden) return;
  event.preventDefault();
  if (player.contains(document.activeElement)) return cameFrom?.focus();
  cameFrom = document.activeElement;
  toggle.focus();
});
navigator.mediaSession?.setActionHandler("previoustrack", () => start(queue.previous));
navigator.mediaSession?.setActionHandler("nexttrack", () => start(queue.next));

/** A `url` stands in for the catalogue's audio. */
const mayPlay = (song) => song.url || (me.audio && song.has_audio);
const canPlay = (song) => mayPlay(song) && !unplayable.has(song.id);

/** A song's cover, which plays it and then the rest of its list, if this key can. */
export function playableCover(song, list = [song], source = null) {
  if (!mayPlay(song)) return h("span.sleeve", songArt(song));
  if (!song.url) checkSoon(song.id);
  const onclick = attempt(() => {
    const isCurrent = queue.current && identity(queue.current) === identity(song);
    queue = new Queue(list.filter(canPlay), source);
    if (!isCurrent) return start(song);
    queue.moveTo(song);
    pauseOrResume();
  });
  const attributes = { "aria-label": `Play ${titleOf(song)}`, "data-song": identity(song), onclick };
  return mark(h("button.sleeve", attributes, songArt(song), h("span.cue", icon("play"), icon("pause"))));
}

export function playButton(songs, source, label = "Play all", attributes = {}) {
  const onclick = attempt(() => play(songs, source));
  return songs.some(mayPlay) && h("button.button.primary", { onclick, ...attributes }, icon("play"), label);
}

export function play(songs, source) {
  if (!songs.some(canPlay)) return toast("Segue has no audio that you can play for these songs.");
  queue = new Queue(songs.filter(canPlay), source);
  start(queue.songs[0]);
}

/** A list has been drawn anew. If it is the one that is playing, the player goes on through these songs. */
export function followList(songs, source) {
  if (!source || source !== queue.source) return;
  queue.replace(songs.filter(canPlay));
  showState();
}

/** For songs that were just disliked, blocked or hidden. */
export function dropFromPlayer(isUnwanted) {
  queue.drop(isUnwanted);
  if (!queue.current || !isUnwanted(queue.current)) showState();
  else if (queue.next) start(queue.next, { paused: audio.paused });
  else stop();
}

/** `has_audio` does not say whether a song is hidden just now, or on a server that this key cannot reach. */
function checkSoon(id) {
  // On failure they stay on offer, and say what is wrong when they are played.
  if (!unchecked.size) setTimeout(() => check().catch(() => {}));
  unchecked.add(id);
}

async function check() {
  const ids = [...unchecked].slice(-MOST_CHECKED);
  unchecked.clear();
  const playable = new Set((await post("playable", { songs: ids })).songs);
  for (const id of ids) unplayable[playable.has(id) ? "delete" : "add"](id);
  for (const sleeve of document.querySelectorAll("button.sleeve"))
    if (unplayable.has(sleeve.dataset.song)) sleeve.replaceWith(h("span.sleeve", sleeve.firstChild));
  queue.drop((song) => unplayable.has(song.id));
}

function start(song, { paused = false } = {}) {
  if (!song) return;
  audio.src = song.url ?? path`songs/${song.id}/audio`;
  queue.moveTo(song);
  const title = song.url ? h("strong", titleOf(song)) : h("a", { href: songLink(song.id) }, titleOf(song));
  fill(about, songArt(song), h("div", title, h("span.hint", song.artist)));
  if (navigator.mediaSession)
    navigator.mediaSession.metadata = new MediaMetadata({ title: titleOf(song), artist: song.artist ?? "" });
  player.hidden = false;
  if (paused) showState();
  else pauseOrResume();
}

/** The audio element gives no cause for a failure, so the service is asked. */
async function passOver() {
  const song = queue.current;
  if (!song) return;
  const refusal = song.url ? null : await probe(audio.src);
  const cause = await causeOf(song, refusal);
  if (song !== queue.current) return;
  toast(`Cannot play ${titleOf(song)}. ${cause}`);
  // With Segue out of reach the next song would fail too, so the list waits.
  if (refusal?.status === 0) return audio.pause();
  if (queue.next) start(queue.next);
  else stop();
}

async function causeOf(song, refusal) {
  if (!refusal) return "This browser does not know its format, or the file is damaged.";
  if (refusal.status !== 404) return refusal.message;
  const stored = await get(path`songs/${song.id}`).catch(() => null);
  if (!stored) return "It has been hidden or removed.";
  const now = new Date();
  const outOfDates = new Date(stored.available_from) > now || new Date(stored.available_until ?? NaN) <= now;
  if (stored.hidden || stored.withdrawn || outOfDates) return "It has been hidden.";
  return stored.missing ? "Its file has gone." : refusal.message;
}

function pauseOrResume() {
  if (audio.error) audio.load();
  // A real failure also fires `error`; the promise fails besides when another song cuts in.
  if (audio.paused) audio.play().catch(showState);
  else audio.pause();
}

function stop() {
  audio.pause();
  queue = new Queue();
  if (player.contains(document.activeElement)) (cameFrom ?? document.querySelector("main")).focus();
  player.hidden = true;
  showState();
}

function mark(sleeve) {
  const isCurrent = !!queue.current && sleeve.dataset.song === identity(queue.current);
  sleeve.ariaPressed = String(isCurrent && !audio.paused);
  return sleeve;
}

function showState() {
  document.querySelectorAll("button.sleeve").forEach(mark);
  toggle.ariaLabel = audio.paused ? "Play" : "Pause";
  toggle.title = `${toggle.ariaLabel} (Alt+P comes here, and goes back)`;
  fill(toggle, icon(audio.paused ? "play" : "pause"));
  // A disabled button would drop the keyboard's focus.
  [previous.ariaDisabled, next.ariaDisabled] = [String(!queue.previous), String(!queue.next)];
}

function showTime() {
  const duration = Number.isFinite(audio.duration) ? audio.duration : 0;
  seek.max = duration;
  seek.value = audio.currentTime;
  seek.ariaValueText = `${clock(audio.currentTime)} of ${clock(duration)}`;
  fill(elapsed, clock(audio.currentTime));
  fill(length, clock(duration));
}
