"""Everything that ranking needs, as plain arrays that can be saved and memory-mapped.

Songs that change after a build are patched in place, so ranking has no second path for them. A mapped
snapshot is copy-on-write: only the patched pages stop being shared.
"""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from segue.engine.arrays import map_arrays, save_arrays
from segue.engine.blend import Blend
from segue.engine.inputs import Catalogue, Ints, Longs, Mask, Pool, Songs
from segue.engine.recordings import SongFacts
from segue.engine.signals.base import Signals
from segue.engine.signals.factors import Factors
from segue.engine.signals.groups import Albums, Artists
from segue.engine.signals.members import Membership
from segue.engine.signals.recipes import RECIPES, SIGNALS
from segue.engine.signals.sound import Sound
from segue.engine.study import GenreIndex

_COLUMNS = {recipe.name: recipe.columns for recipe in RECIPES}
STARTING_BLENDS = {recipe.name: Blend.of(recipe.weights()) for recipe in RECIPES}


@dataclass
class Snapshot:
    signals: Signals
    genres: GenreIndex
    few_listeners: bool
    blends: dict[str, Blend] = field(default_factory=STARTING_BLENDS.copy)  # by recipe
    quality: dict[str, Any] | None = None  # NDCG@20 on held-out plays, beside simple rules

    def __post_init__(self) -> None:
        self.sound, self.factors = self.signals.of(Sound), self.signals.of(Factors)
        self.artists, self.albums = self.signals.of(Artists), self.signals.of(Albums)
        self.marks = np.zeros(0, np.int32)
        self._make_marks()
        self.everything = self.pool()

    @property
    def songs(self) -> SongFacts:
        return self.signals.songs

    def pool(self, *, songs: Songs = "all", only: Mask | None = None) -> Pool:
        """The available songs, narrowed. This reads the whole catalogue, so keep the result."""
        return self.songs.pool(songs, only)

    def narrowed(self, pool: Pool, songs: Ints) -> Pool:
        """Those of these songs that are in the pool."""
        return self.songs.narrowed(pool, songs)

    def grow(self, songs: int) -> None:
        """Add blank rows for that many more songs. Pools made before are void."""
        self.signals.songs, self.genres = self.songs.grown(songs), self.genres.grown(songs)
        for signal in self.signals.values():
            signal.grow(songs)
        self._make_marks()
        self.everything = self.pool()

    def update(self, rows: Ints, changed: Catalogue) -> None:
        """Give these rows the descriptions in `changed`, whose newest songs come last. It voids all pools."""
        if (needed := int(rows.max()) + 1) > len(self.songs.audience):
            self.grow(needed + needed // 50 - len(self.songs.audience))
        recordings = np.zeros(len(rows), np.int64) if changed.recordings is None else changed.recordings
        self.regroup(rows, recordings)
        for signal in self.signals.values():
            signal.update(rows, changed)
        if changed.genres is not None:
            self.genres = self.genres.updated(rows, changed.genres)
        self._make_marks()

    def regroup(self, rows: Ints, recording_ids: Longs) -> None:
        """Move these songs to these recordings. It voids all pools."""
        self.signals.songs, freed = self.songs.regrouped(rows, recording_ids)
        for signal in self.signals.values():
            if isinstance(signal, Membership) and len(freed):
                signal.refile(freed)

    def _make_marks(self) -> None:
        """Scratch space. Every kernel leaves it zero, so none pays for the size of the catalogue."""
        needed = max(len(self.songs.audience), *(signal.marks_needed for signal in self.signals.values()))
        if needed > len(self.marks):
            self.marks = np.zeros(needed, np.int32)

    def save(self, folder: Path) -> None:
        for signal in self.signals.values():
            signal.save(folder)
        for name, part in {"songs": self.songs, "genres": self.genres, **self.blends}.items():
            save_arrays(folder, name, part)
        facts = {"columns": _COLUMNS, "few_listeners": self.few_listeners, "quality": self.quality}
        (folder / "snapshot.json").write_text(json.dumps(facts))

    @classmethod
    def load(cls, folder: Path) -> "Snapshot":
        facts = json.loads((folder / "snapshot.json").read_text())
        if facts.pop("columns", None) != _COLUMNS:
            raise ValueError("This snapshot was built by a version of Segue with other signals.")
        signals = Signals(SIGNALS)
        signals.songs = map_arrays(folder, "songs", SongFacts)
        for signal in signals.values():
            signal.load(folder)
        blends = {name: map_arrays(folder, name, Blend) for name in _COLUMNS}
        return cls(signals, map_arrays(folder, "genres", GenreIndex), blends=blends, **facts)
