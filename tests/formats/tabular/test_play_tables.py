import gzip
from datetime import UTC, datetime, time

import polars as pl
import pytest

from segue.formats.tabular.batches import TableError
from segue.formats.tabular.cells import Dialect
from tests.formats.tabular.reading import parquet, plays, workbook, zipped

ROWS = [("ana", "007", 3), ("Zoë", "12", 1250)]
CLEAN = "user,song,plays\nana,007,3\nZoë,12,1250\n"
MOMENT = datetime(2024, 1, 31, 20, 15, tzinfo=UTC)

SAVED_AS = {
    "no header": "ana\t007\t3\nZoë\t12\t1250",
    "no header, a title": "My plays\n\nana,007,3,\nZoë,12,1250,\n",
    "semicolons": "sep=;\nUser ID;Track ID;playcount\nana;007;3,0\nZoë;12;1 250\n",
    "pipes": CLEAN.replace(",", "|"),
    "another order": "Play Count,note,song_id,userId\n3.0,x,007,ana\n1.25e3,y,12,Zoë\n",
    "title and blank rows": "Plays, all,,\n# saved\n\nuser,song,plays\nana,007,3\n,,\n  \nZoë,12,1250\n",
    "quotes and spaces": '"user", "song", "plays"\n ana , "007", 3\nZoë,12,"1,250"\n',
    "joined files": "user,song,plays\nana,007,3\nuser,song,plays\nZoë,12,1250\n",
    "CRLF and a BOM": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "cp1252": CLEAN.encode("cp1252"),
    "UTF-16": CLEAN.encode("utf-16"),
    "UTF-16 without a BOM": CLEAN.encode("utf-16-le"),
    "JSON Lines": '{"user":"ana","song":"007","plays":3.0}\n\n{"count":"1250","song":12,"user":"Zoë"}',
    "JSON array": '[\n {"user":"ana","song":"007","plays":3},\n {"user":"Zoë","song":"12","plays":1250}\n]',
    "Parquet": parquet(pl.DataFrame({"user": ["ana", "Zoë"], "song": ["007", "12"], "plays": [3.0, 1250.0]})),
    "xlsx": workbook(
        notes=[["Read", "me"]], data=[["Plays"], [], ["user", "song", "plays"], ROWS[0], ["Zoë", 12, 1250]]
    ),
    "gzip": gzip.compress(CLEAN.encode()),
    "zip": zipped({"plays.csv": CLEAN, "__MACOSX/._plays.csv": "junk"}),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_table_reads_the_same_however_it_was_saved(form):
    assert plays(SAVED_AS[form]) == (ROWS, {})


@pytest.mark.parametrize(
    "spelling",
    [
        "2024-01-31T20:15:00Z",
        "2024-02-01T01:45:00.000+05:30",
        "2024-01-31 15:15:00 -0500",
        "2024-01-31 20:15",
        "2024/01/31 20:15:00 UTC",
        "31/01/2024 20:15",
        "1/31/24 8:15 PM",
        "31.01.2024 20:15",
        "31 Jan 2024, 20:15",
        "Wed, 31 Jan 2024 20:15:00 GMT",
        "January 31, 2024 at 8:15pm",
        "1706732100",
        "1706732100000",
        "45322.84375",
    ],
)
def test_times_as_people_write_them(spelling):
    assert plays(f"user\tsong\twhen\nana\ts\t{spelling}\n", "at", "plays") == ([(MOMENT, 1)], {})


@pytest.mark.parametrize(
    "table",
    [
        "ana,s,1706732100\n",
        "ana,s,2024-01-31 20:15\n",
        "ana,s,1.7067321E+09\n",
        "user,song,date,time\nana,s,2024-01-31,20:15\n",
        workbook(a=[["user", "song", "at"], ["ana", "s", MOMENT.replace(tzinfo=None)]]),
        workbook(a=[["user", "song", "date", "time"], ["ana", "s", MOMENT.date(), time(20, 15)]]),
        parquet(
            pl.DataFrame(
                {"user": ["a"], "song": [1], "at": pl.Series([MOMENT]).dt.convert_time_zone("Asia/Tokyo")}
            )
        ),
    ],
    ids=range(7),
)
def test_times_in_other_layouts(table):
    assert plays(table, "at") == ([(MOMENT,)], {})


def test_the_order_of_day_and_month_comes_from_the_file_or_the_caller():
    unclear = "user,song,at\nana,s,01/02/2024\n"
    assert plays(unclear + "ana,s,01/13/2024\n", "at")[0][0] == (datetime(2024, 1, 2, tzinfo=UTC),)
    assert plays(unclear, "at", dialect=Dialect(dates="dmy"))[0][0] == (datetime(2024, 2, 1, tzinfo=UTC),)
    for table in (unclear, unclear + "ana,s,13/01/2024\nana,s,01/13/2024\n"):
        with pytest.raises(TableError, match="'01/02/2024' on line 2"):
            plays(table)


def test_a_time_beside_a_count_does_not_make_it_one_listen():
    assert plays("user,song,plays,date\nana,s,7,01/02/2024\n", "plays", "at") == ([(7, None)], {})


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("ana,s,-1,", "negative"),
        ("ana,s,2.5,", "not a whole number"),
        ("ana,s,NaN,", "not a whole number"),
        ("ana,s,1.250,", "thousands mark"),
        ("ana,s,1e30,", "more than"),
        ("ana,s,,", "is empty"),
        ("Total,,9,", "song is empty"),
        ("ana,s,,2024-02-30", "not a date"),
        ("ana,s,,0", "1970"),
        ("ana,s,,2999-01-01", "future"),
        ("ana,s", "found 2"),
        ("ana,s,t,1,2", "found 5"),
        ('ana,"s,1,', "not closed"),
        ("ana,a\0b,1,", "control character"),
        ("ana,1.23457E+11,1,", "rounded"),
        (f"ana,{'x' * 257},1,", "longer than 256"),
    ],
)
def test_a_bad_row_fails_alone_and_is_named_by_line(row, cause):
    rows, rejected = plays(f'user,song,plays,at\n\nana,first,1,\n{row}\nana,"last",2,\n')
    assert rows == [("ana", "first", 1), ("ana", "last", 2)]
    assert list(rejected) == [4]
    assert cause in rejected[4]


