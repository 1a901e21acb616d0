from datetime import date

import numpy as np
import pytest
from mutagen.id3 import ID3, UFID

from benchmarks import songs
from segue.audio.errors import AudioError
from segue.audio.tags import read_tags

MBID = "0b1f1c5e-3c52-4a6d-9d0e-5b7a3f2c8e41"


@pytest.mark.parametrize("suffix", ["mp3", "flac", "ogg", "m4a"])
def test_tags_are_read_and_leave_the_fingerprint_alone(tmp_path, music, suffix):
    written = {"artist": "Añil 東京", "title": " Blue ", "album": "Colours", "date": "1999-04-07"}
    tags = read_tags(songs.write(tmp_path / f"tagged.{suffix}", music[:88_200], tags=written))
    assert (tags.artist, tags.title, tags.album) == ("Añil 東京", "Blue", "Colours")
    assert (tags.released, tags.duration_s) == (date(1999, 4, 7), pytest.approx(2, abs=0.1))
    bare = read_tags(songs.write(tmp_path / f"bare.{suffix}", music[:88_200]))
    assert (bare.artist, bare.title, bare.released, bare.mbid) == (None,) * 4
    assert bare.fingerprint == tags.fingerprint


def test_songs_that_start_with_the_same_silence_have_their_own_fingerprints(tmp_path, music):
    first, second = (
        read_tags(songs.write(tmp_path / "song.wav", np.concatenate([np.zeros(300_000), sound])))
        for sound in (music, music[::-1])
    )
    assert first.fingerprint != second.fingerprint


@pytest.mark.parametrize(
    ("text", "released"),
    [("1999", date(1999, 1, 1)), ("1999-04", date(1999, 4, 1)), ("0000", None), ("?", None)],
)
def test_partial_dates(tmp_path, music, text, released):
    assert read_tags(songs.write(tmp_path / "a.flac", music[:9000], tags={"date": text})).released == released


def test_the_recording_id_as_picard_writes_it(tmp_path, music):
    flac = songs.write(tmp_path / "a.flac", music[:9000], tags={"MUSICBRAINZ_TRACKID": MBID})
    mp3 = songs.write(tmp_path / "a.mp3", music[:9000])
    id3 = ID3(mp3)
    id3.add(UFID(owner="http://musicbrainz.org", data=MBID.encode()))
    id3.save()
    assert read_tags(flac).mbid == read_tags(mp3).mbid == MBID


def test_a_file_that_is_not_audio(tmp_path):
    (tmp_path / "notes.mp3").write_text("notes")
    with pytest.raises(AudioError, match="not audio"):
        read_tags(tmp_path / "notes.mp3")


def test_any_tags_can_be_stored(tmp_path, music):
    odd = {"title": "x" * 9000, "artist": "Two\nlines", "MUSICBRAINZ_TRACKID": "y" * 9000}
    tags = read_tags(songs.write(tmp_path / "a.flac", music[:9000], tags=odd))
    assert (tags.title, tags.artist, tags.mbid) == ("x" * 1000, "Two lines", None)
