"""What was played around the session's songs in earlier sittings.

The sittings are kept whole, with an index of where each song occurs, and are searched for each list.
"""

from typing import ClassVar

import numpy as np

from segue.engine.inputs import NONE, Floats, Ints, Longs
from segue.engine.kernels import kernel
from segue.engine.settings import SETTINGS
from segue.engine.signals.base import Candidates, Signal, Taste, Training
from segue.engine.signals.slots import Reach, fill_roots, mark, slot_of, unmark

_SETTINGS = SETTINGS.sequence
_MOST_SCANNED = 10 * _SETTINGS.occurrences
_FROM_SITTINGS = {
    # Around the last song.
    "next_to_last": 2.0,
    "after_last": 4.0,
    "before_last": 1.0,
    "after_last_lately": 1.0,
    # Around each of the last songs, the later ones counting most.
    "in_step": 2.0,  # as far after that song as the session has come since
    "nearby": 1.0,
    "after_run": 3.0,  # after two or more of them in the same order
    # In the sittings that have most in common with the session.
    "alike": 1.0,
    "alike_lately": 0.0,
    "alike_in_step": 1.0,
    "most_alike": 0.0,
    "freshest": 0.0,
    "reached_from": 0.0,  # how many of the last songs
}
_FROM_SESSION = ("in_session", "session_plays", "is_last", "session_length", "session_repeats", "last_known")
NEXT, AFTER, BEFORE, AFTER_LATELY, IN_STEP, NEARBY, AFTER_RUN = range(7)
ALIKE, ALIKE_LATELY, ALIKE_IN_STEP, MOST_ALIKE, FRESHEST, REACHED_FROM = range(7, len(_FROM_SITTINGS))
_LAST_SOURCE, _FIRST_SOURCE, _WIDTH = range(len(_FROM_SITTINGS), len(_FROM_SITTINGS) + 3)  # only in the table
IN_SESSION, SESSION_PLAYS, IS_LAST, SESSION_LENGTH, SESSION_REPEATS, LAST_KNOWN = range(len(_FROM_SESSION))


class Sequence(Signal):
    name = "sequence"
    columns = _FROM_SITTINGS | dict.fromkeys(_FROM_SESSION, 0.0)
    reason, reason_columns = "follows", tuple(_FROM_SITTINGS)
    share = 0.9
    per_song: ClassVar = {"spans": 0}

    played: Ints  # every sitting's songs, the oldest sitting first
    sitting_of: Ints  # for each of those
    starts: Ints  # (sittings + 1,) in `played`
    owners: Longs  # (sittings,) each one's listener
    occurrences: Ints  # places in `played`, by song and then latest first
    spans: Ints  # (songs, 2) where a song's occurrences start, and how many there are
    household: list[int]  # the owners, if they are few

    def learn(self, training: Training) -> None:
        log = training.log
        played = np.flatnonzero(~log.listens.skipped)
        played = played[np.bincount(log.sittings[played])[log.sittings[played]] > 1]
        sittings = log.sittings[played]
        played = played[
            np.argsort(log.listens.at[played][np.searchsorted(sittings, sittings)], kind="stable")
        ]
        begins = np.diff(log.sittings[played], prepend=NONE) != 0
        self.played, self.sitting_of = log.listens.songs[played], begins.cumsum(dtype=np.int32) - 1
        self.starts = np.append(np.flatnonzero(begins), len(played)).astype(np.int32)
        self.owners = log.keys[log.listeners[played[begins]]].astype(np.int64)
        self.occurrences = (len(played) - 1 - np.argsort(self.played[::-1], kind="stable")).astype(np.int32)
        counts = np.bincount(self.played, minlength=log.plays.shape[1])
        self.spans = np.column_stack((counts.cumsum() - counts, counts)).astype(np.int32)
        few = len(log.keys) < SETTINGS.colistening.household
        self.household = np.unique(self.owners).tolist() if few else []

    @property
    def marks_needed(self) -> int:
        return len(self.starts)

    def has_housemates(self, listener: int) -> bool:
        return listener != NONE and any(owner != listener for owner in self.household)

    def reach(self, taste: Taste, marks: Ints) -> Reach:
        last = taste.session[::-1][: _SETTINGS.songs_followed].copy()
        found = _find(
            self.sitting_of,
            self.owners,
            self.occurrences,
            self.spans,
            last,
            taste.listener,
            taste.others,
            marks,
        )
        return Reach(*_reach(self.played, self.sitting_of, self.starts, last, *found, marks))

    def candidates(self, reach: Reach, free: np.ndarray, size: int, marks: Ints) -> Candidates:
        return reach.rows, reach.strengths

    def fill(self, taste: Taste, reach: Reach, songs: Ints, marks: Ints, out: Floats) -> None:
        fill_roots(reach.rows, reach.table, 1.0, songs, marks, out[: len(_FROM_SITTINGS)])
        _fill_from_session(taste.session, self.spans, songs, marks, out[len(_FROM_SITTINGS) :])

    def sources(self, taste: Taste, reach: Reach, songs: Ints, wanted: Floats, marks: Ints) -> Ints:
        return _sources(taste.session, reach.rows, reach.table, songs, marks)


