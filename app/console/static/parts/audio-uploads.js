// Audio files, each uploaded as a song of its own.

import { path, upload, watch } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, hash, number } from "../lib/format.js";
import { hint } from "./panels.js";
import { progress } from "./tasks.js";

const SAMPLE_BYTES = 65_536;
const MOST_NAME_CHARACTERS = 200;

export async function uploadSongs(files, show) {
  const [jobs, faults] = [new Map(), []];
  const noting = (file) => (error) => faults.push(h("li", `${file.name}: ${error.message}`));
  const report = (verb, done, total) =>
    show(progress(done, total), hint(`${verb} ${number(Math.floor(done) + 1)} of ${number(total)}`));

  for (const [index, file] of files.entries()) {
    const onUpload = (share) => report("Uploading", index + share * 0.99, files.length);
    await songId(file)
      .then(async (id) => jobs.set(file, await upload("PUT", path`songs/${id}/audio`, file, onUpload)))
      .catch(noting(file));
  }
  for (const [index, [file, job]] of [...jobs].entries()) {
    report("Listening to", index, jobs.size);
    await watch(job).catch(noting(file));
  }
  return [hint(`Added ${count(files.length - faults.length, "song")}.`), h("ul.fault", faults)];
}

/** The same file always gets the same id, and two albums' "01 Intro.mp3" do not replace each other. */
async function songId(file) {
  const middle = Math.floor(file.size / 2);
  const sample = new Uint8Array(await file.slice(middle, middle + SAMPLE_BYTES).arrayBuffer());
  const name = [...file.name.replace(/\.\w+$/, "")].slice(0, MOST_NAME_CHARACTERS).join("");
  return `${name} #${hash([...sample, file.size]).toString(36)}`;
}
