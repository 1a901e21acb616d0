"""A music folder that the version with schema 0002 scanned."""

from tests.sources.scans.library import retag
from tests.upgrades.fixtures import SECRET, unpack


def test_its_files_keep_their_songs_and_their_analysis(new_service, stand_in, tmp_path):
    before = unpack("full-0002", old := tmp_path / "old", stand_in)
    retag(old / "music/duet.ogg", genre="Folk")
    service = new_service(SEGUE_DATA_DIR=str(old), SEGUE_SECRET=SECRET, SEGUE_MUSIC_DIRS=str(old / "music"))
    service.finish(service.post("/scans"))

    results = [job["result"] for job in service.items("/jobs") if job["kind"] == "scan"]
    updated = [result for result in results if result and result.get("updated")]
    assert [(result["updated"], result["added"], result["analysed"]) for result in updated] == [(1, 0, 0)]
    scanned = {song["id"]: song for song in service.items("/songs") if song["id"].startswith("file-")}
    assert scanned.keys() == {song for song in before["songs"] if song.startswith("file-")}
    assert [song["title"] for song in scanned.values() if song["genre_tags"] == ["Folk"]] == ["Duet"]
