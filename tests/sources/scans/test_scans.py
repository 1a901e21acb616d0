import os
import shutil

import pytest
from sqlalchemy import insert, select, update

from segue.db.tables import songs, state
from segue.sources.scans.tables import files, scanned_songs
from tests.harness.service import ok
from tests.sources.scans.library import retag, write_song

MBID = "b1a9c0e9-d987-4042-ae91-78d6a3267d69"


def on_disk(folder):
    return {path: path.lstat().st_ctime_ns for path in (folder, *folder.rglob("*"))}


def test_a_scan_reads_tags_analyses_in_place_and_then_rests(music, service):
    tags = {"artist": "Ana", "album": "Weather", "date": "1999", "musicbrainz_trackid": MBID}
    path = write_song(music / "Ana/01.flac", 1, title="Rain", **tags)
    write_song(music / "Ana/02.MP3", 2, artist="Ana", title="Snow")
    write_song(music / "untagged take.wav", 3)
    before = on_disk(music.folder)

    assert music.scan() == {"files": 3, "added": 3, "analysed": 3}
    songs = music.songs()
    assert set(songs) == {"Rain", "Snow", "untagged take"}
    assert {song["analysis"] for song in songs.values()} == {"done"}
    described = [songs["Rain"][name] for name in ("artist", "album", "released", "mbid", "duration_s")]
    assert described == ["Ana", "Weather", "1999-01-01", MBID, 4]
    assert music.audio("Rain") == path.read_bytes()
    assert service.items("/folders") == [{"path": str(music.folder), "available": True, "files": 3}]

    revision = service.sql(select(state.c.songs_revision))
    assert music.scan() == {"files": 3}
    assert service.items("/jobs")[0]["total"] == 0
    assert service.sql(select(state.c.songs_revision)) == revision
    assert on_disk(music.folder) == before


@pytest.mark.parametrize("suffix", [".mp3", ".flac", ".ogg"])
def test_an_id_survives_a_move_and_a_retag_without_new_analysis(music, suffix):
    path = write_song(music / f"a{suffix}", 1, seconds=12, artist="Ana", title="Rian")
    music.scan()
    song = music.ids()["Rian"]

    times = path.stat()
    retag(path, title="Rain")
    os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert music.scan() == {"files": 1, "updated": 1}
    assert music.ids() == {"Rain": song}

    (music / "sorted").mkdir()
    path = path.rename(music / f"sorted/b{suffix}")
    assert music.scan() == {"files": 1, "updated": 1}

    path = retag(path.rename(music / f"c{suffix}"), artist="Bo", title="Hail")
    assert music.scan() == {"files": 1, "updated": 1}
    assert music.ids() == {"Hail": song}
    assert music.audio("Hail") == path.read_bytes()


def test_songs_follow_their_audio_when_files_swap_names(music):
    one, two = (write_song(music / f"{n}.flac", n, title=f"song {n}") for n in (1, 2))
    music.scan()
    ids, spare = music.ids(), one.rename(music / "spare")
    two.rename(one)
    spare.rename(two)
    assert music.scan() == {"files": 2, "updated": 2}
    assert music.ids() == ids
    assert music.audio("song 1") == two.read_bytes()


def test_other_audio_keeps_the_id_only_under_the_same_names(music):
    write_song(music / "edited.wav", 1)
    write_song(music / "reused.flac", 2, artist="Ana", title="Old")
    lossy = write_song(music / "upgraded.mp3", 3, artist="Ana", title="Rain")
    music.scan()
    before = music.ids()

    write_song(music / "edited.wav", 4)
    write_song(music / "reused.flac", 5, artist="Bo", title="New")
    write_song(music / "upgraded.flac", 3, artist="Ana", title="Rain")
    lossy.unlink()
    assert music.scan() == {"files": 3, "added": 1, "updated": 1, "missing": 1, "analysed": 3}
    assert music.ids().items() > before.items()
    assert music.missing() == {"Old"}


