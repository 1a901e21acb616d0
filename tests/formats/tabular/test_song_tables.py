import json
from datetime import date

import polars as pl
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from segue.core.song_fields import SONG_FIELDS
from segue.core.values import tidy_name
from segue.formats.tabular.batches import TableError
from segue.formats.tabular.cells import Dialect
from tests.formats.tabular.reading import parquet, songs, workbook

SONG = {
    "id": "007",
    "artist": "Beyoncé",
    "title": 'One, "Two"',
    "tags": ["live", "country:GB"],
    "released": date(1999, 3, 25),
    "hidden": False,
    "embedding": [0.5, -1.0],
}
HEADER = ["Track ID", "Artist Name", "Name", "Tags", "Release Date", "Hidden", "Embedding"]

SAVED_AS = {
    "CSV": ",".join(HEADER) + '\n007,Beyoncé,"One, ""Two""",live;country:GB,1999-03-25,FALSE,"[0.5, -1]"\n',
    "TSV without escapes": "\t".join(HEADER)
    + "\n007\tBeyonce\u0301\tOne, \"Two\"\t['live', 'country:GB']\t25 Mar 1999\tno\t[ 0.5  -1. ]\n",
    "JSON Lines": json.dumps(SONG, default=str),
    "Parquet": parquet(pl.DataFrame([SONG])),
    "xlsx": workbook(
        a=[HEADER, ["007", "Beyoncé", 'One, "Two"', "live, country:GB", SONG["released"], False, "0.5 -1"]]
    ),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_table_reads_the_same_however_it_was_saved(form):
    assert songs(SAVED_AS[form]) == ([SONG], {})


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("Björk", "cp1252"),
        ("Mylène Farmer – Désenchantée", "cp1252"),
        ("宇多田ヒカル", "cp932"),
        ("Czesław Niemen – Dziwny jest ten świat", "cp1250"),
        ("Кино Группа крови", "cp1251"),
        ("Vaë Vénâ-Reçféfü", "utf-8"),
        ("Noti 👨‍🔬", "utf-8"),
    ],
)
def test_names_survive_their_encoding(name, encoding):
    assert songs(f"id,artist\ns,{name}\n".encode(encoding)) == ([{"id": "s", "artist": name}], {})


def test_the_caller_can_name_the_encoding():
    table = "id,artist\ns,Motörhead\n".encode("mac_roman")
    assert songs(table, dialect=Dialect(encoding="mac_roman"))[0][0]["artist"] == "Motörhead"
    for wrong in ("klingon", "hex", "utf-16", "idna"):
        with pytest.raises(TableError, match=wrong):
            songs(table, dialect=Dialect(encoding=wrong))


@given(
    st.text(st.characters(categories=["L", "So"]), min_size=1).map(tidy_name),
    st.sampled_from(["utf-8", "utf-16"]),
)
def test_unicode_is_never_taken_for_anything_else(name, encoding):
    assume("\ufffd" not in name)
    assert songs(f"id,artist\ns,{name}\n".encode(encoding)) == ([{"id": "s", "artist": name}], {})


def test_the_first_accent_may_come_late_in_a_file():
    table = "id,artist\n" + "s,plain\n" * 50_000 + "last,Björk\n"
    assert songs(table.encode("cp1252"))[0][-1]["artist"] == "Björk"


def test_quotes_that_nobody_escaped_are_text():
    rows, rejected = songs(
        'id,artist,title\na,"Weird Al" Yankovic,Eat It\nb,B,"Two\nlines"\nc,C,12" Mix\nd,,x,y\n'
    )
    names = [(row["artist"], row["title"]) for row in rows]
    assert names == [('"Weird Al" Yankovic', "Eat It"), ("B", "Two lines"), ("C", '12" Mix')]
    assert list(rejected) == [6]


@pytest.mark.parametrize(
    ("spelling", "day"),
    [
        ("1994", date(1994, 1, 1)),
        ("1994.0", date(1994, 1, 1)),
        ("1959-08", date(1959, 8, 1)),
        ("19590817", date(1959, 8, 17)),
        ("2001-01-01T00:30:00+02:00", date(2001, 1, 1)),
        ("0", None),
        ("N/A", None),
    ],
)
def test_release_dates(spelling, day):
    rows, rejected = songs(f"id,year\ns,{spelling}\n")
    assert (rows[0].get("released"), rejected) == (day, {})


@pytest.mark.parametrize(
    ("column", "cell", "cause"),
    [
        ("embedding", "1 NaN", "NaN"),
        ("embedding", "1 1e39", "infinity"),
        ("embedding", "1 2 3", "does not have 2 numbers"),
        ("hidden", "maybe", "neither true nor false"),
        ("released", "soon", "not a date"),
        ("mbid", "123", "MusicBrainz"),
        ("audio_url", "file:///clip.mp3", "http"),
        ("genres", '{"jazz": -1}', "weights"),
        ("genres", "[0.5, 0.5]", "weights"),
        ("provider_ids", "31", "record"),
        ("title", "x" * 1001, "longer than"),
    ],
)
def test_a_bad_cell_rejects_its_row(column, cell, cause):
    good = "1 2" if column == "embedding" else ""
    rows, rejected = songs(f"id\t{column}\nbad\t{cell}\na\t{good}\nb\t{good}\n")
    assert [row["id"] for row in rows] == ["a", "b"]
    assert cause in rejected[2]


def test_a_row_of_totals_is_not_a_song():
    rows, rejected = songs("id,title,duration_s\ntotal,Total Eclipse,3\nTotal,,3\n")
    assert (len(rows), list(rejected)) == (1, [3])


def test_titles_are_not_taken_for_ids():
    assert songs("song,title\ns,T\n")[0] == songs("Track ID,Song\ns,T\n")[0] == [{"id": "s", "title": "T"}]
    with pytest.raises(TableError, match="No 'id' column"):
        songs("artist,song\nA,T\n")


def test_every_field_can_be_a_column():
    cells = {"text": "A", "code": "0" * 8 + "-0000" * 3 + "-" + "0" * 12, "url": "https://clips.example/a"}
    cells |= {"names": "a;b", "weights": "calm", "ids": '{"a": 1}', "count": "3/12", "number": "0,5"}
    cells |= {"flag": "yes", "day": "1999", "time": "2024-01-31 20:15", "kind": "Speech"}
    names = [field.name for field in SONG_FIELDS]
    row = [cells[field.shape] for field in SONG_FIELDS]
    [song], _ = songs("\t".join(["id", *names]) + "\n" + "\t".join(["s", *row]))
    assert song.keys() == {"id", *names}
    assert (song["track"], song["energy"], song["moods"], song["kind"]) == (3, 0.5, '{"calm":1.0}', "speech")


def test_an_artists_column_holds_a_list_or_a_credit():
    rows, _ = songs("id\tartists\na\tEarth, Wind & Fire\nb\tAna Vell; Tyler, The Creator\n")
    assert rows == [
        {"id": "a", "artist": "Earth, Wind & Fire"},
        {"id": "b", "artists": ["Ana Vell", "Tyler, The Creator"]},
    ]


def test_a_column_that_means_something_else_is_ignored_but_one_bad_cell_rejects_its_row():
    rows, rejected = songs("id,Kind,BPM\na,MPEG audio file,120\nb,AAC audio file,fast\n")
    assert (rows, list(rejected)) == ([{"id": "a", "bpm": 120}], [3])


def test_track_numbers_are_not_taken_for_titles():
    assert songs("id,track\ns,3\n")[0] == [{"id": "s", "track": 3}]
    assert songs("id,track\ns,1979\n")[0] == [{"id": "s", "title": "1979"}]
