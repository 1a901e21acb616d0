from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from segue.core.errors import Invalid
from segue_training.clips import Clip, assign_folds, clips_to_score, read_clips, split_at_random


def test_subfolders_are_labels(folder):
    assert Counter(clip.label for clip in read_clips(folder)) == {"calm": 6, "füzz": 5}


@pytest.fixture
def manifest(tmp_path):
    (tmp_path / "music").mkdir()
    for name in ("a.mp3", "b.mp3"):
        (tmp_path / "music" / name).touch()

    def read(text, encoding="utf-8"):
        (tmp_path / "clips.csv").write_bytes(text.encode(encoding))
        return read_clips(tmp_path / "clips.csv")

    return read


def test_a_manifest_as_a_spreadsheet_saves_it(manifest, tmp_path):
    text = "File;Genre;Artist;Split\r\nmusic\\a.mp3; forró ;Ana;Test\r\n\r\nmusic/b.mp3;fado;;\r\n"
    clips = manifest(text, "utf-8-sig")
    assert clips == [
        Clip(tmp_path / "music/a.mp3", "forró", "Ana", "test"),
        Clip(tmp_path / "music/b.mp3", "fado"),
    ]
    assert clips_to_score(clips) == clips[:1]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("path,mood\nmusic/a.mp3,sad\n", "No 'label' column"),
        ("path,label\n", "no clips"),
        ("path,label\nmusic/a.mp3,\n", "line 2: the label is empty"),
        ("path,label\nmusic/a.mp3,fa\x1bdo\n", "cannot be shown"),
        ("path,label\nmusic/c.mp3,fado\n", "line 2: there is no file"),
        ("path,label,split\nmusic/a.mp3,fado,dev\n", "line 2: the split 'dev'"),
        ("path,label,split\nmusic/a.mp3,fado,train\nmusic/a.mp3,fado,test\n", "line 3: .* listed again"),
        ("path,label\nmusic/a.mp3,fado\nmusic/b.mp3,Fado\n", "differ only in case"),
    ],
)
def test_a_faulty_manifest_names_the_cause(manifest, text, cause):
    with pytest.raises(Invalid, match=cause):
        manifest(text)


@given(st.lists(st.tuples(st.sampled_from("xyz"), st.sampled_from(["", *"aAbcdefg"])), max_size=60))
def test_no_artist_is_in_two_folds(rows):
    clips = [Clip(Path(str(index)), label, artist) for index, (label, artist) in enumerate(rows)]
    folds = assign_folds(clips, 4, seed=0)
    placed = {(clip.artist.lower(), fold) for clip, fold in zip(clips, folds, strict=True) if clip.artist}
    assert len(placed) == len({artist for artist, _ in placed})


def test_folds_share_each_label_evenly():
    clips = [Clip(Path(str(index)), "xy"[index < 10]) for index in range(30)]
    shares = Counter(zip((clip.label for clip in clips), assign_folds(clips, 5, seed=0), strict=True))
    assert {(label, count) for (label, _), count in shares.items()} == {("x", 4), ("y", 2)}


def test_the_random_split_is_seeded_and_has_the_studys_sizes():
    clips = [Clip(Path(str(index)), "x", split="excluded") for index in range(1000)]
    assert Counter(clip.split for clip in split_at_random(clips, 1)) == {
        "train": 500,
        "valid": 250,
        "test": 250,
    }
    assert split_at_random(clips, 1) == split_at_random(clips, 1) != split_at_random(clips, 2)
