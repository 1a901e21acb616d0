// Light or dark: the system's choice, until the visitor makes their own.

const STORED = "segue-theme";
const root = document.documentElement;

root.style.colorScheme = localStorage.getItem(STORED) ?? "";

export function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (root.style.colorScheme || system) === "dark" ? "light" : "dark";
  root.style.colorScheme = next === system ? "" : next;
  localStorage.setItem(STORED, root.style.colorScheme);
}
