import { h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { listenerLink } from "../lib/links.js";
import { cover } from "./covers.js";

export const avatar = (id) => h("div.avatar", cover({ id }));

export function people(listeners) {
  const naming = ({ id, plays }) =>
    h("div.naming", h("span.title", id), h("span.artist", count(plays, "play")));
  const person = (listener) =>
    h("li", h("a", { href: listenerLink(listener.id) }, avatar(listener.id), naming(listener)));
  return h("ul.people", listeners.map(person));
}
