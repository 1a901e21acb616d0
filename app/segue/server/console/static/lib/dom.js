// Every element is made here. A string only ever becomes a text node, never markup.

/** `h("a.button.primary", { href, onclick }, ...children)`; the attributes may be left out. */
export const h = (name, ...rest) => make((tag) => document.createElement(tag), name, rest);

export const svg = (name, ...rest) =>
  make((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag), name, rest);

/** Replace an element's children. Lists are flattened, and null, false and "" are left out. */
export function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity)) if (child || child === 0) element.append(child);
  return element;
}

/** As `dotted`, for elements and text alike. */
export const joined = (parts) => parts.filter(Boolean).map((part, index) => [index > 0 && " · ", part]);

function make(create, name, rest) {
  const [tag, ...classes] = name.split(".");
  const element = create(tag);
  if (classes.length) element.classList.add(...classes);
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [key, value] of Object.entries(attributes)) {
    if (value === null || value === undefined || value === false) continue;
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else if (key.startsWith("--")) element.style.setProperty(key, value);
    else element.setAttribute(key, value === true ? "" : value);
  }
  return fill(element, rest);
}