@kernel
def _find(
    sitting_of: Ints,
    owners: Longs,
    occurrences: Ints,
    spans: Ints,
    last: Ints,
    listener: int,
    others: float,
    marks: Ints,
) -> tuple[Ints, Ints, Floats, Floats]:
    """The latest occurrences of the last songs, which come last first.

    Gives their places, where each song's part ends, their weights, and their sittings' likeness to `last`.
    """
    room = len(last) * _SETTINGS.occurrences
    places, slots, ends = np.zeros(room, np.int32), np.zeros(room, np.int32), np.zeros(len(last), np.int32)
    weights, likeness = np.zeros(room, np.float32), np.zeros(room + 2, np.float32)
    sittings, counted = np.zeros(room + 2, np.int32), np.zeros(room + 2, np.int32)
    used, found, total = np.int64(1), 0, 1e-9
    for back, song in enumerate(last):
        first, count = spans[song, 0], spans[song, 1]
        telling = (1 + back) ** -_SETTINGS.fade * np.log(2 + len(owners) / (count + 1))
        total += telling
        enough = found + _SETTINGS.occurrences // (1 + back)
        for entry in range(first, first + min(count, _MOST_SCANNED)):
            sitting = sitting_of[occurrences[entry]]
            weights[found] = 1 if others == 1 or owners[sitting] == listener else others
            if weights[found] > 0:
                slot, used = slot_of(sitting, marks, sittings, used)
                likeness[slot] += telling * (counted[slot] <= back)
                places[found], slots[found], counted[slot] = occurrences[entry], slot, back + 1
                found += 1
                if found == enough:
                    break
        ends[back] = found
    unmark(sittings[:used], marks)
    alike = np.zeros(found, np.float32)
    for index in range(found):
        alike[index] = likeness[slots[index]] / total
    return places, ends, weights, alike


