"""Real audio and real plays in, recommendations out."""

import pytest

from tests.harness.service import ok

STRATEGIES = ("hybrid", "eda-permutation", "eda-umda", "content", "popular")


def test_clips_and_plays_become_lists_that_survive_a_restart(new_service, stack, shared_data):
    folder, heard = shared_data / "lastfm-gtzan", {}
    for line in (folder / "train.tsv").read_text().splitlines():
        user, song, _ = line.split("\t")
        heard.setdefault(user, set()).add(song)
    service = new_service(stack)
    service.cli("import", "songs", folder / "songs.csv")
    service.cli("import", "plays", folder / "train.tsv")
    service.rebuild()
    status = service.json("/status")
    assert (status["songs"], status["analysed"], status["users"]) == (155, 155, 990)

    def answers():
        path = "/users/{}/recommendations"
        return {
            (user, by): service.json(path.format(user), strategy=by) for user in heard for by in STRATEGIES
        }

    before = answers()
    for (user, strategy), reply in before.items():
        songs = {item["id"] for item in reply["items"]}
        assert (len(songs), songs & heard[user], reply["fallback"]) == (20, set(), None), (user, strategy)
    clip = (shared_data / "gtzan" / "jazz" / "jazz.00050.mp3").read_bytes()
    genres = ok(service.post("/classify", files={"file": clip}))["genres"]
    assert (len(genres), sum(genres.values())) == (10, pytest.approx(1, abs=1e-4))
    assert before["u100", "hybrid"]["items"][0]["id"] in service.cli("recommend", "u100").stdout

    service.restart()
    assert answers() == before
