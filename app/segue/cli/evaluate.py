"""`segue evaluate`: score every strategy on a user's own files, with no service running."""

from enum import StrEnum
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any

import typer

PLOT_FORMATS = (".png", ".svg", ".pdf")
DEFAULT_SHARE = 0.2
DEFAULT_LENGTH = 20


class Protocol(StrEnum):
    segue = "segue"
    time = "time"
    next = "next"
    study = "study"


class SplitBy(StrEnum):
    random = "random"
    time = "time"


class Among(StrEnum):
    all = "all"
    played = "played"
    new = "new"


def _file(description: str) -> Any:
    return typer.Option(exists=True, dir_okay=False, help=description)


def evaluate(
    plays: Annotated[
        Path, typer.Argument(exists=True, dir_okay=False, help="A table of user, song, and plays or time.")
    ],
    test: Annotated[Path | None, _file("Held-out plays. Without it, PLAYS is split.")] = None,
    songs: Annotated[Path | None, _file("A table of songs: artist, embedding, genres or audio.")] = None,
    split: Annotated[
        SplitBy | None,
        typer.Option(help="Hold out random songs, or the latest plays.", show_default="random"),
    ] = None,
    test_share: Annotated[
        float | None, typer.Option(min=0.01, max=0.99, help="How much to hold out.", show_default="0.2")
    ] = None,
    protocol: Annotated[
        Protocol,
        typer.Option(help="Find held-out songs, later plays or the next song, or rank the study's pool."),
    ] = Protocol.segue,
    lists: Annotated[
        list[Path] | None, _file("Your own lists, as user, song and rank, to score too. Needs --test.")
    ] = None,
    among: Annotated[
        Among | None,
        typer.Option(help="Rank only songs with training plays, or with none.", show_default="all"),
    ] = None,
    n: Annotated[
        int | None, typer.Option("-n", min=1, max=500, help="The length of each list.", show_default="20")
    ] = None,
    max_listeners: Annotated[int, typer.Option(min=1, help="Score a sample of at most this many.")] = 20_000,
    seed: Annotated[int, typer.Option(min=0, help="For the split, the sample and the build.")] = 0,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON in place of the table.")] = False,
    output: Annotated[Path | None, typer.Option(dir_okay=False, help="Also write JSON to this file.")] = None,
    plot: Annotated[Path | None, typer.Option(dir_okay=False, help="Draw a .png, .svg or .pdf.")] = None,
) -> None:
    """Score every strategy on your own plays, beside popular and random. Needs no running service."""
    if test and (split or test_share):
        raise typer.BadParameter("--test already gives the split; drop --split and --test-share.")
    if protocol is Protocol.study and (among or n):
        raise typer.BadParameter("the study's protocol sets its own pool and lengths; drop --among and -n.")
    if protocol in (Protocol.time, Protocol.next) and (among or split or lists):
        raise typer.BadParameter(f"--protocol {protocol} takes none of --among, --split and --lists.")
    if protocol is Protocol.time and (test or test_share):
        raise typer.BadParameter("--protocol time makes its own cuts; drop --test and --test-share.")
    if lists and not test:
        raise typer.BadParameter("--lists needs --test: the plays that your lists were not made from.")
    _check_targets(output, plot, inputs=[plays, test, songs, *(lists or ())])

    from rich.console import Console

    from segue.admin.evaluation import in_time, protocols, report, splits
    from segue.admin.evaluation.dataset import load_dataset
    from segue.admin.evaluation.own_lists import read_lists
    from segue.admin.evaluation.strategies import fit_strategies, rank_as_given

    notes = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
    share = test_share or DEFAULT_SHARE
    result: report.Report
    with notes.status("Reading the files"):
        data = load_dataset(plays, test=test, songs=songs, note=notes.print)
        given = {str(path): read_lists(path, data, notes.print) for path in lists or ()}
    if data.catalogue.genres is None and protocol in (Protocol.segue, Protocol.study):
        notes.print("No song has genres or audio, so content, eda-permutation and eda-umda are left out.")
    if data.test is not None:
        folds = iter([splits.Split(data.log, data.test, data.shape)])
    elif split is SplitBy.time or protocol is Protocol.next:
        folds = iter([splits.split_by_time(data.log, data.shape, share=share)])
    else:
        seeds = range(seed, seed + protocols.STUDY_FOLDS)
        folds = (splits.split_at_random(data.log, data.shape, share=share, seed=each) for each in seeds)

    def fit(fold: splits.Split) -> dict[str, protocols.Ranker]:
        theirs = {f"{name} (yours)": partial(rank_as_given, own, fold.heard) for name, own in given.items()}
        return fit_strategies(fold, catalogue=data.catalogue, seed=seed) | theirs

    length = n or DEFAULT_LENGTH
    with notes.status("Building and ranking"):
        if protocol is Protocol.time:
            result = in_time.evaluate_later(
                data.log, data.shape, data.catalogue, n=length, max_listeners=max_listeners, seed=seed
            )
        elif protocol is Protocol.next:
            result = in_time.evaluate_next(
                next(folds), data.catalogue, n=length, max_lists=max_listeners, seed=seed
            )
        elif protocol is Protocol.study:
            result = protocols.evaluate_study(folds, fit, max_listeners=max_listeners, seed=seed)
        else:
            result = protocols.evaluate_ranking(
                next(folds),
                fit,
                n=length,
                among=(among or Among.all).value,
                max_listeners=max_listeners,
                seed=seed,
            )
    if as_json:
        typer.echo(report.to_json(result))
    else:
        Console().print(*report.to_tables(result))
    if output:
        output.write_text(report.to_json(result) + "\n")
    if plot:
        report.save_plot(result, plot)


def _check_targets(output: Path | None, plot: Path | None, *, inputs: list[Path | None]) -> None:
    """Refuse now what would fail, or do harm, only after the work."""
    taken = {path.resolve() for path in inputs if path}
    for target in filter(None, (output, plot)):
        if not target.parent.is_dir():
            raise typer.BadParameter(f"there is no folder {target.parent} to write {target.name} in.")
        if target.resolve() in taken:
            raise typer.BadParameter(f"{target} is already named in this command and would be overwritten.")
        taken.add(target.resolve())
    if plot and plot.suffix.lower() not in PLOT_FORMATS:
        raise typer.BadParameter(f"--plot must end in one of {', '.join(PLOT_FORMATS)}.")
    if plot and not find_spec("matplotlib"):
        raise typer.BadParameter(
            "--plot needs matplotlib: run `pip install matplotlib` in Segue's environment."
        )
