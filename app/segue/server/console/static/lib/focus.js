// Keeping the keyboard's place when a part of the page is drawn again.

const CONTROLS = "a[href], button, input, select, summary";

const rowOf = (element) => element.closest("[data-key]");
const nameOf = (control) => `${rowOf(control)?.dataset.key}\n${control.ariaLabel ?? control.textContent}`;

/**
 * Note where the focus is inside `part`, and return a function that puts it back on the same control.
 * If that has gone, it goes to a row and never to another control, which the next key press would act on.
 */
export function keepFocus(part) {
  const focused = document.activeElement;
  if (!part.contains(focused)) return () => {};
  const rows = () => [...part.querySelectorAll("[data-key]")];
  const [name, row] = [nameOf(focused), rowOf(focused)];
  const position = rows().indexOf(row);
  return () => {
    const same = [...part.querySelectorAll(CONTROLS)].find((control) => nameOf(control) === name);
    const sameRow = rows().find((other) => other.dataset.key === row?.dataset.key);
    const target = same ?? sameRow ?? rows()[position] ?? part;
    if (!same) target.tabIndex = -1;
    target.focus({ preventScroll: true });
  };
}

/**
 * The second click of a double click, or a held key, would act on whatever has taken the first
 * one's place.
 */
export function ignoreRepeats() {
  const ignoring = (isRepeat) => (event) => {
    if (!isRepeat(event) || !event.target.closest("button, a") || event.target.closest(".transport")) return;
    event.preventDefault();
    event.stopPropagation();
  };
  const [secondClick, heldKey] = [({ detail }) => detail > 1, ({ repeat, key }) => repeat && key === "Enter"];
  addEventListener("click", ignoring(secondClick), { capture: true });
  addEventListener("keydown", ignoring(heldKey), { capture: true });
}
