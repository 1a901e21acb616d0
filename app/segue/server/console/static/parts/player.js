// The one audio player. It outlives the views, and plays on through the list that a song came from.

import { path } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { clock, titleOf } from "../lib/format.js";
import { cover } from "./covers.js";
import { icon, iconButton } from "./icons.js";
import { attempt, toast } from "./messages.js";

let queue = [];
let current = null;

const audio = h("audio", {
  onplay: showState,
  onpause: showState,
  ontimeupdate: showTime,
  ondurationchange: showTime,
  onended: () => step(1),
  onerror: () => {
    if (!current) return;
    toast(`Cannot play ${titleOf(current)}: its file has gone, or this browser does not know its format.`);
    stop();
  },
});
const about = h("div.about");
const [elapsed, length] = [h("span"), h("span")];
const toggle = iconButton("pause", "Pause", pauseOrResume);
const [previous, next] = [
  iconButton("previous", "Previous", () => step(-1)),
  iconButton("next", "Next", () => step(1)),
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
  { "aria-label": "Player", hidden: true },
  audio,
  about,
  h("div.transport", previous, toggle, next),
  h("div.timeline", elapsed, seek, length),
  iconButton("close", "Close the player", stop),
);

/** A song's cover, which plays it if it has audio. A `url` stands in for the catalogue's audio. */
export function playableCover(song, list = [song]) {
  if (!song.has_audio) return h("span.sleeve", cover(song));
  const onclick = attempt(() => {
    queue = list.filter((other) => other.has_audio);
    if (current && identity(current) === identity(song)) return pauseOrResume();
    start(song);
  });
  const attributes = { "aria-label": `Play ${titleOf(song)}`, "data-song": identity(song), onclick };
  return mark(h("button.sleeve", attributes, cover(song), h("span.cue", icon("play"), icon("pause"))));
}

const identity = (song) => song.url ?? song.id;

function neighbour(offset) {
  return queue[queue.findIndex((song) => identity(song) === identity(current)) + offset];
}

function start(song) {
  audio.src = song.url ?? path`songs/${song.id}/audio`;
  current = song;
  fill(about, cover(song), h("div", h("strong", titleOf(song)), h("span.hint", song.artist)));
  player.hidden = false;
  pauseOrResume();
}

function step(offset) {
  if (neighbour(offset)) start(neighbour(offset));
}

function pauseOrResume() {
  // A real failure also fires `error`; the promise fails besides when another song cuts in.
  if (audio.paused) audio.play().catch(showState);
  else audio.pause();
}

function stop() {
  audio.pause();
  current = null;
  player.hidden = true;
  showState();
}

function mark(sleeve) {
  sleeve.ariaPressed = String(!!current && !audio.paused && sleeve.dataset.song === identity(current));
  return sleeve;
}

function showState() {
  document.querySelectorAll("button.sleeve").forEach(mark);
  if (!current) return;
  toggle.ariaLabel = toggle.title = audio.paused ? "Play" : "Pause";
  fill(toggle, icon(audio.paused ? "play" : "pause"));
  [previous.disabled, next.disabled] = [!neighbour(-1), !neighbour(1)];
}

function showTime() {
  const duration = Number.isFinite(audio.duration) ? audio.duration : 0;
  seek.max = duration;
  seek.value = audio.currentTime;
  seek.ariaValueText = `${clock(audio.currentTime)} of ${clock(duration)}`;
  fill(elapsed, clock(audio.currentTime));
  fill(length, clock(duration));
}
