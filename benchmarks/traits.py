"""Tempo, energy, moods and kind on held-out audio: `python -m benchmarks.traits GTZAN LASTFM [options]`.

GTZAN holds clips.csv and tempo.csv. LASTFM holds songs.parquet (id, artist) and tags.csv (id, tags).
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np
import polars as pl
from scipy.stats import mannwhitneyu

from segue.audio.errors import AudioError
from segue.audio.fragments import read_fragments
from segue.audio.model import GenreModel
from segue.audio.traits import shipped_heads
from segue_training.clips import files_in, read_clips, read_tempi
from segue_training.traits.moods import MOODS, mood_logits
from segue_training.traits.tagger import Tagger

# Few of the artists have these words as tags, and listeners also call a singer "beautiful".
NEAR_TAGS = {"mellow": ("mellow", "chillout", "ballad"), "party": ("dance", "disco")}


def share(flags):
    return f"{np.mean(flags):.1%} ({np.sum(flags)} of {len(flags)})"


def auc(scores, positive):
    """The chance that a positive outscores a negative."""
    if not positive.any():
        return "none"
    area = mannwhitneyu(scores[positive], scores[~positive]).statistic / positive.sum() / (~positive).sum()
    return f"{area:.2f} ({positive.sum()})"


def tempo(clips, analyses, tempi):
    timed = [clip for clip in clips if clip.path.resolve() in tempi]
    ratios = np.array([(analyses[clip].traits.bpm or 0) / tempi[clip.path.resolve()] for clip in timed])
    near = np.abs(ratios[:, None] / [1, 2, 3, 1 / 2, 1 / 3] - 1) <= 0.04
    print(f"Tempo within 4%: {share(near[:, 0])}; allowing a factor of 2 or 3: {share(near.any(axis=1))}")
    print(f"No bpm, counted as wrong: {share(ratios == 0)}")


def energy(clips, analyses):
    by_genre = defaultdict(list)
    for clip in clips:
        by_genre[clip.label].append(analyses[clip].traits.energy or 0)
    print("\n| genre | energy: median | middle half |\n|---|--:|---|")
    for genre, values in sorted(by_genre.items(), key=lambda item: np.median(item[1])):
        print("| {} | {:.2f} | {:.2f} to {:.2f} |".format(genre, *np.percentile(values, [50, 25, 75])))


def moods(clips, analyses, artist_tags, work):
    """Against musicnn on the held-out clips, and against listeners on all clips of the tagged artists."""
    tagger, weights = Tagger(work / "pretrained"), shipped_heads().mood_weights
    theirs = np.array([mood_logits(tagger(read_fragments(clip.path).samples)).mean(axis=0) for clip in clips])
    ours = np.array([weights(analyses[clip].embedding) for clip in clips])
    by_artist = defaultdict(list)
    for clip, analysis in analyses.items():
        if clip.group in artist_tags:
            by_artist[clip.group].append(weights(analysis.embedding))
    means = np.array([np.mean(each, axis=0) for each in by_artist.values()])
    print(f"\n| word | musicnn: correlation | musicnn: AUC | tags of {len(means)} artists: AUC |")
    print("|---|--:|--:|---|")
    for index, (word, (_, tags)) in enumerate(MOODS.items()):
        fit = np.corrcoef(np.log(ours[:, index] / (1 - ours[:, index])), theirs[:, index])[0, 1]
        checks = [
            auc(
                means[:, index], np.array([not artist_tags[artist].isdisjoint(names) for artist in by_artist])
            )
            + (f" for {' or '.join(names)}" if names is not tags else "")
            for names in filter(None, [tags, NEAR_TAGS.get(word)])
        ]
        print(f"| {word} | {fit:.2f} | {auc(ours[:, index], theirs[:, index] > 0)} | {'; '.join(checks)} |")


def kinds(model, folders, kind):
    for folder in folders:
        results = model.analyse_many(files_in(folder))
        traits = [
            each.traits for each in results if not isinstance(each, AudioError) and each.duration_s >= 3
        ]
        beats = f"; with a bpm: {share([bool(each.bpm) for each in traits])}" if kind == "music" else ""
        print(f"{kind} in {folder}: {share([each.kind == kind for each in traits])}{beats}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gtzan", type=Path)
    parser.add_argument("lastfm", type=Path)
    parser.add_argument("--split", default="test")
    parser.add_argument("--speech", type=Path, nargs="*", default=[], help="folders of other voices")
    parser.add_argument("--music", type=Path, nargs="*", default=[], help="folders of other music")
    parser.add_argument("--work", type=Path, default=Path("segue-work"), help="where musicnn is kept")
    options = parser.parse_args()
    tagged = pl.read_parquet(options.lastfm / "songs.parquet").join(
        pl.read_csv(options.lastfm / "tags.csv"), "id"
    )
    artist_tags = {name.casefold(): set(tags.split(";")) for name, tags in tagged["artist", "tags"].rows()}
    everything, model = read_clips(options.gtzan / "clips.csv"), GenreModel(device="cpu")
    clips = [clip for clip in everything if clip.split == options.split]
    wanted = [clip for clip in everything if clip.split == options.split or clip.group in artist_tags]
    analyses = {clip: model.analyse(clip.path) for clip in wanted}

    tempo(clips, analyses, read_tempi(options.gtzan / "tempo.csv"))
    print(f"Clips that stay music: {share([analyses[clip].traits.kind == 'music' for clip in clips])}")
    kinds(model, options.speech, "speech")
    kinds(model, options.music, "music")
    energy(clips, analyses)
    moods(clips, analyses, artist_tags, options.work)


if __name__ == "__main__":
    main()
