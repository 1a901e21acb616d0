from tests.upgrades.fixtures import SECRET, unpack


def test_an_upgrade_separates_namesakes_and_matches_listens_again(new_service, tmp_path):
    unpack("full-0002", tmp_path / "old")
    service = new_service(options=["--no-worker"], SEGUE_DATA_DIR=str(tmp_path / "old"), SEGUE_SECRET=SECRET)
    assert len({song["recording"] for song in service.items("/songs", q="quartet allegro")}) == 3
    heard = {
        (service.json(f"/songs/{song}")["album"], count)
        for song, count in service.play_counts("scrobbler").items()
    }
    assert {("Second Album", 1), ("Quartet No. 2", 1)} <= heard and ("First Album", 1) not in heard
    assert service.json("/users/scrobbler").items() >= {"plays": 4, "unmatched_listens": 0}.items()
    assert {"Quartet", "Band"} <= {artist["name"] for artist in service.items("/artists")}
