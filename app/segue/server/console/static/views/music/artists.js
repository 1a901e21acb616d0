// One artist, or one album.

import { get, path, post } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { clock, count, dotted } from "../../lib/format.js";
import { link } from "../../lib/links.js";
import { canEditCatalogue, canWrite, isListener, me } from "../../lib/session.js";
import { button } from "../../parts/controls.js";
import { art } from "../../parts/covers.js";
import { confirmed, pickedArtist } from "../../parts/dialogs.js";
import { block } from "../../parts/opinions.js";
import { portrait, sectionHead } from "../../parts/panels.js";
import { play, playButton } from "../../parts/player.js";
import { albumShelf, artistShelf } from "../../parts/shelves.js";
import { pagedSlot, slot } from "../../parts/slot.js";
import { songFlags, songList } from "../../parts/songs.js";
import { songNote } from "./browsing.js";

const SIMILAR = { n: 6 };
const MOST_ALBUMS = 200;
const MOST_TRACKS = 500;

export const artistView = (id) =>
  page("artist", id, (artist, url) => ({
    details: count(artist.songs, "song"),
    action: canEditCatalogue() && button("Merge…", () => merge(artist, url)),
    sections: [
      shelfOf("Albums", () => get("albums", { artist: artist.id, n: MOST_ALBUMS }), albumShelf),
      songsOf({ artist: artist.id, n: 20 }, { note: songNote }),
      shelfOf("Similar artists", () => get(`${url}/similar`, SIMILAR), artistShelf),
    ],
  }));

export const albumView = (id) =>
  page("album", id, (album, url) => ({
    details: dotted(album.artist, album.released?.slice(0, 4), count(album.songs, "song")),
    sections: [
      songsOf({ album: album.id, n: MOST_TRACKS }, { note: trackNote, order: byTrack }),
      shelfOf("Similar albums", () => get(`${url}/similar`, SIMILAR), albumShelf),
    ],
  }));

const byTrack = (a, b) => (a.disc ?? 1) - (b.disc ?? 1) || (a.track ?? 0) - (b.track ?? 0);

const trackNote = ({ disc, track, duration_s: duration }) =>
  h(
    "span.reason",
    dotted(disc > 1 && `Disc ${disc}`, track && `Track ${track}`, duration && clock(duration)),
  );

function page(kind, id, describe) {
  const url = path`${kind}s/${id}`;
  const radio = async () => play((await get(`${url}/radio`)).items);
  return slot(
    () => get(url),
    (subject) => {
      const { details, action, sections } = describe(subject, url);
      const head = portrait(
        h(`span.sleeve.of-${kind}s`, art(`${kind}s`, subject.id)),
        subject.name,
        h("p.lede", details),
        me.audio && button("Play radio", radio),
        isListener() && canWrite() && button(`Never play this ${kind}`, () => block(me.user, kind, subject)),
        action,
      );
      return h("div.sections", head, sections);
    },
  );
}

function songsOf(query, { note, order = () => 0 }) {
  const draw = ({ items }) => {
    const [songs, source] = [items.toSorted(order), JSON.stringify(query)];
    return [
      sectionHead("Songs", playButton(songs, source)),
      songList(songs, { note, actions: songFlags, source }),
    ];
  };
  return pagedSlot((cursor) => get("songs", { ...query, cursor }), draw);
}

/** A list that is only a fallback says nothing of this artist or album, and is left out. */
const shelfOf = (title, load, shelf) =>
  slot(load, ({ items, fallback }) => items.length > 0 && !fallback && [h("h2", title), shelf(items)]);

async function merge(artist, url) {
  const into = await pickedArtist(`Who is ${artist.name} another name for?`, { except: artist.id });
  const consequence = `Every song and listen under that name will count for ${into?.name}. This cannot be undone.`;
  if (!into || !(await confirmed(`Merge ${artist.name} into ${into.name}?`, consequence, "Merge"))) return;
  const kept = await post(`${url}/merge`, { into: into.id });
  location.replace(link("artists", kept.id));
}
