// The console's own addresses. They live in the fragment, so the service needs no route for them.

export const link = (...segments) => `#/${segments.filter(Boolean).map(encodeURIComponent).join("/")}`;

export const songLink = (id) => link("songs", id);
export const listenerLink = (id, ...tab) => link("listeners", id, ...tab);

export const currentSegments = () => location.hash.slice(2).split("?")[0].split("/").map(decodeURIComponent);
