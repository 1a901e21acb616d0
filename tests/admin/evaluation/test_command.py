import json
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
import typer
from typer.testing import CliRunner

from segue.admin.evaluation.dataset import load_dataset
from segue.audio.model import read_model_info
from segue.audio.synthetic import synthetic_clip
from segue.cli.evaluate import evaluate
from segue.core.errors import Invalid

LABELS = read_model_info().labels
TASTES, SONGS_EACH, NEW_EACH = 4, 25, 3
ALL = {"hybrid", "eda-permutation", "eda-umda", "content", "popular", "random"}

cli = typer.Typer(rich_markup_mode=None)
cli.command()(evaluate)


def run(*arguments):
    return CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)


def report_of(*arguments):
    result = run(*arguments, "--json")
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


def ndcg_of(report):
    return {name: measures["ndcg"]["value"] for name, measures in report["strategies"].items()}


@pytest.fixture
def planted(tmp_path, monkeypatch):
    """Listeners who each keep to one taste, which shows in the songs' genres and embeddings too."""
    rng = np.random.default_rng(0)
    monkeypatch.chdir(tmp_path)
    songs = [
        {
            "id": f"{song}-{taste}",
            "artist": f"Artist {taste}.{song % 5}",
            "embedding": (np.eye(8)[taste] + rng.normal(0, 0.1, 8)).tolist(),
            "genres": json.dumps({LABELS[k]: rng.uniform(0, 0.2) + (k == taste) for k in range(TASTES)}),
        }
        for taste in range(TASTES)
        for song in range(SONGS_EACH + NEW_EACH)
    ]
    pl.DataFrame(songs).write_parquet("songs.parquet")
    plays = [
        (f"u{user}", f"{song}-{user % TASTES}", 1_700_000_000 + 86_400 * day)
        for user in range(120)
        for day, song in enumerate(rng.choice(SONGS_EACH, 10, replace=False))
    ]
    pl.DataFrame(plays, ["user", "song", "at"], orient="row").write_csv("plays.csv")
    new = "".join(f"u{user}\t{SONGS_EACH}-{user % TASTES}\t1\n" for user in range(120))
    (tmp_path / "new.tsv").write_text(new)
    return tmp_path


@pytest.mark.parametrize("split", ["random", "time"])
def test_every_strategy_finds_planted_tastes(planted, split):
    report = report_of("plays.csv", "--songs", "songs.parquet", "--split", split)
    assert (report["listeners"], report["held_out"], report["songs"]) == (120, 240, 112)
    ndcg = ndcg_of(report)
    assert set(ndcg) == ALL
    assert min(ndcg[name] for name in ALL - {"popular", "random"}) > 2 * ndcg["random"]
    for measures in report["strategies"].values():
        assert set(measures) == {"ndcg", "recall", "coverage", "novelty"}
        assert all(each["interval"][0] <= each["value"] <= each["interval"][1] for each in measures.values())


def test_the_scores_are_those_of_the_services_own_lists(planted, sqlite_service):
    log = pl.read_csv("plays.csv")
    late = pl.col("at") >= log["at"].max() - 86_400
    log.filter(~late).write_csv("train.csv")
    log.filter(late).write_csv("test.csv")
    for kind, name in (("songs", "songs.parquet"), ("plays", "train.csv")):
        sqlite_service.finish(
            sqlite_service.post(f"/imports/{kind}", files={"file": (planted / name).read_bytes()})
        )
    sqlite_service.rebuild()

    offline = ndcg_of(report_of("train.csv", "--test", "test.csv", "--songs", "songs.parquet"))
    gains = 1 / np.log2(np.arange(20) + 2)
    for strategy in ALL - {"random"}:
        scores = []
        for user, wanted in log.filter(late).group_by("user").agg("song").iter_rows():
            served = sqlite_service.json(
                f"/users/{user}/recommendations", strategy=strategy, max_per_artist=0
            )
            scores.append(gains @ [item["id"] in wanted for item in served["items"]] / gains[:2].sum())
        assert np.mean(scores) == pytest.approx(offline[strategy]), strategy


def test_new_songs_are_ranked_by_their_sound(planted):
    report = report_of(
        "plays.csv", "--test", "new.tsv", "--songs", "songs.parquet", "--among", "new", "-n", 3
    )
    assert report["songs"] == TASTES * NEW_EACH
    assert report["strategies"]["hybrid"]["recall"]["value"] > 0.95


def test_without_genres_the_studys_strategies_are_left_out(planted):
    result = run("plays.csv", "--output", "report.json", "--plot", "report.png")
    assert "left out" in result.stderr
    saved = json.loads((planted / "report.json").read_text())
    assert set(saved["strategies"]) == {"hybrid", "popular", "random"}
    assert f"{ndcg_of(saved)['hybrid']:.3f} ±" in result.stdout
    assert (planted / "report.png").read_bytes().startswith(b"\x89PNG")
    assert report_of("plays.csv") == saved


def test_the_studys_protocol(planted):
    pl.read_csv("plays.csv").head(400).write_csv("few.csv")
    result = run("few.csv", "--protocol", "study", "--output", "report.json", "--plot", "report.svg")
    report = json.loads((planted / "report.json").read_text())
    assert report["folds"] == 10
    f1 = {(row["strategy"], row["training_songs"], row["n"]): row["scores"]["f1"] for row in report["rows"]}
    assert len(f1) == 3 * 2 * 3
    assert f1["hybrid", "removed", 20] > f1["hybrid", "removed", 5] > f1["random", "removed", 5]
    assert f"{f1['hybrid', 'kept', 10]:.3f}" in result.stdout
    assert "<svg" in (planted / "report.svg").read_text()


