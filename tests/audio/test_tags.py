from contextlib import suppress

import mutagen
import numpy as np
import pytest
from mutagen import id3
from mutagen.apev2 import APEv2

from benchmarks import songs
from segue.audio.errors import AudioError
from segue.audio.tags import read_tags

MBID, ISRC = "0b1f1c5e-3c52-4a6d-9d0e-5b7a3f2c8e41", "GBAAA9900001"
ARTISTS = ["Añil 東京", "Earth, Wind & Fire"]
EXPECTED = {
    "artist": ", ".join(ARTISTS),
    "artists": ARTISTS,
    "title": "Blue",
    "album": "Colours",
    "album_artist": "Various Artists",
    "composer": "Cy Orr",
    "genre_tags": ["Jazz", "Trip-Hop"],
    "moods": {"calm": 1},
    "track": 3,
    "disc": 2,
    "bpm": 96,
    "released": "1973-01-01",
    "isrc": ISRC,
    "mbid": MBID,
}
VALUES = [ARTISTS, [" Blue "], ["Colours"], ["Various Artists"], ["Cy Orr"], ["Jazz", "Trip-Hop"], ["Calm"]]
VALUES += [["3/12"], ["2/2"], ["96"], ["2021-04-07"], ["1973"], [ISRC], [MBID]]
# Each format's names for those values, as Picard writes them.
VORBIS = (
    "artist,title,album,albumartist,composer,genre,mood,tracknumber,discnumber,bpm,date,originaldate,isrc"
)
APE = "Artist,Title,Album,Album Artist,Composer,Genre,Mood,Track,Disc,BPM,Year,ORIGINALYEAR,ISRC"
ID3 = "TPE1,TIT2,TALB,TPE2,TCOM,TCON,TMOO,TRCK,TPOS,TBPM,TDRC,TDOR,TSRC"
ASF = (
    "Author,Title,WM/AlbumTitle,WM/AlbumArtist,WM/Composer,WM/Genre,WM/Mood,WM/TrackNumber,WM/PartOfSet,"
    "WM/BeatsPerMinute,WM/Year,WM/OriginalReleaseYear,WM/ISRC,MusicBrainz/Track Id"
)
MP4 = "©ART,©nam,©alb,aART,©wrt,©gen,:MOOD,trkn,disk,tmpo,©day,:originaldate,:ISRC,:MusicBrainz Track Id"
CODECS = {
    "wma": "wmav2",
    "aiff": "pcm_s16be",
    "wv": "wavpack",
    "tta": "tta",
    "opus": "libopus",
    "mka": "mp2",
}


def named(names):
    return dict(zip([*names.split(","), "MUSICBRAINZ_TRACKID"], VALUES, strict=False))


def id3_frames():
    frames = [getattr(id3, name)(encoding=3, text=text) for name, text in named(ID3).items() if name in ID3]
    return [*frames, id3.UFID(owner="http://musicbrainz.org", data=MBID.encode())]


def tag_in_id3(path):
    file = mutagen.File(path)
    if file.tags is None:
        file.add_tags()
    for frame in id3_frames():
        file.tags.add(frame)
    file.save()


def tag_in_ape(path):
    tags = APEv2()
    tags.update(named(APE))
    tags.save(path)


def tag_in_mp4(path):
    file = mutagen.File(path)
    for name, texts in named(MP4).items():
        if name.startswith(":"):
            file[f"----:com.apple.iTunes{name}"] = [text.encode() for text in texts]
        elif name not in ("trkn", "disk", "tmpo"):
            file[name] = texts
    file.update(trkn=[(3, 12)], disk=[(2, 2)], tmpo=[96])
    file.save()


def tag_by_name(names):
    def tag(path):
        file = mutagen.File(path)
        file.update(named(names))
        file.save()

    return tag


def written(tmp_path, music, suffix, **tags):
    path = tmp_path / f"song.{suffix}"
    return songs.write(path, music[:96_000], 48_000, kbps=96, codec=CODECS.get(suffix), tags=tags)


@pytest.mark.parametrize(
    ("suffix", "tag"),
    [
        *((suffix, tag_in_id3) for suffix in ("mp3", "wav", "aiff")),
        *((suffix, tag_in_ape) for suffix in ("mp3", "wv", "tta")),
        *((suffix, tag_by_name(VORBIS)) for suffix in ("flac", "ogg", "opus")),
        ("wma", tag_by_name(ASF)),
        ("m4a", tag_in_mp4),
    ],
)
def test_every_field_is_read_in_every_format_and_leaves_the_fingerprint_alone(tmp_path, music, suffix, tag):
    path = written(tmp_path, music, suffix)
    bare = read_tags(path)
    assert bare.fields == dict.fromkeys(EXPECTED) | {"duration_s": pytest.approx(2, abs=0.2)}
    tag(path)
    read, expected = read_tags(path), EXPECTED | {"duration_s": pytest.approx(2, abs=0.2)}
    if suffix == "wma":
        # It keeps a tag's later values apart from its first, and here before it.
        expected |= {name: expected[name][::-1] for name in ("artists", "genre_tags")}
        expected["artist"] = ", ".join(expected["artists"])
    assert read.fields == expected
    assert (read.fingerprint, read.doubt) == (bare.fingerprint, None)