@kernel
def _reach(
    played: Ints,
    sitting_of: Ints,
    starts: Ints,
    last: Ints,
    places: Ints,
    ends: Ints,
    weights: Floats,
    likeness: Floats,
    marks: Ints,
) -> tuple[Ints, Floats, Floats]:
    rows = np.zeros(len(likeness) * 2 * _SETTINGS.window + len(last) + 2, np.int32)
    # Few of these slots are used, so each is cleared on its first use.
    table, used, first = np.empty((len(rows), _WIDTH), np.float32), np.int64(1), 0
    table[0] = 0
    for back in range(len(last)):
        fade, count = (1 + back) ** -_SETTINGS.fade, 0.0
        for index in range(first, ends[back]):
            count += weights[index]
        for index in range(first, ends[back]):
            place, sitting = places[index], sitting_of[places[index]]
            start, stop = starts[sitting], starts[sitting + 1]
            run = 0
            while (
                back + run + 1 < len(last)
                and place - run > start
                and played[place - run - 1] == last[back + run + 1]
            ):
                run += 1
            fresh = 1 / (1 + (1 - sitting / len(starts)) / _SETTINGS.fresh_share)
            share = weights[index] / (count + 2)
            alike = weights[index] * likeness[index] ** 2
            vote = alike * fade / np.sqrt((count + 2) * np.sqrt(stop - start))
            for near in range(max(start, place - _SETTINGS.window), min(stop, place + _SETTINGS.window + 1)):
                if near == place:
                    continue
                before = used
                slot, used = slot_of(played[near], marks, rows, used)
                if used > before:
                    table[slot] = 0
                    table[slot, _FIRST_SOURCE] = back + 1
                ahead = near - place
                close = 1 / abs(ahead)
                in_step = (ahead > 0) / (1 + abs(ahead - back - 1))
                if back == 0:
                    table[slot, NEXT] += share * (ahead == 1)
                    table[slot, AFTER if ahead > 0 else BEFORE] += share * close
                    table[slot, AFTER_LATELY] += share * in_step * fresh
                table[slot, IN_STEP] += fade * share * in_step
                table[slot, NEARBY] += fade * share * (0.3 + close)
                table[slot, AFTER_RUN] += (
                    fade * weights[index] * min(run, 3) * in_step**2 / np.sqrt(count + 2)
                )
                table[slot, ALIKE] += vote
                table[slot, ALIKE_LATELY] += vote * fresh
                table[slot, ALIKE_IN_STEP] += vote * likeness[index] * in_step**2
                table[slot, MOST_ALIKE] = max(table[slot, MOST_ALIKE], alike * fade * max(in_step, close / 2))
                table[slot, FRESHEST] = max(table[slot, FRESHEST], weights[index] * fresh * fade)
                table[slot, REACHED_FROM] += fade * (table[slot, _LAST_SOURCE] <= back)
                table[slot, _LAST_SOURCE] = back + 1
        first = ends[back]
    proposed = np.zeros(len(rows), np.float32)
    for slot in range(used):
        proposed[slot] = table[slot, IN_STEP] + table[slot, NEARBY] / 2 + table[slot, AFTER_LATELY] * 2
        proposed[slot] += (table[slot, ALIKE] + 2 * table[slot, ALIKE_LATELY]) / 2
    for song in last:
        before = used
        slot, used = slot_of(song, marks, rows, used)
        if used > before:
            table[slot] = 0
        proposed[slot] += 1
    unmark(rows[:used], marks)
    return rows[:used], proposed[:used], table


@kernel
def _fill_from_session(session: Ints, spans: Ints, songs: Ints, marks: Ints, out: Floats) -> None:
    repeats = 0
    for place, song in enumerate(session):
        repeats += marks[song] > 0
        marks[song] = place + 1
    for place, song in enumerate(songs):
        if marks[song]:
            plays = 0
            for other in session:
                plays += other == song
            out[IN_SESSION, place] = (1 + len(session) - marks[song]) ** -0.3
            out[SESSION_PLAYS, place] = np.log(plays) + repeats / len(session)
            out[IS_LAST, place] = marks[song] == len(session)
        out[SESSION_LENGTH, place] = np.log(len(session))
        out[SESSION_REPEATS, place] = repeats / len(session)
        out[LAST_KNOWN, place] = np.log(1 + spans[session[-1], 1])
    unmark(session, marks)


@kernel
def _sources(session: Ints, rows: Ints, table: Floats, songs: Ints, marks: Ints) -> Ints:
    """The latest song of the session that each was played near."""
    mark(rows, marks)
    sources = np.zeros(len(songs), np.int32)
    for place, song in enumerate(songs):
        back = int(table[marks[song], _FIRST_SOURCE])
        sources[place] = session[-back] if back and session[-back] != song else NONE
    unmark(rows, marks)
    return sources
