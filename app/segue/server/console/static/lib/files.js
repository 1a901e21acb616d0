// The files of a drop or a choice, with those inside folders. Each has a `path`, as far as the
// browser tells it.

const isShown = (file) => !file.path.split("/").some((part) => part.startsWith(".") || part === "__MACOSX");
const inOrder = (files) => files.sort((a, b) => a.path.localeCompare(b.path, "en", { numeric: true }));
const withPath = (file, path) => Object.assign(file, { path });

export function chosenFiles(input) {
  const files = [...input.files].map((file) => withPath(file, file.webkitRelativePath || file.name));
  return input.webkitdirectory ? inOrder(files.filter(isShown)) : files;
}

/** Call it during the event: afterwards the browser empties `transfer`. */
export async function droppedFiles(transfer) {
  const read = async (item) => {
    const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
    if (entry?.isDirectory) return inOrder((await filesIn(entry)).filter(isShown));
    return file ? withPath(file, file.name) : [];
  };
  return (await Promise.all([...transfer.items].map(read))).flat();
}

async function filesIn(entry) {
  if (entry.isFile) return withPath(await new Promise(entry.file.bind(entry)), entry.fullPath.slice(1));
  const [reader, entries] = [entry.createReader(), []];
  // Each read gives only some of them.
  for (let more; (more = await new Promise(reader.readEntries.bind(reader))).length;) entries.push(...more);
  return (await Promise.all(entries.map(filesIn))).flat();
}
