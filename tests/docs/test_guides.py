"""The three guides, followed from start to end."""

import json
import random
import zipfile

from segue.audio.synthetic import synthetic_clip
from tests.docs.following import code_of, follow
from tests.harness.clients import run_python, run_typescript
from tests.sources.servers.servers import PASSWORD, UserManager


def test_the_developers_guide(sqlite_service, tmp_path):
    service, page = sqlite_service, "guide-developers.md"
    follow(page, tmp_path, service)
    shelves = [shelf["items"] for shelf in json.loads((tmp_path / "home.json").read_text())["lists"]]
    assert sorted(item["id"] for shelf in shelves for item in shelf) == [f"s{n}" for n in range(2, 9)]
    assert [item["id"] for item in shelves[0] if item["reason"]["kind"] == "boosted"] == ["s7"]
    assert (service.play_counts("u1"), service.play_counts("u4")) == ({"s1": 12, "s7": 1, "s4": 0}, {"s5": 1})
    variants = service.json("/placements/for-you/report")["variants"]
    assert [sum(variant[count] for variant in variants) for count in ("lists", "plays")] == [2, 1]

    for number, (language, run) in enumerate({"python": run_python, "ts": run_typescript}.items(), 1):
        (tmp_path / language).mkdir()
        following, *report = run(service, tmp_path / language, code_of(page, language)).splitlines()
        assert following.removeprefix("Next: ") in (tmp_path / "songs.csv").read_text()
        assert sorted(line.split()[1:] for line in report) == [["0", "0"], [str(number)] * 2]


def test_the_self_hosting_guide(new_service, supysonic, tmp_path):
    service, server = new_service(), supysonic
    UserManager.add("me", PASSWORD)
    server.add("One", "Two", "Three", "Four")
    home = tmp_path / "home"
    (home / "Downloads").mkdir(parents=True)
    (home / "Music").symlink_to(server.music)
    (home / "Downloads" / "scrobbles.csv").write_text("Artist of One,Album,One,22 May 2024 20:11\n")
    follow("guide-self-hosting.md", home, service, {"http://localhost:4533": server.url}, PASSWORD + "\n")
    status = service.json("/status")
    assert (status["songs"], status["plays"]) == (4, 1)
    assert (home / "daily.m3u8").read_text().count("#EXTINF") >= 3
    assert zipfile.is_zipfile(home / "segue-backup.zip")


def test_the_researchers_guide(tmp_path):
    chance, clips = random.Random(0), []
    for style in range(2):
        (tmp_path / "gtzan" / f"genre-{style}").mkdir(parents=True)
        for number in range(8):
            clips.append(f"gtzan/genre-{style}/{number}.wav")
            (tmp_path / clips[-1]).write_bytes(synthetic_clip(style, number, seconds=3))
    songs = [f"SO{number:016}" for number in range(1100)]
    (tmp_path / "songs.csv").write_text(
        "id,audio\n" + "".join(f"{songs[n]},{clip}\n" for n, clip in enumerate(clips))
    )
    rows = (
        f"u{user}\t{song}\t{chance.choice((1, 1, 2, 30))}\n"
        for user in range(4)
        for song in chance.sample(songs, 1020)
    )
    with zipfile.ZipFile(tmp_path / "train_triplets.txt.zip", "w") as archive:
        archive.writestr("train_triplets.txt", "".join(rows))
    (tmp_path / "sid_mismatches.txt").write_text(f"ERROR: <{songs[-1]} TRAAAAA000000000AA> A - B != C - D\n")

    follow("guide-researchers.md", tmp_path, replacing={"--out cdnn.onnx": "--out cdnn.onnx --effort 0.01"})
    assert songs[-1] not in (tmp_path / "reduced" / "plays.tsv").read_text()
    assert "eda-umda" in json.dumps(json.loads((tmp_path / "report.json").read_text()))
    assert (tmp_path / "report.png").stat().st_size
