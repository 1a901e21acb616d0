"""What each export says beyond a name and a time: skips, lengths, albums and who played."""

import json

import polars as pl
import pytest

from segue.formats.histories.fields import ListenError
from segue.formats.histories.listens import Note, ParsedListen, Private
from segue.formats.histories.reader import read_history
from segue.formats.tabular import limits
from segue.formats.tabular.batches import TableError
from tests.formats.histories.test_exports import AT, EXTENDED, MBID, PLAIN, SCROBBLE, WATCHED, takeout_page
from tests.formats.tabular.reading import from_content, parquet, plays, zipped

ACTIVITY = """Song Name,Album Name,Event Type,End Reason Type,Event Start Timestamp,Event End Timestamp,\
Play Duration Milliseconds,Media Duration In Milliseconds
Reed,Marsh,PLAY_END,NATURAL_END_OF_TRACK,2024-01-31T20:05:00Z,,20000,200000.0
Reed,Marsh,PLAY_START,,2024-01-31T20:00:00Z,,,200000
Reed,Marsh,PLAY_END,PLAYBACK_MANUALLY_PAUSED,2024-01-31T20:00:00Z,,15000,200000
Reed,Marsh,PLAY_END,SCRUB_END,2024-01-31T20:04:00Z,,165000,200000
Reed,Marsh,PLAY_END,TRACK_SKIPPED_FORWARDS,,2024-01-31T20:10:01Z,1000,200000
Reed,Other,PLAY_END,NATURAL_END_OF_TRACK,2024-02-01T09:00:00Z,,90000,90000
Nobody's,,PLAY_END,NATURAL_END_OF_TRACK,2024-02-01T10:00:00Z,,90000,90000
"""
DAILY = """Media type,Date Played,Hours,Play Duration Milliseconds,Play Count,Skip Count,Track Description
AUDIO,20240131,"20, 21",600000,3,1,Ida Joss - Reed
AUDIO,20240201,9,90000,1,0,Bo Tarn - Reed
"""
EVENING = 1706731200


def outcomes(content, kind=ParsedListen):
    return [entry.outcome for entry in from_content(read_history, content) if isinstance(entry.outcome, kind)]


@pytest.mark.parametrize(
    ("column", "skip", "play"),
    [
        ("Play Duration Milliseconds", "900", "31000"),
        ("seconds_played", "0.9", "3:20"),
        ("Skipped", "TRUE", ""),
        ("reason_end", "fwdbtn", "trackdone"),
        ("Event", "SKIP", "PLAY"),
    ],
)
def test_a_column_that_marks_a_skip_is_honoured(column, skip, play):
    rows = f"time,{column}\na,b,{AT},{skip}\na,b,{AT + 600},{play}\n"
    assert [listen.is_skip for listen in outcomes(f"artist,title,{rows}")] == [True, False]
    read, _ = plays(f"user,song,{rows}", "ms_played", "skipped")
    assert [bool(skipped or (ms and ms < 30_000)) for ms, skipped in read] == [True, False]


@pytest.mark.parametrize("column", ["user_skipped_it", "Minutes played", "play_duration"])
def test_such_a_column_under_an_unknown_name_is_never_dropped(column):
    for read, names in ((outcomes, "artist,title"), (plays, "user,song")):
        with pytest.raises(TableError, match=column):
            read(f"{names},time,{column}\na,b,{AT},1\n")


def test_a_rating_marks_a_skip_in_a_history_and_is_no_play_in_a_play_table():
    assert outcomes(f"artist,title,time,rating\na,b,{AT},S\n")[0].is_skip
    with pytest.raises(TableError, match="'rating' holds play counts"):
        plays("user,song,rating\na,b,4\n")


def test_totals_of_skips_beside_a_count_are_passed_over():
    assert plays("user,song,plays,skipped\na,b,7,3\n", "plays", "skipped") == ([(7, None)], {})


def test_a_table_passes_on_albums_lengths_and_lists_of_artists():
    row = PLAIN | {"artist": ["Ana Vell", "Earth, Wind & Fire"], "album": "Quay", "duration_ms": 200_000}
    for table in (json.dumps(row), parquet(pl.DataFrame([row]))):
        [listen] = outcomes(table)
        assert (listen.artist, listen.album, listen.duration_s) == (
            "Ana Vell • Earth, Wind & Fire",
            "Quay",
            200,
        )
        assert "taken for the song's" in outcomes(table, Note)[0].text


