import gzip
import json
import random
from dataclasses import replace

import polars as pl
import pytest

from segue.formats.histories.fields import ListenError
from segue.formats.histories.listenbrainz import parse_listen
from segue.formats.histories.listens import ParsedListen
from segue.formats.histories.reader import read_history
from segue.formats.tabular.batches import TableError
from tests.formats.tabular.damage import damaged
from tests.formats.tabular.reading import from_content, parquet, workbook, zipped

AT = 1400789460
MBID = "c8864a47-58c0-4001-904f-4f5eb1a4cce3"
HEARD = ParsedListen(AT, "Zoë", "One, Two", source="")

BRAINZ = {"listened_at": AT, "track_metadata": {"artist_name": "Zoë", "track_name": "One, Two"}}
ACCOUNT = {"endTime": "2014-05-22 20:11", "artistName": "Zoë", "trackName": "One, Two", "msPlayed": 30_000}
EXTENDED = {
    "ts": "2014-05-22T20:11:00Z",
    "ms_played": 30_000,
    "master_metadata_album_artist_name": "Zoë",
    "master_metadata_track_name": "One, Two",
    "skipped": True,
    "ip_addr": "192.0.2.1",
}
TRACK = {"artist": {"#text": "Zoë"}, "name": "One, Two", "mbid": "", "date": {"uts": str(AT)}}
PLAYING = {"artist": {"#text": "A"}, "name": "T", "@attr": {"nowplaying": "true"}}

SCROBBLE = {"time": AT, "track": {"artists": ["Zoë"], "title": "One, Two", "album": None}, "duration": None}
WATCHED = {
    "header": "YouTube Music",
    "title": "Watched One, Two",
    "subtitles": [{"name": "Zoë - Topic"}],
    "time": "2014-05-22T20:11:00.123Z",
}
PLAIN = {"artist": "Zoë", "title": "One, Two", "time": "2014-05-22T20:11:00Z"}


def takeout_page(title, channel, time):
    cells = (
        f'<div class="outer-cell mdl-cell"><p class="mdl-typography--title">{product}<br></p><div>Watched\xa0'
        f'<a href="https://music.youtube.com/watch?v=a">{title}</a><br>'
        f'<a href="c">{channel}</a><br>{time}</div>'
        for product in ("YouTube", "YouTube Music")
    )
    return f"<html><body>{''.join(cells)}</body></html>"


EXPORTS = {
    "lastfm-to-csv": 'A,,Playing now,\nZoë,,"One, Two",22 May 2014 20:11\nA,,No time,01 Jan 1970 00:00\n',
    "ghan.nl": f'uts,utc_time,artist,artist_mbid,album,track,track_mbid\n{AT},x,Zoë,{MBID},,"One, Two",\n',
    "lastfmstats": f'\ufeffArtist;Album;AlbumId;Track;Date#ana\n"Zoë";"";"{MBID}";"One, Two";"{AT}000"\n',
    "lastfm-backup-cli": '2014-05-22,20:11:00,Zoë,"One, Two"\n',
    "Libre.fm": f'# Data export\n# today\nARTIST,TRACK,TIME\nZoë,"One, Two",{AT}\n',
    "Libre.fm in UTF-7": f'+ACM- Data export\nArtist,Track,Time\nZo+AOs-,"One, Two",{AT}\n',
    "Last.fm page": json.dumps({"recenttracks": {"track": [PLAYING, TRACK]}}, indent=1),
    "Last.fm pages": json.dumps([{"track": []}, {"track": TRACK | {"artist": {"name": "Zoë"}}}]),
    "Spotify account data": json.dumps(
        [
            {"endTime": "2014-05-22 20:00", "podcastName": "P", "msPlayed": 10**6},
            ACCOUNT,
            ACCOUNT | {"msPlayed": 29_999},
        ]
    ),
    "Spotify extended": json.dumps([EXTENDED | {"master_metadata_track_name": None}, EXTENDED], indent=2),
    "ListenBrainz lines": json.dumps(BRAINZ),
    "ListenBrainz page": json.dumps({"payload": {"count": 1, "listens": [BRAINZ]}}),
    "ListenBrainz zip": zipped(
        {
            "user.json": '{"username": "ana"}',
            "feedback.jsonl": json.dumps({"score": 1, "track_metadata": BRAINZ["track_metadata"]}),
            "listens/2014/5.jsonl": json.dumps(BRAINZ),
        }
    ),
    "Spotify zip": zipped(
        {
            "My Data/ReadMeFirst.pdf": b"%PDF-1.4\n%\xe2\xe3\xcf\xd3\n" + random.Random(0).randbytes(3000),
            "My Data/Playlist1.json": '{"playlists": []}',
            "My Data/Streaming_History_Audio_2014.json": json.dumps([EXTENDED]),
            "My Data/Streaming_History_Video_2014.json": json.dumps([EXTENDED]),
        }
    ),
    "Maloja": json.dumps({"maloja": {"export_time": AT}, "scrobbles": [SCROBBLE]}, indent=3),
    "Rockbox": f"#AUDIOSCROBBLER/1.1\n#TZ/UTC\n<Untagged>\t\ta.mp3\t\t9\tL\t{AT}\t\n"
    f"Zoë\t\tOne, Two\t1\t\tL\t{AT}\t\n",
    "YouTube Music": json.dumps([WATCHED | {"header": "YouTube"}, WATCHED, WATCHED | {"subtitles": None}]),
    "YouTube Music page": takeout_page("One, Two", "Zo&euml; - Topic", "May 22, 2014, 1:11:00\u202fPM PDT"),
    "Apple Music": "Artist Name,Content Name,Event Start Timestamp,Play Duration Milliseconds\n"
    'Zoë,"One, Two",2014-05-22T20:11:00.000Z,30000\n',
    "Deezer": workbook(
        **{
            "8_favoriteSong": [["Song Title", "Artist", "Date"], ["Liked", "Zoë", "2014-05-22 20:11:00"]],
            "10_listeningHistory": [
                ["Song Title", "Artist", "ISRC", "Album Title", "IP Address", "Listening Time", "Date"],
                ["One, Two", "Zoë", "", "", "192.0.2.1", "30", "2014-05-22 20:11:00"],
                ["Never started", "Zoë", "", "", "192.0.2.1", "-1", "2014-05-22 20:12:00"],
            ],
        }
    ),
    "plain JSON Lines": json.dumps(PLAIN),
    "plain Parquet": parquet(pl.DataFrame([PLAIN])),
    "plain xlsx": workbook(a=[list(PLAIN), list(PLAIN.values())]),
    "gzip": gzip.compress(json.dumps(BRAINZ).encode()),
}

