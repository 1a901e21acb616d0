// What the visitor has chosen on this page, kept so that Back finds it as they left it.

const notesByVisit = new Map();

const query = () => new URLSearchParams(location.hash.split("?")[1]);

/** Choices are in the address, so a reload or a link keeps them too. */
export const chosen = (name) => query().get(name);

export function choose(changes) {
  const given = Object.entries({ ...Object.fromEntries(query()), ...changes }).filter(([, value]) => value);
  const address = [location.hash.split("?")[0] || "#/", new URLSearchParams(given)].filter(String).join("?");
  history.replaceState(history.state, "", address);
}

/** An object that lasts as long as this entry of the browser's history, for what no link should carry. */
export function notes() {
  if (!history.state) history.replaceState(Math.random(), "");
  if (!notesByVisit.has(history.state)) notesByVisit.set(history.state, {});
  return notesByVisit.get(history.state);
}


// Following a link to this very page would replace its entry with one that has no notes.
addEventListener("click", (event) => {
  const isPlain = !(event.ctrlKey || event.metaKey || event.shiftKey);
  if (isPlain && event.target.closest("a")?.href === location.href) event.preventDefault();
});
