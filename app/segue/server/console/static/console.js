// The entry point: the sign-in page, or the console.

import { showFrame } from "./frame.js";
import { fill } from "./lib/dom.js";
import { ignoreRepeats } from "./lib/focus.js";
import { me, readSession, signIn } from "./lib/session.js";
import { sleeveWall } from "./parts/covers.js";
import { attempt } from "./parts/messages.js";

const page = document.getElementById("sign-in");
const form = page.querySelector("form");
const showFault = (error) => fill(form.querySelector(".fault"), error.message);

function enter() {
  page.remove();
  // The session has ended or its key was revoked. Starting over keeps the address, and drops all else.
  addEventListener("unauthorized", () => location.reload(), { once: true });
  showFrame();
}

const submit = attempt(() => signIn(form.elements.key.value).then(enter, showFault));
form.addEventListener("submit", (event) => {
  event.preventDefault();
  submit();
});
ignoreRepeats();

await readSession().catch(showFault);
if (me.scope) {
  enter();
} else {
  page.append(sleeveWall());
  page.hidden = false;
  form.elements.key.focus();
}
