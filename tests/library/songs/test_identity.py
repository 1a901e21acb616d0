from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from segue.library.songs.credits import artist_id, credited_names
from segue.library.songs.identity import Identity, same_recording
from segue.library.songs.recordings import sort_into_recordings

SONG = {"artist": "Alto Voice", "title": "Harbour", "album": "North", "duration_s": 200}
DUETS = [
    {"artist": "Alto Voice & Tenor Voice"},
    {"artist": "Alto Voice • Tenor Voice"},
    {"artist": "Alto Voice feat. Tenor Voice"},
    {"artist": "Alto Voice (ft. Tenor Voice)"},
    {"artist": "Alto Voice;Tenor Voice"},
    {"artist": "Alto Voice/Tenor Voice"},
    {"artist": "Alto Voice, Tenor Voice"},
    {"artist": "Alto Voice and Tenor Voice"},
    {"artists": ["Alto Voice", "Tenor Voice"]},
    {"artist": "Alto Voice", "title": "Harbour (feat. Tenor Voice)"},
]


def names(known=(), **song):
    return list(credited_names(song, {}, set(map(artist_id, known))).values())


@pytest.mark.parametrize("duet", DUETS)
def test_every_spelling_of_a_duet_credits_both(duet):
    assert names(**duet) == ["Alto Voice", "Tenor Voice"]


@pytest.mark.parametrize(
    "band",
    [
        "Earth, Wind & Fire",
        "AC/DC",
        "Iron & Wine",
        "Tyler, The Creator",
        "Nick Cave & The Bad Seeds",
        "Little Feat",
        "Harry Connick, Jr.",
        "Sunn O)))",
    ],
)
def test_a_bands_name_stays_whole(band):
    assert names(["Earth", "Wind", "Fire", "AC", "DC", "Iron"], artist=band) == [band]


def test_the_catalogue_or_a_list_settles_a_doubtful_credit():
    assert names(artist="Queen & David Bowie") == ["Queen & David Bowie"]
    assert names(["Queen"], artist="Queen & David Bowie") == ["Queen", "David Bowie"]
    assert names(artists=["Black Country, New Road"]) == ["Black Country, New Road"]


def test_placeholders_are_nobody_and_articles_do_not_count():
    assert names(artist="Various Artists") == names(artist="[Unknown Artist]") == []
    assert (
        artist_id("The Beatles") == artist_id("Beatles, The") == artist_id("BEATLES") != artist_id("The The")
    )


@pytest.mark.parametrize(
    "other",
    [
        {"album": "Best Of", "duration_s": 203, "track": 9},
        {"title": "Harbour (Single Version)"},
        {"title": "Harbour - Album Version"},
        {"title": "Harbour [Explicit]"},
        {"title": "\ufeffHar\u200bbour"},
        {"title": "Harbour (with Tenor Voice)"},
        {"artist": "The Alto Voice"},
        {"duration_s": None, "album": None},
        *DUETS,
    ],
)
def test_copies(other):
    assert same_recording(SONG, SONG | other) and same_recording(SONG | other, SONG)


@pytest.mark.parametrize(
    ("both", "first", "second"),
    [
        ({}, {"mbid": "a"}, {"mbid": "b"}),
        ({}, {}, {"duration_s": 210}),
        ({"mbid": "a"}, {}, {"duration_s": 400}),
        ({}, {"track": 1}, {"track": 9}),
        ({"track": 1}, {"disc": 1}, {"disc": 2}),
        ({}, {}, {"title": "Harbour (Instrumental)"}),
        ({"duration_s": None}, {}, {"title": "Harbour (With Strings)"}),
        ({}, {"artist": "Alto Voice & Bass Voice"}, {"artist": "Alto Voice & Tenor Voice"}),
        ({}, {"artist": "Earth"}, {"artist": "Earth, Wind & Fire"}),
        ({"artist": "Unknown Artist"}, {}, {"album": "South"}),
        ({"title": "Untitled"}, {}, {"duration_s": 203}),
        *(
            ({"title": title}, {}, {"album": "South"})
            for title in ("Intro", "Track 01", "II. Andante con moto", "Allegro ma non troppo", "Untitled #3")
        ),
    ],
)
def test_other_recordings(both, first, second):
    assert not same_recording(SONG | both | first, SONG | both | second)
    assert not same_recording(SONG | both | second, SONG | both | first)


def test_a_server_that_lists_a_subtitle_has_the_same_track():
    track = SONG | {"track": 3}
    assert same_recording(track, track | {"title": "Harbour (Acoustic)", "album": "North (Deluxe Version)"})


described = st.fixed_dictionaries(
    {
        "artist": st.sampled_from(["Alto Voice", "Alto Voice & Tenor Voice"]),
        "title": st.sampled_from(["Harbour", "Intro"]),
        "album": st.sampled_from([None, "North", "South"]),
        "duration_s": st.sampled_from([None, 200, 204, 208, 300]),
        "mbid": st.sampled_from([None, None, "a", "b"]),
    }
)


@given(st.lists(described, max_size=10), st.randoms())
def test_recordings_ignore_the_order_and_never_hold_two_ids(songs, random):
    identities = [(f"s{number}", Identity.of(song, {})) for number, song in enumerate(songs)]
    groups = sort_into_recordings(dict(identities))
    assert groups == sort_into_recordings(dict(random.sample(identities, len(identities))))
    for group in groups:
        for a, b in product([songs[int(song[1:])] for song in group], repeat=2):
            assert None in (a["mbid"], b["mbid"]) or a["mbid"] == b["mbid"]
            assert None in (a["duration_s"], b["duration_s"]) or abs(a["duration_s"] - b["duration_s"]) < 30
