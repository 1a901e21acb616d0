// Sending audio files. The service finds or makes each one's song.

import { finish, upload } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, number } from "../lib/format.js";
import { button } from "./controls.js";
import { hint } from "./panels.js";
import { progress } from "./tasks.js";

// What lies beside the music in a folder. Anything else is sent, and the service decides.
const NOT_AUDIO =
  /\.(jpe?g|png|gif|webp|bmp|tiff?|pdf|txt|md|nfo|log|cue|lrc|m3u8?|pls|sfv|md5|ini|db|json|[ct]sv)$/i;

export async function uploadSongs(dropped, show, tools) {
  const files = dropped.filter((file) => file.path === file.name || !NOT_AUDIO.test(file.name));
  const [sent, faults, songs] = [[], [], new Set()];
  const noting = (file) => (error) => faults.push(h("li", `${file.path}: ${error.message}`));
  const report = (verb, done, total) =>
    show(progress(done, total), hint(`${verb} ${number(Math.floor(done) + 1)} of ${number(total)}`));
  let unsent = files.length;
  let stopped = false;

  tools.append(button("Stop sending", () => (stopped = true)));
  for (const [index, file] of files.entries()) {
    if (stopped) break;
    const onUpload = (share) => report("Uploading", index + share * 0.99, files.length);
    await upload("POST", "audio", file, onUpload).then((job) => sent.push({ file, job }), noting(file));
    unsent--;
  }
  tools.remove();
  for (const [index, { file, job }] of sent.entries()) {
    report("Listening to", index, sent.length);
    await finish(job).then(({ result }) => result.song && songs.add(result.song), noting(file));
  }
  return [
    hint(`Added the audio of ${count(songs.size, "song")}.`),
    unsent > 0 && hint(`Stopped before the last ${count(unsent, "file")}.`),
    dropped.length > files.length &&
      hint(`Passed over ${count(dropped.length - files.length, "other file")}.`),
    faults.length > 0 && h("ul.fault", faults),
  ];
}
