// Who is signed in. The service enforces all of this; the console only leaves out what would be refused.

import { get, post, remove } from "./api.js";
import { announceSignOut } from "./forgetting.js";

const SESSION = "console/session";

/**
 * `scope` is null when signed out; `user` is set for a key bound to one listener; `audio` lets it
 * play songs.
 */
export const me = { scope: null, user: null, audio: false };

export const isAdmin = () => me.scope === "admin";
export const isListener = () => me.user !== null;
export const canWrite = () => me.scope !== "read";
export const canEditCatalogue = () => canWrite() && !isListener();

export async function readSession() {
  Object.assign(me, await get(SESSION));
}

export async function signIn(key) {
  await post(SESSION, { key });
  await readSession();
  if (!me.scope) throw new Error("The key is right, but your browser refused the session cookie.");
}

export async function signOut() {
  await remove(SESSION);
  announceSignOut();
  location.replace(location.pathname);
}