def test_spotifys_offline_and_private_plays_as_json_or_as_a_table():
    usual = EXTENDED | {"offline": False, "offline_timestamp": AT - 9000, "incognito_mode": False}
    records = [
        usual,
        usual | {"offline": True, "offline_timestamp": 1000 * (AT - 5000)},
        usual | {"offline": True, "offline_timestamp": AT - 4000},
        usual | {"offline": True, "offline_timestamp": 0, "ms_played": 5},
        usual | {"incognito_mode": True},
    ]
    for export in (json.dumps(records), pl.DataFrame(records).write_csv()):
        heard = [(listen.at - AT, listen.is_skip) for listen in outcomes(export)]
        assert heard == [(0, False), (-4970, False), (-3970, False), (0, True)]
        assert len(outcomes(export, Private)) == 1


def test_apples_rows_are_joined_into_listens_and_take_their_artists_from_the_daily_tracks():
    inner = {
        "Apple Music Activity/Apple Music Play Activity.csv": ACTIVITY,
        "Apple Music Activity/Apple Music - Play History Daily Tracks.csv": DAILY,
        "Apple Music Activity/Apple Music Library Tracks.json": json.dumps([PLAIN]),
    }
    export = zipped({"Part 1 of 2/Apple_Media_Services.zip": zipped(inner)})
    heard = [(x.at - EVENING, x.artist, x.album, x.ms_played, x.duration_s) for x in outcomes(export)]
    assert heard == [
        (0, "Ida Joss", "Marsh", 35_000, 200),
        (600, "Ida Joss", "Marsh", 1000, 200),
        (13 * 3600, "Bo Tarn", "Other", 90_000, 90),
    ]
    assert ["no artist" in str(error) for error in outcomes(export, ListenError)] == [True]


def test_apples_daily_tracks_give_a_listen_for_each_play_and_skip():
    heard = [
        (listen.at - EVENING, listen.is_skip) for listen in outcomes(DAILY) if listen.artist == "Ida Joss"
    ]
    assert heard == [(0, False), (3600, False), (1, False), (3601, True)]


@pytest.mark.parametrize(
    ("sentence", "channel", "names"),
    [
        ("Watched Reed - Live", "Ida Joss - Topic", ("Ida Joss", "Reed - Live")),
        ("Watched Ida Joss - Reed", "IdaJossVEVO", ("Ida Joss", "Reed")),
        ("Watched Ida Joss - Reed (Official Video)", "Marsh Records", ("Ida Joss", "Reed")),
        ("Watched Reed - Live", "Ida Joss Official", ("Ida Joss", "Reed - Live")),
        ("Reed を視聴しました", "Ida Joss - Topic", ("Ida Joss", "Reed")),
    ],
)
def test_youtubes_names(sentence, channel, names):
    [listen] = outcomes(json.dumps([WATCHED | {"title": sentence, "subtitles": [{"name": channel}]}]))
    assert (listen.artist, listen.title) == names


@pytest.mark.parametrize(
    "time", ["22 May 2014, 21:11:00 BST", "22.05.2014, 22:11:00 MESZ", "May 23, 2014, 3:11:00 AM GMT+07:00"]
)
def test_times_on_takeouts_page(time):
    assert [listen.at for listen in outcomes(takeout_page("T", "A", time))] == [AT]


def test_a_maloja_export_may_be_longer_than_any_one_record(monkeypatch):
    monkeypatch.setattr(limits, "MAX_RECORD_CHARS", 1000)
    track = {
        "artists": ["Ana Vell", "Bo Tarn"],
        "title": "Harbour",
        "album": {"albumtitle": "Quay"},
        "length": 200,
    }
    scrobbles = [SCROBBLE | {"track": track, "duration": 150}] * 1000
    listens = outcomes(json.dumps({"maloja": {"export_time": AT}, "scrobbles": scrobbles}, indent=3))
    expected = ParsedListen(AT, "Ana Vell • Bo Tarn", "Harbour", "maloja", "Quay", None, 150_000, 200)
    assert listens == [expected] * 1000


def test_a_rockbox_skip():
    log = f"#AUDIOSCROBBLER/1.1\n#TZ/UNKNOWN\n#1 Crush\tMarsh\tReed\t1\t200\tS\t{AT}\t{MBID}\n"
    assert outcomes(log) == [ParsedListen(AT, "#1 Crush", "Reed", "rockbox", "Marsh", MBID, None, 200, True)]
    assert "UTC" in outcomes(log, Note)[0].text
