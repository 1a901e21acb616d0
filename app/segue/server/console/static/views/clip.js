import { upload, withQuery } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { clock, dotted, percent } from "../lib/format.js";
import { genreBars, spectrogram } from "../parts/charts.js";
import { dropZone } from "../parts/controls.js";
import { empty, hint, pageHead } from "../parts/panels.js";
import { playableCover } from "../parts/player.js";
import { slot } from "../parts/slot.js";
import { songList } from "../parts/songs.js";
import { traits } from "../parts/traits.js";

const CLASSIFY = withQuery("classify", { similar: 10, spectrogram: true });

export function clipView() {
  const result = h("div", { "aria-live": "polite" });
  const listen = ([file]) =>
    fill(
      result,
      slot(
        () => upload("POST", CLASSIFY, file),
        (heard) => report(file, heard),
        { once: true },
      ),
    );
  return [
    pageHead(
      "What does it sound like?",
      "Segue listens to a clip, names its genres, tempo and moods, and finds the nearest songs. It keeps nothing.",
    ),
    dropZone(
      "Drop a clip, or choose a file",
      "A few seconds or a whole song, in any common audio format",
      listen,
    ),
    result,
  ];
}

function report(file, heard) {
  const { genre, genres, kind, duration_s: duration, model, similar, spectrogram: bands } = heard;
  const clip = { id: file.name, artist: "Your clip", genre, has_audio: true, url: URL.createObjectURL(file) };
  const verdict = h(
    "div",
    h("h2", kind === "speech" ? "Speech" : `${percent(genres[genre])} ${genre}`),
    hint(dotted(file.name, clock(duration))),
  );
  const caption = h(
    "figcaption.hint",
    "Time runs left to right, and pitch from low to high. Brighter is louder.",
  );
  const nearest = similar.length
    ? songList(similar, { note: () => null })
    : empty("Nothing to compare it with", "Add songs with audio to the catalogue.");
  return h(
    "div.with-aside.aside-first",
    h(
      "section.card",
      h("div.portrait", playableCover(clip), verdict),
      genreBars(genres),
      traits(heard),
      hint(`Heard by the model ${model}.`),
    ),
    h(
      "section.stack",
      h("figure.spectrogram", spectrogram(bands), caption),
      h("h2", "Nearest songs"),
      nearest,
    ),
  );
}