def test_a_bad_record_or_cell_fails_alone_in_other_formats():
    good = '{"user":"ana","song":"s","plays":1}\n'
    rows, rejected = plays(
        good + '{"user":"ana","song":\n' + good + '7\n{"user":"\\ud800","song":"s","plays":1}'
    )
    assert (len(rows), list(rejected)) == (2, [2, 4, 5])
    rows, rejected = plays("broken\n" + good + "  {broken\n" + good * 2)
    assert (len(rows), list(rejected)) == (3, [1, 3])
    assert plays("user,song,plays\nana,s,\n") == ([], {2: "plays is empty."})
    assert list(plays(workbook(a=[[], ["user", "song", "plays"], [], ["ana", "s", -1]]))[1]) == [4]
    assert list(plays(CLEAN.encode() + b"Zo\xeb,s,1\n", dialect=Dialect("utf-8"))[1]) == [4]


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("\n \n", "empty"),
        ("user,tune,plays\nana,s,1\n", "No 'song' column among 'user', 'tune', 'plays'"),
        ("user,song,song\nana,s,t\n", "Two columns"),
        ("user,song,spins\nana,s,4\n", "'spins' holds play counts"),
        ("ana,Artist A,Title B\nbo,Artist C,Title D\n", "what column 3 holds"),
        (workbook(a=[["user", "song"], ["a", "b"]], b=[["user", "song"], ["c", "d"]]), "both hold"),
        (zipped({"a.csv": CLEAN, "b.csv": CLEAN}), "holds 2 files"),
        (b"ID3\4\0\0\0\0\0\x23" + bytes(range(256)), "not text"),
        ("Hello, world\n", "prose"),
        ("These are my notes, and not a table\n", "prose"),
        ("Buy milk; call the garage.\n", "prose"),
    ],
    ids=range(11),
)
def test_an_unclear_file_is_refused_with_its_cause(table, cause):
    with pytest.raises(TableError, match=cause):
        plays(table)
