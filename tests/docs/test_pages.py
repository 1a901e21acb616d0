"""The commands on every other page. Each has a test named after it."""

import json
import shutil
from zipfile import ZipFile

import pytest

from segue.audio.model import read_model_info
from segue.audio.synthetic import synthetic_clip
from segue.sources.scans.folders import LIST_FILE
from tests.docs.following import DOCS, commands_of, follow
from tests.sources.fetching.hosts import CLIP
from tests.sources.servers.servers import PASSWORD, track


@pytest.fixture
def service(sqlite_service):
    for number in range(40, 44):
        sqlite_service.add_song(f"s{number}", title=f"Tune {number}", genres={"jazz": 1})
    for user in ("me", "u1"):
        sqlite_service.play(user, "s40")
    return sqlite_service


def write_tables(folder):
    (folder / "songs.csv").write_text("id,artist\n" + "".join(f"s{n},Band {n % 3}\n" for n in range(12)))
    plays = [
        (f"u{user}", f"s{(user + n) % 12}", 1_700_000_000 + 600 * n) for user in range(6) for n in range(6)
    ]
    (folder / "plays.csv").write_text("".join(f"{user},{song},{at}\n" for user, song, at in plays))
    for name, rows in (("plays", plays), ("train", plays[::2]), ("test", plays[1::2])):
        (folder / f"{name}.tsv").write_text("".join(f"{user}\t{song}\t2\n" for user, song, _ in rows))


def test_no_page_with_commands_lacks_a_test():
    pages = {page.stem for page in DOCS.glob("*.md") if commands_of(page) and "guide" not in page.stem}
    assert {page for page in pages if f"test_{page.replace('-', '_')}" not in globals()} == set()


def test_backup(service, tmp_path):
    follow("backup.md", tmp_path, service)
    assert service.items("/jobs", kind="import-backup")[0]["result"]["songs"] == 4
    assert service.play_counts("u2") == {"s40": 1}


def test_evaluation(tmp_path):
    write_tables(tmp_path)
    assert follow("evaluation.md", tmp_path).count("NDCG@20") == 3
    assert "hybrid" in json.loads((tmp_path / "report.json").read_text())["strategies"]


def test_fetching(service, host, tmp_path):
    host.answers["/s42.mp3"] = CLIP
    follow("fetching.md", tmp_path, service, {"https://cdn.example.com": host.url})
    service.settle()
    assert service.json("/songs/s42")["analysis"] == "done"


def test_importing(sqlite_service, tmp_path):
    write_tables(tmp_path)
    listen = {"endTime": "2024-05-22 20:11", "artistName": "A", "trackName": "T", "msPlayed": 90_000}
    with ZipFile(tmp_path / "my_spotify_data.zip", "w") as archive:
        archive.writestr("StreamingHistory0.json", json.dumps([listen]))
    with ZipFile(tmp_path / "train_triplets.txt.zip", "w") as archive:
        archive.writestr("train_triplets.txt", "".join(f"u\ts{n}\t1\n" for n in range(1002)))
    (tmp_path / "sid_mismatches.txt").write_text("ERROR: <s0 T> A - B != C - D\n")
    follow("importing.md", tmp_path, sqlite_service)
    assert (sqlite_service.json("/status")["plays"], sqlite_service.json("/users/me")["listens"]) == (72, 1)
    assert len((tmp_path / "reduced" / "plays.tsv").read_text().splitlines()) == 1001


def test_mixes(service, tmp_path):
    assert "#PLAYLIST:Tune 42 radio" in follow("mixes.md", tmp_path, service)
    assert (tmp_path / "daily.m3u8").read_text().count("#EXTINF") == 4
    assert len(service.json("/users/me/mixes/evening")["items"]) == 4


def test_music_folders(sqlite_service, tmp_path, request):
    request.addfinalizer((sqlite_service.data_dir / LIST_FILE).unlink)
    (tmp_path / "Music").mkdir()
    (tmp_path / "Music" / "tune.wav").write_bytes(CLIP)
    follow("music-folders.md", tmp_path, sqlite_service)
    assert sqlite_service.json("/status")["analysed"] == 1


def test_operations(tmp_path):
    follow("operations.md", tmp_path, replacing={"0.0.0.0": "127.0.0.1"})
    assert "The worker runs" in (tmp_path / "started.log").read_text()


def test_players(sqlite_service, stand_in, upstream, tmp_path):
    stand_in.tracks = [track("1", "a")]
    here = {"http://localhost:4533": f"{stand_in.url} <<< '{PASSWORD}'"}
    here["listenbrainz me"] = f"listenbrainz me --url {upstream.url} <<< {upstream.token}"
    assert f"{sqlite_service.url}/1/" in follow("players.md", tmp_path, sqlite_service, here)
    sqlite_service.settle()
    assert [found["state"] for found in sqlite_service.items("/users/me/connections")] == ["ok", "ok"]


def test_placements(service, tmp_path):
    follow("placements.md", tmp_path, service)
    lists = [json.loads(line) for line in (tmp_path / "everyone.jsonl").read_text().splitlines()]
    assert [(one["user"], len(one["items"])) for one in lists] == [("me", 3), ("u1", 3)]
    assert sum(variant["lists"] for variant in service.json("/placements/home/report")["variants"]) == 2


def test_profiles(service, tmp_path):
    follow("profiles.md", tmp_path, service)
    service.settle()
    assert service.json("/users/u1/profile")["umda"]["genres"]["jazz"] > 0.9


def test_recommendations(service, tmp_path):
    reply = json.loads(follow("recommendations.md", tmp_path, service))
    shown = json.loads((DOCS / "recommendations.md").read_text().split("```json")[1].split("```")[0])
    assert (reply.keys(), reply["items"][0].keys()) == (shown.keys(), shown["items"][0].keys())


def test_training(tmp_path):
    rows = ["path,label"]
    for style, label in enumerate(("jazz", "metal")):
        (tmp_path / "clips" / label).mkdir(parents=True)
        for seed in range(5):
            (tmp_path / "clips" / label / f"{seed}.wav").write_bytes(synthetic_clip(style, seed, 3))
            rows.append(f"{tmp_path}/clips/{label}/{seed}.wav,{label}")
    for folder in ("gtzan", "app/segue/audio"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "clips.csv").write_text("\n".join(rows))
    shutil.copy(tmp_path / "clips.csv", tmp_path / "gtzan")
    (tmp_path / "song.mp3").write_bytes(CLIP)
    output = follow(
        "training.md",
        tmp_path,
        replacing={"segue-train fit": "segue-train fit --from-scratch --effort 0.001"},
    )
    assert output.count("Accuracy: ") == 3
    for model in ("moods-float.onnx", "app/segue/audio/genres.onnx", "cdnn.onnx"):
        assert read_model_info(tmp_path / model).labels == ("jazz", "metal")
