"""`segue-train`: train a genre network on your own labels, and score one."""

import logging
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from segue.core.errors import Problem

cli = typer.Typer(
    help="Train and score genre networks, and fit the trait heads.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


class Network(StrEnum):
    duet = "duet"
    cdnn = "cdnn"


class Device(StrEnum):
    auto = "auto"
    cpu = "cpu"
    cuda = "cuda"


Data = Annotated[
    Path, typer.Argument(exists=True, help="A folder with one subfolder per label, or a manifest.")
]
RandomSplit = Annotated[
    bool, typer.Option("--random-split", help="Split all clips 50/25/25 by --seed, as the study did.")
]
Fragment = Annotated[int | None, typer.Option(min=0, max=9, help="Use only this fragment of each clip.")]
Out = Annotated[Path, typer.Option(help="The model file to write.")]
Int8 = Annotated[bool, typer.Option("--int8/--float32", help="The precision of the convolutions.")]
Work = Annotated[Path, typer.Option(help="For the cache, downloads and checkpoints.")]
Effort = Annotated[float, typer.Option(min=0.001, help="Scales the number of training steps.")]
Seed = Annotated[int, typer.Option(min=0, max=2**32 - 1)]


@cli.command()
def fit(
    data: Data,
    out: Out = Path("model.onnx"),
    network: Annotated[Network, typer.Option(help="The default network, or the study's.")] = Network.duet,
    folds: Annotated[
        int | None, typer.Option(min=2, help="Calibrate by cross-validation, then train on every clip.")
    ] = None,
    effort: Effort = 1.0,
    from_scratch: Annotated[bool, typer.Option("--from-scratch", help="Use no pretrained weights.")] = False,
    int8: Int8 = True,
    random_split: RandomSplit = False,
    fragment: Fragment = None,
    seed: Seed = 0,
    device: Device = Device.auto,
    work: Work = Path("segue-work"),
) -> None:
    """Train a network and export it. Run the same command again to resume."""
    from segue_training import pipeline
    from segue_training.clips import read_clips, split_at_random

    clips = read_clips(data)
    options = pipeline.Options(
        network=network.value,
        folds=folds,
        fragment=fragment,
        seed=seed,
        effort=effort,
        from_scratch=from_scratch,
    )
    clips = split_at_random(clips, seed) if random_split else clips
    pipeline.train(clips, out, work=work, options=options, device=device, int8=int8)
    _announce(out)


@cli.command()
def export(out: Out = Path("model.onnx"), int8: Int8 = True, work: Work = Path("segue-work")) -> None:
    """Export the network that was last fitted in the work folder again, such as in another precision."""
    from segue_training.pipeline import export_trained

    export_trained(work, out, int8=int8)
    _announce(out)


@cli.command()
def traits(
    data: Data,
    tempi: Annotated[Path, typer.Option(exists=True, help="A table of the clips' `path` and `bpm`.")],
    speech: Annotated[list[Path], typer.Option(exists=True, help="A folder of speech. May be repeated.")],
    music: Annotated[
        list[Path] | None, typer.Option(exists=True, help="A folder of more music. May be repeated.")
    ] = None,
    out: Annotated[Path, typer.Option(help="The file of heads to write.")] = Path("traits.npz"),
    effort: Effort = 1.0,
    seed: Seed = 0,
    work: Work = Path("segue-work"),
) -> None:
    """Fit the heads that hear tempo, moods and speech, for the shipped network."""
    from segue_training.clips import files_in, read_clips, read_tempi
    from segue_training.pipeline import check_writable
    from segue_training.traits.fitting import fit_traits

    check_writable(out)
    fit_traits(
        read_clips(data),
        out,
        tempi=read_tempi(tempi),
        speech=files_in(*speech),
        music=files_in(*music or []),
        work=work,
        seed=seed,
        effort=effort,
    )
    typer.echo(f"Wrote {out}.")


def _announce(out: Path) -> None:
    typer.echo(f"Wrote {out}. To serve it, set SEGUE_MODEL={out.resolve()}")


@cli.command()
def score(
    data: Data,
    model: Annotated[Path | None, typer.Option(help="A model file. Default: the shipped one.")] = None,
    random_split: RandomSplit = False,
    fragment: Fragment = None,
    seed: Seed = 0,
    device: Device = Device.auto,
) -> None:
    """Score a model on the test clips, or on all clips where the data has no splits."""
    from segue.audio.model import GenreModel
    from segue_training.clips import clips_to_score, read_clips, split_at_random
    from segue_training.scoring import report

    clips = split_at_random(read_clips(data), seed) if random_split else read_clips(data)
    typer.echo(report(GenreModel(model, device), clips_to_score(clips), fragment=fragment))


def main() -> None:
    logging.basicConfig(format="%(message)s", level=logging.ERROR)
    logging.getLogger("segue_training").setLevel(logging.INFO)
    try:
        cli()
    except (Problem, OSError) as error:
        sys.exit(f"Error: {error}")
    except ModuleNotFoundError as error:
        sys.exit(f'Error: training needs {error.name}. In the Segue checkout, run: pip install ".[train]"')
