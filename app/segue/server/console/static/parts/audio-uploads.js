// Audio files, each uploaded as a song of its own.

import { get, patch, path, remove, upload, watch } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, hash, number } from "../lib/format.js";
import { hint } from "./panels.js";
import { progress } from "./tasks.js";

const SAMPLE_BYTES = 65_536;
const MOST_NAME_CHARACTERS = 200;

export async function uploadSongs(files, show) {
  const [sent, faults] = [[], []];
  const noting = (file) => (error) => faults.push(h("li", `${file.name}: ${error.message}`));
  const report = (verb, done, total) =>
    show(progress(done, total), hint(`${verb} ${number(Math.floor(done) + 1)} of ${number(total)}`));

  for (const [index, file] of files.entries()) {
    const onUpload = (share) => report("Uploading", index + share * 0.99, files.length);
    const send = async (id) =>
      sent.push({ file, id, job: await upload("PUT", path`songs/${id}/audio`, file, onUpload) });
    await songId(file).then(send).catch(noting(file));
  }
  for (const [index, entry] of sent.entries()) {
    report("Listening to", index, sent.length);
    await settle(entry).catch(noting(entry.file));
  }
  return [hint(`Added ${count(files.length - faults.length, "song")}.`), h("ul.fault", faults)];
}

/** A song without tags is named after its file. A file that is not audio, such as cover art, leaves no song. */
async function settle({ file, id, job }) {
  const failure = await watch(job).then(
    () => null,
    (error) => error,
  );
  const url = path`songs/${id}`;
  const song = await get(url);
  if (song.analysis === "failed" && !song.has_audio) await remove(url);
  else if (!song.title) await patch(url, { title: nameOf(file) });
  if (failure) throw failure;
}

const nameOf = (file) => [...file.name.replace(/\.\w+$/, "")].slice(0, MOST_NAME_CHARACTERS).join("");

/** The same file always gets the same id, and two albums' "01 Intro.mp3" do not replace each other. */
async function songId(file) {
  const middle = Math.floor(file.size / 2);
  const sample = new Uint8Array(await file.slice(middle, middle + SAMPLE_BYTES).arrayBuffer());
  return `${nameOf(file)} #${hash([...sample, file.size]).toString(36)}`;
}
