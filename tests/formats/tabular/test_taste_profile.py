import random
from collections import Counter

import pytest

from segue.formats.taste_profile import shortlist
from segue.formats.taste_profile.reduction import read_song_ids, reduce_taste_profile
from tests.formats.tabular.reading import zipped

DROPPED = {"S1", "SONG-WITH-A-LONG-ID-3"}


def random_rows(seed):
    rng = random.Random(seed)
    songs = [f"S{n}" if n % 3 else f"SONG-WITH-A-LONG-ID-{n}" for n in range(30)]
    users = ["u" * rng.randint(0, 20) + str(n) for n in range(40)]
    return [(u, song, rng.randint(1, 300)) for u in users for song in rng.sample(songs, rng.randint(1, 20))]


def by_hand(rows, more_than, top_songs):
    clean = [row for row in rows if row[1] not in DROPPED]
    sizes = Counter(user for user, _, _ in clean)
    heavy = [row for row in clean if sizes[row[0]] > more_than]
    listeners = Counter(song for _, song, _ in heavy)
    top = sorted(listeners, key=lambda song: (-listeners[song], song))[:top_songs]
    return len(clean), top, sorted(row for row in heavy if row[1] in top)


def as_text(rows, separator="\t", end="\n"):
    return end.join(separator.join(map(str, row)) for row in rows).encode()


SAVED_AS = {
    "as published": lambda rows: as_text(rows) + b"\n",
    "no final newline": as_text,
    "CRLF": lambda rows: as_text(rows, end="\r\n"),
    "shuffled": lambda rows: as_text(random.Random(0).sample(rows, len(rows))),
    "zip": lambda rows: zipped({"train_triplets.txt": as_text(rows)}),
    "CSV with a header": lambda rows: as_text([("user", "song", "plays"), *rows], ","),
}


@pytest.mark.parametrize(("seed", "form"), list(enumerate(SAVED_AS)))
def test_the_reduction_matches_one_done_by_hand(monkeypatch, tmp_path, seed, form):
    monkeypatch.setattr(shortlist, "BLOCK_BYTES", 97)
    rows, source = random_rows(seed), tmp_path / "triplets"
    source.write_bytes(SAVED_AS[form](rows))
    summary = reduce_taste_profile(source, tmp_path, dropped=DROPPED, more_than=10, top_songs=7)
    clean_rows, top, kept = by_hand(rows, 10, 7)
    assert (summary.rows, summary.clean_rows, summary.kept_rows) == (len(rows), clean_rows, len(kept))
    assert [line.split(",")[0] for line in (tmp_path / "top_songs.csv").read_text().split()[1:]] == top
    assert (tmp_path / "plays.tsv").read_bytes() == as_text(kept) + b"\n"
    scanned = shortlist.shortlist(source, tmp_path / "short", dropped=DROPPED, more_than=10)
    assert (scanned is None) == (form in ("zip", "CSV with a header"))


def test_bad_rows_are_named_and_nobody_need_qualify(tmp_path):
    (tmp_path / "triplets").write_text("a\ts\t1\na\tt\t-1\na\ts\t2\n")
    summary = reduce_taste_profile(tmp_path / "triplets", tmp_path, more_than=1)
    assert (summary.listeners, summary.rejected, summary.errors[0]["line"]) == (0, 1, 2)
    assert (tmp_path / "plays.tsv").read_text() == ""


@pytest.mark.parametrize(
    "text", ["007\r\nb\r\n", "id,title\n007,T\nb,U\n", "ERROR: <007 T> x\nERROR: <b U> y\n"]
)
def test_lists_of_songs(tmp_path, text):
    (tmp_path / "list").write_text(text)
    assert read_song_ids(tmp_path / "list") == {"007", "b"}


def test_the_studys_own_figures(shared_data, tmp_path):
    thesis = shared_data / "thesis"
    dropped, keep = (read_song_ids(thesis / name) for name in ("sid_mismatches.txt", "songs.csv"))
    summary = reduce_taste_profile(thesis / "triplets.tsv", tmp_path, dropped=dropped, keep=keep)
    assert len(dropped) == 18_913
    assert (summary.listeners, summary.listener_rows, summary.kept_rows) == (53, 65_327, 4685)
