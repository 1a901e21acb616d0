"""Importing a listener's export. `POST /imports/history` takes it, as it does other services' exports.

What the listener already has stands, and nothing is counted twice, so a job that was cut short starts again.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from datetime import UTC, datetime
from typing import Annotated, Any, TypeVar

import numpy as np
from more_itertools import chunked, map_reduce
from pydantic import BaseModel, Field, ValidationError
from sqlalchemy import Connection, select, update

from segue.admin.listeners.export_file import ExportFile
from segue.admin.listeners.merging import add_rules, rating_unless_rated
from segue.core.listen import Listen
from segue.core.values import MAX_COUNT, MAX_DURATION_S
from segue.db.dialect import among
from segue.db.tables import listens, matches, plays, songs
from segue.db.transactions import reading
from segue.db.upserts import upsert, upsert_row
from segue.formats.tabular.archives import unpacked
from segue.formats.tabular.batches import TableError
from segue.http.fields import Id, Moment, Name, Text
from segue.jobs.running import Job
from segue.jobs.tables import jobs
from segue.library.listeners.listens import record_listens
from segue.library.listeners.matches import Names, match_again, match_names
from segue.library.listeners.service import ensure_users, touch_users
from segue.library.listeners.totals import later
from segue.library.songs.service import ensure_songs, find_songs, mark_played
from segue.recommend.lists.filters import Rule
from segue.recommend.mixes.schemas import READY_MADE, Definition
from segue.recommend.mixes.service import MOST_MIXES, list_mixes
from segue.recommend.mixes.tables import mixes
from segue.sources.imports.counts import Pairs, replace_counts
from segue.sources.imports.history import LISTENS_PER_CHUNK, create_songs, import_history
from segue.sources.imports.reports import Report, uploaded

Count = Annotated[int, Field(ge=0, le=MAX_COUNT)]
Record = TypeVar("Record", bound=BaseModel)


class SongRecord(BaseModel):
    song: Id
    artist: Text | None = None
    title: Text | None = None
    plays: Count = 0
    # Exports of schema 0002 give only the sum.
    imported: Count | None = None
    synced: Count = 0
    rating: Annotated[int, Field(ge=1, le=5)] | None = None
    rating_synced: bool = False
    last_played: Moment | None = None


class ListenRecord(BaseModel):
    song: Id | None = None
    at: Moment | None = None
    source: Name
    event_id: Id | None = None
    artist: Text | None = None
    title: Text | None = None
    album: Text | None = None
    mbid: Text | None = None
    ms_played: Count | None = None
    duration_s: Annotated[float, Field(ge=0, le=MAX_DURATION_S)] | None = None
    skipped: bool = False


class CountRecord(BaseModel):
    song: Id
    source: Name
    plays: Count


class MatchRecord(BaseModel):
    song: Id
    artist: Text
    title: Text
    album: Text


class MixRecord(BaseModel):
    id: Id
    definition: Definition | None = None
    removed: bool = False


def import_any_history(job: Job) -> dict[str, Any]:
    with uploaded(job) as (path, dialect), ExitStack() as opened:
        try:
            file = ExportFile(opened.enter_context(unpacked(path)), dialect.encoding)
            is_export = file.is_export()
        except TableError:
            is_export = False
        if is_export:
            return _Import(job, file).run()
    return import_history(job)


class _Import:
    def __init__(self, job: Job, file: ExportFile) -> None:
        self.job, self.file, self.user = job, file, job.params["user"]
        self.report = Report(tallies={"repeats": 0, "unmatched": 0, "songs_created": 0})
        # For ids that this service lacks, the song that has their names.
        self.renamed: dict[str, str] = {}
        file.check(lambda: job.progress(0))
        with job.chunk() as db:
            self.key = ensure_users(db, [self.user])[self.user]
            db.execute(update(jobs).where(jobs.c.id == job.id).values(user_key=self.key))
        # An export gives times to the microsecond, and must be seen to repeat the listens that it came from.
        self.exact_times: dict[float, float] = {}
        self.untimed: Counter[tuple[str | None, str]] = Counter()
        theirs = select(listens.c.at, songs.c.id, listens.c.source).where(listens.c.user_key == self.key)
        with reading() as db:
            for at, song, source in db.execute(theirs.outerjoin(songs, songs.c.key == listens.c.song_key)):
                if at is None:
                    self.untimed[song, source] += 1
                elif (exported := datetime.fromtimestamp(at, UTC).timestamp()) != at:
                    self.exact_times[exported] = at

    def run(self) -> dict[str, Any]:
        for records in chunked(self._valid("songs", SongRecord, Report()), LISTENS_PER_CHUNK):
            self._find_by_names(records)
        self._store("listens", ListenRecord, self._store_listens)
        self._store("matches", MatchRecord, self._store_matches)
        self._store("counts", CountRecord, self._store_counts)
        self._store("songs", SongRecord, self._store_songs)
        self._store("mixes", MixRecord, self._store_mixes)
        self._store("rules", Rule, self._store_rules)
        self.report.note("Keys and connections are not imported. Make them again.")
        return self.report.result()

    def _valid(self, section: str, model: type[Record], report: Report) -> Iterator[Record]:
        for number, record in enumerate(self.file.records(section), 1):
            try:
                yield model.model_validate(record)
            except ValidationError as error:
                fault = error.errors()[0]
                report.reject(number, f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}.", section)

    def _store(
        self, section: str, model: type[Record], store: Callable[[Connection, list[Record]], None]
    ) -> None:
        for records in chunked(self._valid(section, model, self.report), LISTENS_PER_CHUNK):
            with self.job.chunk() as db:
                store(db, records)
                self.job.done += len(records)
            self.report.imported += len(records)

    def _find_by_names(self, records: list[SongRecord]) -> None:
        self.job.progress(0)
        with reading() as db:
            known = find_songs(db, [record.song for record in records])
            names = {
                record.song: Names(record.artist, record.title, None, None, None)
                for record in records
                if record.song not in known and record.title
            }
            found = match_names(db, list(names.values()))
            keys = {song: key for song, its in names.items() if (key := found[its].song_key)}
            ids = dict(
                db.execute(select(songs.c.key, songs.c.id).where(among(db, songs.c.key, keys.values()))).all()
            )
        self.renamed |= {song: ids[key] for song, key in keys.items()}

    def _song_keys(self, db: Connection, exported_ids: list[str]) -> list[int]:
        """A song that is not here is kept for this listener alone, until the catalogue names it."""
        ids = [self.renamed.get(song, song) for song in exported_ids]
        keys = ensure_songs(db, ids, vouched=False)
        return [keys[song] for song in ids]

    def _store_listens(self, db: Connection, records: list[ListenRecord]) -> None:
        batch = []
        for record in records:
            song = record.song and self.renamed.get(record.song, record.song)
            at = record.at and record.at.timestamp()
            if at is None and self.untimed[song, record.source]:
                self.untimed[song, record.source] -= 1
                continue
            fields: dict[str, Any] = vars(record) | {"at": at and self.exact_times.get(at, at)}
            # One that came with names finds its song by them, as it did at first.
            fields["song"] = None if record.title or record.mbid else song
            batch.append(Listen(self.user, **fields, vouched=False))
        if self.job.params["create_songs"]:
            self.report.tallies["songs_created"] += create_songs(db, [one for one in batch if one.title])
        recorded = record_listens(db, batch)
        self.report.tallies["repeats"] += len(records) - recorded.stored
        self.report.tallies["unmatched"] += recorded.unmatched

    def _store_matches(self, db: Connection, records: list[MatchRecord]) -> None:
        columns = {
            name: [getattr(record, name) for record in records] for name in ("artist", "title", "album")
        }
        columns["song_key"] = self._song_keys(db, [record.song for record in records])
        if upsert(db, matches, columns | {"user_key": [self.key] * len(records)}):
            match_again(db, listens.c.user_key == self.key)

    def _store_counts(self, db: Connection, records: list[CountRecord]) -> None:
        for source, some in map_reduce(records, lambda record: record.source).items():
            keys = self._song_keys(db, [record.song for record in some])
            distinct, firsts = np.unique(keys, return_index=True)
            counts = np.array([record.plays for record in some])[firsts]
            replace_counts(db, Pairs(np.full(len(distinct), self.key), distinct), counts, source)

    def _store_songs(self, db: Connection, records: list[SongRecord]) -> None:
        by_key = dict(zip(self._song_keys(db, [record.song for record in records]), records, strict=True))
        heard = select(plays.c.song_key, plays.c.plays - plays.c.imported).where(plays.c.user_key == self.key)
        counted = dict(db.execute(heard.where(among(db, plays.c.song_key, by_key))).all())
        rows = [
            {
                "user_key": self.key,
                "song_key": key,
                "imported": max(song.plays - counted.get(key, 0), 0)
                if song.imported is None
                else song.imported,
                "synced": song.synced,
                "last_played": int(song.last_played.timestamp()) if song.last_played else 0,
                "rating": song.rating or 0,
                "rating_synced": song.rating_synced,
            }
            for key, song in by_key.items()
        ]
        upsert(db, plays, {name: [row[name] for row in rows] for name in rows[0]}, update=_topped_up)
        mark_played(db, [row["song_key"] for row in rows if row["imported"] or row["synced"]])
        touch_users(db, [self.key])

    def _store_rules(self, db: Connection, rules: list[Rule]) -> None:
        add_rules(db, self.key, [rule.model_dump(exclude_defaults=True) for rule in rules])

    def _store_mixes(self, db: Connection, records: list[MixRecord]) -> None:
        for mix in records:
            if len(list_mixes(db, self.user).keys() | {mix.id}) > MOST_MIXES:
                self.report.note(f"A listener can have {MOST_MIXES} mixes, so some were left out.")
            elif mix.definition or (mix.removed and mix.id in READY_MADE):
                definition = mix.definition and mix.definition.model_dump(mode="json")
                row = {"user_key": self.key, "id": mix.id, "definition": definition}
                upsert_row(db, mixes, row | {"removed": definition is None})


def _topped_up(incoming: Any) -> dict[str, Any]:
    most = {name: later(incoming[name], plays.c[name]) for name in ("imported", "synced", "last_played")}
    return most | rating_unless_rated(incoming)
