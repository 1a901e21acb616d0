"""Everything that ranking needs, as plain arrays that can be saved and memory-mapped."""

import json
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from segue.engine.arrays import map_arrays, padded, save_arrays
from segue.engine.blend import SIGNALS, Blend
from segue.engine.inputs import NO_SONGS, NONE, Floats, Ints, Mask, Pool, Songs
from segue.engine.sound import Encoder


class Model(NamedTuple):
    """What the signals are computed from. Neighbour lists have a fixed width and end with NONE."""

    artists: Ints  # (songs,)
    traits: Floats  # (songs, len(TRAITS)) the signals that are the same for every listener
    audience: Floats  # (songs,) listeners
    together: Ints  # (songs, k) co-listened songs
    together_weights: Floats  # (songs, k, 2) regression weight and cosine
    factors: Floats  # (songs, rank) a song's place among the listeners' tastes
    sound: Floats  # (songs, width) unit vectors, or zero
    alike: Ints  # (songs, k) nearest by sound, nearest first
    alike_weights: Floats  # (songs, k) cosines
    related: Ints  # (artists, k) co-listened artists
    related_weights: Floats  # (artists, k, 2)
    artist_starts: Ints  # (artists + 1,) where each artist begins in `artist_songs`
    artist_songs: Ints  # by artist, most listeners first


class GenreIndex(NamedTuple):
    """What the study's strategies rank by."""

    vectors: Floats  # (songs, labels) centred unit vectors, so that a dot product is Pearson's r
    known: Mask  # (songs,)
    alike: Ints  # (songs, 30)
    alike_weights: Floats


class Shelf(NamedTuple):
    """Which songs may be listed."""

    available: Mask  # (songs,) neither hidden nor deleted
    played: Mask  # (songs,) by anyone
    recordings: Ints  # (songs,) codes below the number of songs
    by_popularity: Ints  # every row, most listeners first


class Lender(NamedTuple):
    """What a song that nobody has played borrows from its sound and its artist."""

    from_sound: Floats  # (width + 1, rank) a linear map to factors, its intercept last
    artist_factors: Floats  # (artists, rank) summed over each artist's played songs
    artist_totals: Floats  # (artists, 2) played songs, and listeners


@dataclass
class Snapshot:
    model: Model
    genres: GenreIndex
    shelf: Shelf
    lender: Lender
    blend: Blend
    encoders: dict[str, Encoder]  # by space, in the order of their columns in `model.sound`
    quality: dict[str, float] | None = None  # NDCG@20 on held-out plays, beside `popular`
    # Songs that came in bulk since the build, and are in no list of neighbours by sound.
    unlinked: Ints = field(default_factory=NO_SONGS.copy)

    def __post_init__(self) -> None:
        # Scratch space. Every kernel leaves these zero, so none pays for the size of the catalogue.
        self.song_marks: Ints = np.zeros(len(self.model.artists), np.int32)
        self.artist_marks: Ints = np.zeros(len(self.model.related), np.int32)
        self.everything = self.pool()

    def pool(self, *, songs: Songs = "all", only: Mask | None = None) -> Pool:
        """The available songs, narrowed. This reads the whole catalogue, so keep the result."""
        allowed = self.shelf.available.copy()
        if songs != "all":
            allowed &= self.shelf.played == (songs == "played")
        if only is not None:
            allowed &= only
        order = self.shelf.by_popularity
        return Pool(allowed, order[allowed[order]])

    def narrowed(self, pool: Pool, songs: Ints) -> Pool:
        """Those of these distinct songs that are in the pool."""
        songs = np.sort(songs[pool.allowed[songs]])
        allowed = np.zeros(len(pool.allowed), np.bool_)
        allowed[songs] = True
        return Pool(allowed, songs[np.argsort(-self.model.audience[songs], kind="stable")])

    def enlarged(self, *, songs: int, artists: int) -> "Snapshot":
        """A copy with blank rows for that many more songs and artists."""
        model, genres, shelf, lender = self.model, self.genres, self.shelf, self.lender
        added = np.arange(len(model.artists), len(model.artists) + songs, dtype=np.int32)
        return replace(
            self,
            model=Model(
                artists=padded(model.artists, songs, NONE),
                traits=padded(model.traits, songs),
                audience=padded(model.audience, songs),
                together=padded(model.together, songs, NONE),
                together_weights=padded(model.together_weights, songs),
                factors=padded(model.factors, songs),
                sound=padded(model.sound, songs),
                alike=padded(model.alike, songs, NONE),
                alike_weights=padded(model.alike_weights, songs),
                related=padded(model.related, artists, NONE),
                related_weights=padded(model.related_weights, artists),
                artist_starts=padded(model.artist_starts, artists, model.artist_starts[-1]),
                artist_songs=model.artist_songs,
            ),
            genres=GenreIndex(
                vectors=padded(genres.vectors, songs),
                known=padded(genres.known, songs),
                alike=padded(genres.alike, songs, NONE),
                alike_weights=padded(genres.alike_weights, songs),
            ),
            shelf=Shelf(
                available=padded(shelf.available, songs),
                played=padded(shelf.played, songs),
                recordings=np.concatenate((shelf.recordings, added)),
                by_popularity=np.concatenate((shelf.by_popularity, added)),
            ),
            lender=lender._replace(
                artist_factors=padded(lender.artist_factors, artists),
                artist_totals=padded(lender.artist_totals, artists),
            ),
        )

    def save(self, folder: Path) -> None:
        parts: dict[str, Any] = {name: getattr(self, name) for name in _PARTS}
        parts |= {f"encoder{number}": encoder for number, encoder in enumerate(self.encoders.values())}
        for name, part in parts.items():
            save_arrays(folder, name, part)
        facts = {"spaces": list(self.encoders), "quality": self.quality, "signals": SIGNALS}
        (folder / "snapshot.json").write_text(json.dumps(facts))

    @classmethod
    def load(cls, folder: Path) -> "Snapshot":
        facts = json.loads((folder / "snapshot.json").read_text())
        if facts["signals"] != list(SIGNALS):
            raise ValueError("This snapshot was built by a version of Segue with other signals.")
        return cls(
            **{name: map_arrays(folder, name, kind) for name, kind in _PARTS.items()},
            encoders={
                space: map_arrays(folder, f"encoder{number}", Encoder)
                for number, space in enumerate(facts["spaces"])
            },
            quality=facts["quality"],
        )


_PARTS = {"model": Model, "genres": GenreIndex, "shelf": Shelf, "lender": Lender, "blend": Blend}
