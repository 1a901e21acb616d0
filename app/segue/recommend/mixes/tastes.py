"""Keeping a mix for each of a listener's tastes."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import count, permutations
from typing import Any

import numpy as np

from segue.core.values import one_line
from segue.db.transactions import reading, writing
from segue.db.upserts import upsert_row
from segue.engine.inputs import NONE
from segue.engine.tastes import centre_of, find_tastes
from segue.library.listeners.service import find_users
from segue.recommend.lists.schemas import ListOptions
from segue.recommend.lists.service import browse
from segue.recommend.mixes import view
from segue.recommend.mixes.ordering import Item
from segue.recommend.mixes.schemas import TASTE_PREFIX
from segue.recommend.mixes.service import drop_mix, read_rows
from segue.recommend.mixes.tables import mixes
from segue.recommend.mixes.targets import update_playlists

_LIKES_COMPARED = 1000
_SONGS_KEPT = 100  # of each taste, to stand for it
# The share of a taste that a genre needs to name it, and to go on naming it.
_GENRE_NAMES, _GENRE_STILL_NAMES = 0.6, 0.4
_ARTISTS_STILL_NAMING = 20
_LONGEST_SUBJECT = 100  # characters


def follow_tastes(user: str, *, publish: bool = True) -> None:
    """Make, move and remove taste mixes. A taste that goes on keeps its id and, while that fits, its name."""
    with reading() as db:
        user_key = find_users(db, [user]).get(user)
        rows = read_rows(db, user_key)
    if user_key is None:
        return
    earlier = [row for row in rows.values() if row.taste]
    free_ids = (mix_id for number in count(1) if (mix_id := f"{TASTE_PREFIX}{number}") not in rows)
    found: dict[str, Any] = {}
    for number, items in sorted(_group_likes(user, [row.taste["songs"] for row in earlier]).items()):
        mix_id = earlier[number].id if number < len(earlier) else next(free_ids)
        name_before = rows[mix_id].taste["name"] if mix_id in rows else ""
        found[mix_id] = _describe(items, name_before, {taste["name"] for taste in found.values()})
    # One that the listener changed or removed is theirs to decide about.
    ended = [row.id for row in earlier if row.id not in found and not (row.definition or row.removed)]
    changed = {mix: taste for mix, taste in found.items() if mix not in rows or rows[mix].taste != taste}
    if not (ended or changed):
        return
    with writing() as db:
        if find_users(db, [user]).get(user) != user_key or read_rows(db, user_key).keys() != rows.keys():
            return  # erased, or another request got there first
        for mix_id in ended:
            drop_mix(db, user_key, mix_id)
        for mix_id, taste in changed.items():
            upsert_row(db, mixes, {"user_key": user_key, "id": mix_id, "taste": taste}, update=["taste"])
        if publish and (ended or changed.keys() - rows.keys()):
            update_playlists(db, user_key)


def _group_likes(user: str, earlier: Sequence[Sequence[str]]) -> dict[int, list[Item]]:
    """Each taste's best-liked songs, numbered as `find_tastes` does."""
    keys = view.keys_of(song for taste in earlier for song in taste)
    with browse(user, ListOptions(heard="any")) as browsing:
        index, (liked, weights) = browsing.index, view.liked_among(browsing, browsing.allowed)
        # Equal weights must not be settled by row, as rows often follow artists.
        strongest = np.lexsort((np.sin(index.listing.facts.keys[liked]), -weights))[:_LIKES_COMPARED]
        liked, weights = liked[strongest], weights[strongest]
        space = view.space_for(index, liked)
        vectors = view.directions(index, space, liked)
        if not (placed := vectors.any(axis=1)).any():
            return {}
        earlier_rows = (view.rows_of(index, (keys.get(song, 0) for song in taste)) for taste in earlier)
        centres = [centre_of(view.directions(index, space, rows[rows != NONE])) for rows in earlier_rows]
        vectors, weights, cards = (
            vectors[placed],
            weights[placed],
            index.listing.cards(liked[placed].tolist()),
        )
    tastes = find_tastes(vectors, weights, centres)
    return {number: [cards[place] for place in places[:_SONGS_KEPT]] for number, places in tastes.items()}


def _describe(items: list[Item], name_before: str, taken: Collection[str]) -> dict[str, Any]:
    genres = Counter(item["genre"].casefold() for item in items if item["genre"])
    shares = {genre: songs_in / len(items) for genre, songs_in in genres.most_common()}
    credits = Counter(item["artist"] for item in items if item["artist_ids"])
    artists = [artist for artist, _ in credits.most_common(_ARTISTS_STILL_NAMING)]
    names = list(_names(shares, _GENRE_NAMES, artists))
    if name_before in _names(shares, _GENRE_STILL_NAMES, artists):
        names.insert(0, name_before)
    name = next((name for name in names if name not in taken), f"Mix {len(taken) + 1}")
    about = f"{', '.join(artists[:3])} and more." if artists else "One of your tastes."
    return {"name": name, "description": about, "songs": sorted(item["id"] for item in items)}


def _names(shares: dict[str, float], least_share: float, artists: list[str]) -> Iterator[str]:
    """The names that fit a taste, the best first."""
    subjects = [genre[:1].upper() + genre[1:] for genre, share in shares.items() if share >= least_share]
    subjects += [*map(" and ".join, permutations(artists, 2)), *artists]
    return (f"{one_line(subject)[:_LONGEST_SUBJECT]} mix" for subject in subjects)