@pytest.mark.parametrize("preallocated", [False, True])
@pytest.mark.parametrize("suffix", [".wav", ".flac"])
def test_a_file_that_was_still_being_downloaded_is_analysed_again(music, suffix, preallocated):
    path = write_song(music / f"a{suffix}", 1, seconds=120)
    whole = path.read_bytes()
    path.write_bytes(whole[: len(whole) // 3].ljust(preallocated * len(whole), b"\0"))
    music.scan()
    song = music.ids()["a"]
    path.write_bytes(whole)
    assert music.scan()["analysed"] == 1
    assert (music.ids(), music.songs()["a"]["duration_s"]) == ({"a": song}, 120)


def test_a_file_that_grows_a_little_between_scans_is_analysed_again(music):
    path = write_song(music / "a.flac", 1, seconds=40)
    whole, analysed = path.read_bytes(), []
    for share in (0.86, 0.93, 1):
        path.write_bytes(whole[: int(share * len(whole))])
        analysed.append(music.scan().get("analysed"))
    assert analysed == [1, None, 1]


def test_what_is_left_out_is_counted(music):
    for seed, name in enumerate(("kept.wav", "talks/a.wav")):
        write_song(music / name, seed)
    for name in ("album.cue", "tune.mid", "cover.jpg"):
        (music / name).touch()
    music.scan()
    (music / "talks/.nomedia").touch()
    result = music.scan()
    assert "1 .mid" in result.pop("notes")[1]
    assert result == {"files": 1, "missing": 1, "ignored": 1, "cue_sheets": 1, "other_files": 1}


def test_a_copy_that_is_retagged_as_another_recording_becomes_a_song_of_its_own(music):
    original = write_song(music / "a.flac", 1, artist="Ana", title="Rain")
    copy = shutil.copy(original, music / "b.flac")
    music.scan()
    song = music.ids()["Rain"]
    retag(original, title="Snow")
    assert music.scan() == {"files": 2, "added": 1, "updated": 1, "analysed": 1}
    assert music.ids()["Snow"] == song != music.ids()["Rain"]
    assert music.audio("Rain") == copy.read_bytes()


def test_the_order_in_which_files_arrive_changes_nothing(music, service, tmp_path):
    original = write_song(tmp_path / "original.flac", 1, artist="Ana")
    tags = [{"title": title, "album": album} for title in ("Rain", "Intro") for album in ("North", "South")]
    catalogues = []
    for order in (tags, tags[::-1]):
        service.empty()
        for path in music.folder.iterdir():
            path.unlink()
        for names in order:
            retag(shutil.copy(original, music / "{title} {album}.flac".format(**names)), **names)
            music.scan()
        catalogues.append(
            {(s["id"], s["title"], s["album"], s["recording"]) for s in service.items("/songs")}
        )
    assert catalogues[0] == catalogues[1]
    assert (len(catalogues[0]), len({recording for *_, recording in catalogues[0]})) == (4, 3)


def test_files_that_an_earlier_version_scanned_are_read_again(music, service):
    both = {"artist": ["Ana Vell", "Bo Tarn"], "genre": "Jazz", "date": "2021", "originaldate": "1973"}
    first = write_song(music / "1.flac", 1, title="Intro", album="North", **both)
    write_song(music / "corrected.flac", 2, title="Rain", **both)
    music.scan()
    ids = music.ids()
    # As that version left them, having taken a copy from another album for the same song.
    unread = dict.fromkeys(("artists", "genre_tags")) | {
        "artist": "Ana Vell;Bo Tarn",
        "released": "2021-01-01",
    }
    for file in service.sql(select(files)):
        tags = {
            name: (file.tags | unread)[name]
            for name in ["artist", "title", "album", "released", "mbid", "duration_s"]
        }
        service.sql(
            update(files).where(files.c.key == file.key).values(tags=tags, stamp="old", identity="old")
        )
        key = select(songs.c.key).where(songs.c.id == file.song).scalar_subquery()
        service.sql(update(scanned_songs).where(scanned_songs.c.song_key == key).values(tags=tags))
        ok(service.patch(f"/songs/{file.song}", json=unread))
    second = retag(shutil.copy(first, music / "2.flac"), album="South")
    [row] = service.sql(select(*files.c).where(files.c.song == ids["Intro"]))
    service.sql(insert(files).values(row._asdict() | {"key": row.key + 9, "path": os.fsencode(second)}))
    ok(service.patch(f"/songs/{ids['Rain']}", json={"artist": "Mine", "released": "1950"}))

    assert music.scan() == {"files": 3, "added": 1, "updated": 2, "analysed": 1}
    read = [(s["album"], s["artists"], s["genre_tags"], s["released"]) for s in service.items("/songs")]
    assert sorted(read, key=str) == [
        ("North", both["artist"], ["Jazz"], "1973-01-01"),
        ("South", both["artist"], ["Jazz"], "1973-01-01"),
        (None, ["Mine"], ["Jazz"], "1950-01-01"),
    ]
    assert service.json(f"/songs/{ids['Intro']}")["album"] == "North"


def test_copies_of_a_file_are_one_song(music):
    original = write_song(music / "a.flac", 1, artist="Ana", title="Rain")
    retag(shutil.copy(original, music / "b.flac"), title="Another name")
    music.scan()
    ids, copy = music.ids(), shutil.copy(original, music / "copy.flac")
    assert music.scan() == {"files": 3}
    original.unlink()
    assert music.scan() == {"files": 2, "updated": 1}
    assert (music.ids(), len(ids), music.missing()) == (ids, 2, set())
    assert music.audio("Rain") == copy.read_bytes()


def test_a_vanished_file_hides_its_song_and_keeps_its_plays(music, service, tmp_path):
    path = write_song(music / "album/gone.wav", 1)
    write_song(music / "stays.wav", 2)
    music.scan()
    ids = music.ids()
    service.play("ana", *ids.values())

    def offered():
        return {item["title"] for item in service.json("/users/bo/recommendations")["items"]}

    path.rename(tmp_path / "elsewhere")
    assert music.scan() == {"files": 1, "missing": 1}
    assert offered() == {"stays"}
    assert service.play_counts("ana") == dict.fromkeys(ids.values(), 1)

    (tmp_path / "elsewhere").rename(path)
    assert music.scan() == {"files": 2, "updated": 1}
    assert (offered(), music.ids()) == ({"gone", "stays"}, ids)


def test_an_unmounted_folder_hides_nothing(music, service, tmp_path):
    disk = music / "disk"
    music.configure(music.folder, disk)
    write_song(disk / "a.wav", 1)
    write_song(music / "b.wav", 2)
    music.scan()

    disk.rename(tmp_path / "unplugged")
    assert "No such file" in music.scan()["errors"][0]["detail"]
    assert [folder["available"] for folder in service.items("/folders")] == [True, False]
    assert music.missing() == set()

    disk.mkdir()
    (disk / "cover.jpg").write_bytes(b"left behind")
    [error] = music.scan()["errors"]
    assert (error["path"], "not mounted" in error["detail"], music.missing()) == (str(disk), True, set())

    (tmp_path / "unplugged/a.wav").rename(disk / "a.wav")
    assert music.scan() == {"files": 2}


def test_a_library_that_moves_to_another_folder_keeps_its_ids(music, tmp_path):
    write_song(music / "a.flac", 1, title="Rain")
    write_song(music / "b.flac", 2, title="Snow")
    music.scan()
    ids, home = music.ids(), music.folder.rename(tmp_path.resolve() / "new home")
    music.configure(music.folder, home)

    assert music.scan(path=str(home)) == {"files": 2, "updated": 2}
    assert (music.ids(), music.audio("Rain")) == (ids, (home / "a.flac").read_bytes())
    (home / "a.flac").unlink()
    music.scan()
    assert music.missing() == {"Rain"}


def test_a_scan_of_one_folder_leaves_the_others_alone(music):
    outside = write_song(music / "old/outside.wav", 1)
    music.scan()
    outside.unlink()
    write_song(music / "new/inside.wav", 2)
    write_song(music / "newer/beside.wav", 3)
    assert music.scan(path=str(music / "new")) == {"files": 1, "added": 1, "analysed": 1}
    assert music.scan() == {"files": 2, "added": 1, "missing": 1, "analysed": 1}


def test_odd_names_and_bad_files_fail_alone(music):
    names = ["...And Justice", "50% off? #1 'a' \"b\"", "line\nbreak", "-rf", "夜曲", os.fsdecode(b"caf\xe9")]
    for seed, name in enumerate(names):
        write_song(music / name / f"{name}.wav", seed)
    write_song(music.folder.joinpath(*["é" * 120] * 14, "deep.flac"), 9, title="x" * 5000, artist="A\0B")
    (music / "cover.jpg").write_bytes(b"\xff\xd8\xff")
    (music / "empty.mp3").touch()
    (music / os.fsdecode(b"\xff.flac")).write_text("not audio")
    (music / "loop").symlink_to(music.folder)
    (music / "knot.mp3").symlink_to("knot.mp3")
    (music / "broken.mp3").symlink_to("nothing.mp3")
    os.mkfifo(music / "pipe.mp3")

    result = music.scan()
    assert (result["added"], result["analysed"], result["rejected"]) == (7, 7, 3)
    errors = {error["path"].removeprefix(f"{music.folder}/"): error["detail"] for error in result["errors"]}
    assert "empty" in errors["empty.mp3"]
    assert "not audio" in errors["\\xff.flac"]
    assert "No such file" in errors["broken.mp3"]
    assert set(music.songs()) == {*(name.replace("\n", " ") for name in names[:-1]), "caf\ufffd", "x" * 1000}
    assert music.audio("caf\ufffd").startswith(b"RIFF")
    assert music.scan() == {"files": 9, "rejected": 3, "errors": result["errors"]}


def test_a_file_that_goes_bad_keeps_its_song(music):
    path = write_song(music / "a.wav", 1)
    music.scan()
    before = music.songs()
    path.write_bytes(b"damaged")
    assert music.scan()["rejected"] == 1
    assert music.songs() == before


def test_files_join_the_songs_that_are_already_known(music, service):
    service.add_song("by-mbid", artist="Spelt otherwise", title="Pluie", mbid=MBID, tags=["mine"])
    service.add_song("by-names", artist="ANA", title="Snow - Remastered", duration_s=6)
    service.add_song("longer", artist="Ana", title="Intro", duration_s=90)
    service.add_song("uploaded", artist="Ana", title="Hail")
    service.finish(
        service.upload("uploaded", write_song(music / "4.flac", 4, artist="Ana", title="Hail").read_bytes())
    )
    write_song(music / "1.flac", 1, artist="Ana", title="Rain", album="Weather", musicbrainz_trackid=MBID)
    write_song(music / "2.flac", 2, artist="Ana", title="Snow")
    write_song(music / "3.flac", 3, artist="Ana", title="Intro")

    assert music.scan() == {"files": 4, "added": 2, "updated": 2, "analysed": 4}
    song = service.json("/songs/by-mbid")
    assert (song["title"], song["album"], song["tags"], song["analysis"]) == (
        "Pluie",
        "Weather",
        ["mine"],
        "done",
    )
    assert [service.json(f"/songs/{id_}")["has_audio"] for id_ in ("by-names", "longer")] == [True, False]


def test_a_namesake_does_not_take_the_song_of_a_file_that_moved(music):
    path = write_song(music / "m.flac", 1, artist="Ana", title="Rain", album="Weather")
    music.scan()
    song = music.ids()["Rain"]
    retag(path.rename(music / "z.flac"), title="Rain (Demo)")
    write_song(music / "a.flac", 2, artist="Ana", title="Rain", album="Weather")
    music.scan()
    assert music.ids()["Rain (Demo)"] == song != music.ids()["Rain"]


def test_the_users_decisions_outlast_rescans(music, service):
    titles = ("hidden", "deleted", "corrected")
    paths = [write_song(music / f"{n}.flac", n, artist="Ana", title=title) for n, title in enumerate(titles)]
    music.scan()
    ids = music.ids()
    ok(service.patch(f"/songs/{ids['hidden']}", json={"hidden": True}))
    ok(service.delete(f"/songs/{ids['deleted']}"))
    ok(service.patch(f"/songs/{ids['corrected']}", json={"artist": "Anna"}))
    service.add_song("never", artist="Ana", title="Unwanted")
    ok(service.delete("/songs/never"))

    for path in paths:
        retag(path.rename(path.with_stem(f"moved {path.stem}")), album="Weather")
    write_song(music / "unwanted.flac", 9, artist="Ana", title="Unwanted")
    assert music.scan() == {"files": 4, "updated": 2, "skipped": 2}
    songs = music.songs()
    assert set(songs) == {"hidden", "corrected"}
    assert songs["hidden"]["hidden"]
    assert (songs["corrected"]["artist"], songs["corrected"]["album"]) == ("Anna", "Weather")

    service.add_song(ids["deleted"])
    assert music.scan() == {"files": 4, "updated": 1, "analysed": 1}
    assert music.ids() == ids