LISTENS_IN_SAMPLES = {
    "lastfmstats.csv": 13,
    "derived_lastfm_no_header.csv": 10,
    "derived_lastfm_header.csv": 10,
    "librefm.csv": 3,
    "StreamingHistory0.json": 108,
    "StreamingHistory1.json": 4,
    "Streaming_History_Audio_2023.json": 4,
    "Streaming_History_Audio_skips.json": 1,
    "endsong_0.json": 4,
    "listenbrainz_listens.jsonl": 2,
    "listenbrainz_mixed_validity.jsonl": 3,
    "derived_listenbrainz_array.json": 2,
    "derived_listenbrainz_export.zip": 2,
}


def read(content):
    """The listens, and where the errors are."""
    entries = from_content(read_history, content)
    errors = [(entry.file, entry.line) for entry in entries if isinstance(entry.outcome, ListenError)]
    listens = [entry.outcome for entry in entries if isinstance(entry.outcome, ParsedListen)]
    return [listen for listen in listens if not listen.is_skip], errors


@pytest.mark.parametrize("name", EXPORTS)
def test_each_export_gives_its_one_listen(name):
    listens, errors = read(EXPORTS[name])
    plain = [replace(listen, source="", ms_played=None, skipped=None) for listen in listens]
    assert (plain, errors) == ([HEARD], [])


@pytest.mark.parametrize("name", LISTENS_IN_SAMPLES)
def test_real_exports(shared_data, name):
    assert len(read((shared_data / "exports" / name).read_bytes())[0]) == LISTENS_IN_SAMPLES[name]


def test_exports_that_stamp_a_listen_differently_are_different_sources():
    to_the_second = EXPORTS["ghan.nl"].replace(str(AT), str(AT + 7))
    exports = [
        to_the_second,
        *(EXPORTS[n] for n in ("lastfm-to-csv", "Spotify account data", "Spotify extended")),
    ]
    assert len({read(export)[0][0].source for export in exports}) == 4


def test_a_bad_record_or_file_fails_alone():
    array = json.dumps([ACCOUNT] * 3, indent=2)
    members = {
        "a.jsonl": f"{json.dumps(BRAINZ)}\n{{broken\n{json.dumps(BRAINZ | {'listened_at': 'x'})}\n",
        "b.json": array.replace('"msPlayed"', "msPlayed", 1),
        "c.json": array[: array.rindex(",\n  {")],
        "d.zip": zipped({"e.json": array}),
    }
    listens, errors = read(zipped(members))
    assert len(listens) == 1 + 2 + 2
    assert errors == [("a.jsonl", 2), ("a.jsonl", 3), ("b.json", 2), ("c.json", 13), ("d.zip", 1)]


@pytest.mark.parametrize(
    "content", ["user,song,plays\na,b,1\n", '{"a": 1}', zipped({"notes.txt": "hello"})], ids=range(3)
)
def test_other_files_are_refused(content):
    with pytest.raises(TableError, match="not a listening history"):
        read(content)


def test_a_listenbrainz_listen_with_all_its_details():
    details = {"release_name": "Album\0", "additional_info": {"recording_mbid": "", "duration": 200}}
    track = BRAINZ["track_metadata"] | details | {"mbid_mapping": {"recording_mbid": MBID.upper()}}
    expected = replace(HEARD, source="app", album="Album", mbid=MBID, duration_s=200)
    assert parse_listen(BRAINZ | {"track_metadata": track}, source="app") == expected


def test_a_damaged_export_is_read_or_refused_and_never_crashes():
    rng, outcomes = random.Random(0), set()
    for export in rng.choices(list(EXPORTS.values()), k=300):
        try:
            listens, errors = read(damaged(export.encode() if isinstance(export, str) else export, rng))
        except TableError:
            outcomes.add("refused")
            continue
        outcomes.add("rejected" if errors else "read")
        assert all(b"\0" not in f"{listen.artist}{listen.title}{listen.album}".encode() for listen in listens)
    assert outcomes == {"read", "rejected", "refused"}


@pytest.mark.parametrize(
    "odd", [None, True, -1, 1e300, float("nan"), 10**400, "", "x", [], [{}], {"uts": []}], ids=range(11)
)
def test_any_value_under_any_key_is_a_listen_or_an_error(odd):
    for record in (
        BRAINZ,
        ACCOUNT,
        EXTENDED | {"offline": True, "offline_timestamp": 0},
        TRACK,
        SCROBBLE,
        WATCHED,
    ):
        records = [record, *(record | {key: odd} for key in record)]
        assert len(from_content(read_history, json.dumps(records))) == len(records)