def test_the_decoder_reads_the_tags_of_other_formats(tmp_path, music):
    path = written(tmp_path, music, "mka", **{name: ";".join(texts) for name, texts in named(VORBIS).items()})
    expected = EXPECTED | {"artist": ";".join(ARTISTS), "artists": None}
    assert read_tags(path).fields.items() > expected.items()


@pytest.mark.parametrize("artists", [["Ana Vell", "Bo Tarn"], ["Ana Vell/Bo Tarn"]])
def test_a_credit_is_told_from_its_artists(tmp_path, music, artists):
    tags = id3.ID3(path := written(tmp_path, music, "mp3"))
    tags.add(id3.TPE1(encoding=1, text="Ana Vell feat. Bo Tarn"))
    tags.add(id3.TXXX(encoding=1, desc="ARTISTS", text=artists))
    tags.save()
    fields = read_tags(path).fields
    assert (fields["artist"], fields["artists"]) == ("Ana Vell feat. Bo Tarn", ["Ana Vell", "Bo Tarn"])


@pytest.mark.parametrize(
    ("artist", "title", "encoding", "doubted"),
    [
        ("Zoë Mårt", "Café Über", "latin-1", False),
        ("João", "Canção d’água", "cp1252", False),
        ("Zoë Mårt", "夜曲", "utf-8", False),
        ("Луна Тиха", "Весна", "cp1251", True),
    ],
)
def test_id3v1_behind_a_nameless_id3v2(tmp_path, music, artist, title, encoding, doubted):
    names = b"".join(name.encode(encoding).ljust(30, b"\0") for name in (title, artist, ""))
    with (path := written(tmp_path, music, "mp3")).open("ab") as file:
        file.write(b"TAG" + names + b"2001" + bytes(30) + b"\x0c")
    read = read_tags(path)
    assert [read.fields[name] for name in ("artist", "title", "genre_tags")] == [artist, title, None]
    assert bool(read.doubt) == doubted


def test_a_wav_tagged_by_windows(tmp_path, music):
    path = written(tmp_path, music, "wav", title="Cafe")
    path.write_bytes(path.read_bytes().replace(b"Cafe", "Café".encode("cp1252")))
    assert read_tags(path).fields["title"] == "Café"


def test_a_tag_that_only_ffmpeg_reads_is_left_out_where_it_is_not_utf8(tmp_path, music):
    path = written(tmp_path, music, "mka", title="Cafe", artist="Ana Vell")
    path.write_bytes(path.read_bytes().replace(b"Cafe", "Café".encode("cp1252")))
    read = read_tags(path)
    assert (read.fields["title"], read.fields["artist"]) == (None, "Ana Vell")
    assert "unknown encoding" in read.doubt


def test_a_name_too_short_to_tell_its_encoding_is_reported(tmp_path, music):
    garbled = "Зима".encode("cp1251").decode("latin-1")
    assert "tag it again" in read_tags(written(tmp_path, music, "mp3", title=garbled)).doubt


def test_songs_that_start_with_the_same_silence_have_their_own_fingerprints(tmp_path, music):
    first, second = (
        read_tags(songs.write(tmp_path / "song.wav", np.concatenate([np.zeros(300_000), sound])))
        for sound in (music, music[::-1])
    )
    assert first.fingerprint != second.fingerprint


@pytest.mark.parametrize(
    ("text", "released"),
    [("1999-04", "1999-04-01"), ("19990407", "1999-04-07"), ("1999-00-00", "1999-01-01"), ("0000", None)],
)
def test_partial_dates(tmp_path, music, text, released):
    assert read_tags(written(tmp_path, music, "flac", date=text)).fields["released"] == released


def test_a_file_that_is_not_audio(tmp_path):
    (tmp_path / "notes.mp3").write_text("notes")
    with pytest.raises(AudioError, match="not audio"):
        read_tags(tmp_path / "notes.mp3")


def test_any_tags_can_be_stored(tmp_path, music):
    odd = {
        "title": "x" * 9000,
        "artist": "\ufeffTwo\nlines",
        "MUSICBRAINZ_TRACKID": "y" * 9000,
        "track": "9" * 99,
    }
    fields = read_tags(written(tmp_path, music, "flac", **odd)).fields
    assert [fields[name] for name in ("title", "artist", "mbid", "track")] == [
        "x" * 1000,
        "Two lines",
        None,
        None,
    ]


@pytest.mark.parametrize(("suffix", "tag"), [("wav", tag_in_id3), ("mp3", tag_in_ape), ("m4a", tag_in_mp4)])
def test_damaged_tags_never_crash(tmp_path, music, suffix, tag):
    tag(path := written(tmp_path, music, suffix))
    whole, rng, read = path.read_bytes(), np.random.default_rng(0), 0
    for _ in range(100):
        damaged = np.frombuffer(whole, np.uint8).copy()
        damaged[rng.integers(-1500, 100, 12)] = rng.integers(0, 256, 12)
        path.write_bytes(damaged.tobytes())
        with suppress(AudioError):
            read += "title" in read_tags(path).fields
    assert read
