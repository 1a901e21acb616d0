// Which song is playing, and which come before and after it.

export const identity = (song) => song.url ?? song.id;

export class Queue {
  #played = new Set();
  // How many songs came before the current one when it was last on the list.
  #position = 0;
  current = null;

  /** `source` names the list, so that the queue can follow when that list changes. */
  constructor(songs = [], source = null) {
    this.songs = songs;
    this.source = source;
  }

  moveTo(song) {
    this.current = song;
    this.#played.add(identity(song));
    this.#position = Math.max(this.#index(), 0);
  }

  /** If the current song is not among them, the first that has not been played comes next. */
  replace(songs) {
    this.songs = songs;
    this.#position = Math.max(this.#index(), 0);
  }

  drop(isUnwanted) {
    this.#position -= this.songs.slice(0, this.#position).filter(isUnwanted).length;
    this.songs = this.songs.filter((song) => !isUnwanted(song));
  }

  get previous() {
    return this.songs[this.#position - 1];
  }

  get next() {
    if (this.#index() >= 0) return this.songs[this.#index() + 1];
    return this.songs.slice(this.#position).find((song) => !this.#played.has(identity(song)));
  }

  #index() {
    return this.songs.findIndex((song) => this.current && identity(song) === identity(this.current));
  }
}
