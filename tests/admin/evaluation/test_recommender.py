import subprocess
import sys

import polars as pl
import pytest

from segue import Recommender

SONGS = pl.DataFrame({"id": range(20), "artist": [f"Artist {song // 5}" for song in range(20)]})
# Two rings of ten songs, each played one way round.
PLAYS = pl.DataFrame(
    [
        (f"u{user}", user // 10 * 10 + (user + turn) % 10, 1_700_000_000 + 86_400 * user + 200 * turn)
        for user in range(20)
        for turn in range(4)
    ],
    ["user", "song", "at"],
    orient="row",
)


@pytest.fixture(scope="module")
def model():
    return Recommender.fit(PLAYS, songs=SONGS)


def test_it_recommends_finds_similar_songs_and_goes_on(model):
    listed = model.recommend("u0", n=3)
    assert listed.columns == ["id", "artist", "title", "score", "reason", "because"]
    assert all(3 < int(song) < 10 for song in listed["id"])
    assert all(int(song) >= 10 for song in model.similar(12, n=4)["id"])
    assert model.next([1, 2]).row(0, named=True).items() >= {"id": "3", "because": "2"}.items()
    assert set(model.recommend("u0", heard="only")["id"]) == {"0", "1", "2", "3"}
    assert set(model.recommend("stranger")["reason"]) == {"popular"}


def test_paths_and_pandas_frames_give_the_same_lists(model, tmp_path):
    pandas = pytest.importorskip("pandas")
    PLAYS.write_csv(tmp_path / "plays.csv")
    again = Recommender.fit(
        str(tmp_path / "plays.csv"), songs=pandas.DataFrame(SONGS.to_dict(as_series=False))
    )
    assert again.recommend("u3").equals(model.recommend("u3"))


def test_mistakes_are_named(model):
    with pytest.raises(KeyError, match="no song '99'"):
        model.similar(99)
    with pytest.raises(ValueError, match="heard must be"):
        model.recommend("u0", heard="yes")
    with pytest.raises(ValueError, match=r"^plays.parquet: No 'user' column"):
        Recommender.fit(PLAYS.rename({"user": "who"}))


def test_importing_the_package_loads_nothing_heavy():
    check = "import sys, segue; sys.exit(bool({'numpy', 'polars', 'numba'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
