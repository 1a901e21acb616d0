import { link } from "../../lib/links.js";
import { isAdmin } from "../../lib/session.js";
import { pageHead, tabs } from "../../parts/panels.js";

export function appsHead(page) {
  const entries = [isAdmin() && [link("keys"), "Keys"], [link("placements"), "Placements"]];
  const lede =
    "An app calls the API with a key, and asks for a list by its placement. Players connect on a listener's page.";
  return [pageHead("Apps", lede), tabs("Apps", entries.filter(Boolean), link(page))];
}
