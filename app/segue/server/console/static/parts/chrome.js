// What the console and the API reference both have around their content.

import { h } from "../lib/dom.js";
import { switchTheme } from "../lib/theme.js";
import { iconButton } from "./icons.js";

export const brand = (href) =>
  h("a.brand", { href }, h("img", { src: "console/static/icon.svg", alt: "" }), "Segue");

export const themeButton = () => iconButton("theme", "Switch between light and dark", switchTheme);

// A button, since the address's fragment already names the view.
export const skipLink = (main) => h("button.button.skip", { onclick: () => main.focus() }, "Skip to content");