def test_the_table_fits_eighty_columns(planted, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    lines = run("plays.csv", "--songs", "songs.parquet", "--max-listeners", 10).stdout.splitlines()
    assert {line.split()[0] for line in lines if line.count("±") == 4} == ALL


def test_the_protocols_for_timed_plays(planted):
    """One listener goes round and round a window of songs that slides a little each day."""
    plays = [
        ("me", f"s{day // 2 + turn:03}", 1_700_000_000 + 86_400 * day + 200 * turn)
        for day in range(120)
        for turn in range(10)
    ]
    pl.DataFrame(plays, ["user", "song", "at"], orient="row").write_csv("mine.csv")
    later = report_of("mine.csv", "--protocol", "time", "-n", 5, "--plot", "time.png")["strategies"]
    assert set(later) == {"hybrid", "most played", "recently played", "popular"}
    assert later["hybrid"]["again"]["value"] > 0.9 and later["most played"]["again"]["value"] < 0.1
    following = report_of("mine.csv", "--protocol", "next", "--test-share", 0.02)["strategies"]
    assert following["hybrid"]["mrr"]["value"] > 0.8 > 3 * following["popular"]["mrr"]["value"]
    assert following["what follows"]["hit_rate_with_repeats"]["value"] > 0.8


def test_a_users_own_lists_are_scored_beside_ours(planted):
    """Each list has a song that was heard, then an unknown one, then the right one, in rows out of order."""
    heard = pl.read_csv("plays.csv").unique("user", keep="first").select("user", "song", rank=1)
    right = pl.read_csv("new.tsv", separator="\t", has_header=False, new_columns=["user", "song", "rank"])
    lists = right.with_columns(rank=3), right.with_columns(song=pl.lit("unknown"), rank=2), heard
    pl.concat(lists, how="vertical_relaxed").write_csv("theirs.csv")
    report = report_of("plays.csv", "--test", "new.tsv", "--lists", "theirs.csv")
    assert ndcg_of(report)["theirs.csv (yours)"] == pytest.approx(1 / np.log2(3))


def test_one_listener_is_enough(planted):
    pl.read_csv("plays.csv").filter(user="u0").write_csv("mine.csv")
    report = report_of("mine.csv", "--songs", "songs.parquet", "--plot", "mine.png")
    assert report["strategies"]["hybrid"]["ndcg"]["interval"] is None
    assert ndcg_of(report)["hybrid"] > 0


def test_audio_is_found_beside_the_table_and_bad_files_are_named(tmp_path):
    (tmp_path / "clips").mkdir()
    (tmp_path / "clips" / "a.wav").write_bytes(synthetic_clip(0, 0))
    (tmp_path / "b.wav").write_text("not audio")
    (tmp_path / "songs.csv").write_text("id,audio\nb,b.wav\na,clips\\a.wav\nc,\nd,gone.wav\n")
    (tmp_path / "plays.tsv").write_text("ana\ta\t1\n")
    notes = []
    catalogue = load_dataset(
        tmp_path / "plays.tsv", songs=tmp_path / "songs.csv", note=notes.append
    ).catalogue
    np.testing.assert_allclose(catalogue.genres.sum(axis=1), [1, 0, 0, 0], atol=1e-5)
    assert len(notes) == 1
    assert "b.wav" in notes[0]
    assert "gone.wav" in notes[0]


def test_plays_count_as_they_do_in_the_service(tmp_path):
    (tmp_path / "plays.csv").write_text(
        "user,song,at,ms_played\n"
        "007,a,2024-01-01T10:00:00Z,200000\n"
        "007,a,2024-01-01T10:00:00Z,200000\n"
        "7,a,2024-01-01T11:00:00Z,900\n"
        "7,b,yesterday,\n"
    )
    notes = []
    data = load_dataset(tmp_path / "plays.csv", note=notes.append)
    assert data.log.select("user", "plays", "skips").rows() == [(0, 1, 0), (1, 0, 1)]
    assert "line 5" in notes[0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["empty.csv"], "empty.csv"),
        (["new.tsv", "--split", "time"], "no times"),
        (["new.tsv", "--protocol", "time"], "no times"),
        (["plays.csv", "--protocol", "next"], "no held-out sitting"),
        (["plays.csv", "--lists", "new.tsv"], "needs --test"),
        (["new.tsv"], "Nothing to find"),
        (["plays.csv", "--test", "plays.csv"], "Nothing to find"),
        (["plays.csv", "--songs", "other.csv"], "same song ids"),
        (["plays.csv", "--test", "new.tsv", "--split", "time"], "already gives the split"),
        (["plays.csv", "--protocol", "study", "-n", "5"], "its own pool and lengths"),
        (["plays.csv", "--output", "plays.csv"], "would be overwritten"),
        (["plays.csv", "--output", "nowhere/report.json"], "no folder"),
        (["plays.csv", "--plot", "report.txt"], ".png"),
    ],
)
def test_mistakes_are_explained(planted, arguments, message):
    (planted / "empty.csv").touch()
    (planted / "other.csv").write_text("id,artist\nx,Someone\n")
    with pytest.raises((Invalid, typer.BadParameter), match=message):
        cli(arguments, standalone_mode=False)


def test_the_command_line_starts_without_the_heavy_libraries():
    check = "import sys, segue.cli.evaluate; sys.exit(bool({'numpy', 'polars'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
