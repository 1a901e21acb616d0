// A page can hold a key. None may outlast a sign-out, in the back/forward cache or in another tab.

const signOuts = new BroadcastChannel("segue-sign-outs");

export const announceSignOut = () => signOuts.postMessage(null);

signOuts.onmessage = () => location.reload();
addEventListener("pagehide", ({ persisted }) => persisted && document.body.replaceChildren());
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
