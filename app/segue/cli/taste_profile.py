"""`segue taste-profile`: clean and reduce the Taste Profile, with no service running."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from segue.cli.output import AsJson, plain, print_json, print_table
from segue.core.errors import Invalid


def taste_profile(
    triplets: Annotated[
        Path, typer.Argument(exists=True, dir_okay=False, help="train_triplets.txt, or its zip.")
    ],
    out: Annotated[
        Path, typer.Option(file_okay=False, help="A folder for plays.tsv and top_songs.csv.")
    ] = Path("taste-profile"),
    mismatches: Annotated[
        Path | None, typer.Option(exists=True, dir_okay=False, help="sid_mismatches.txt: songs to drop.")
    ] = None,
    more_than: Annotated[int, typer.Option(min=0, help="Keep listeners with more songs than this.")] = 1000,
    top_songs: Annotated[int, typer.Option(min=1, help="List this many songs, by their listeners.")] = 1500,
    keep: Annotated[
        Path | None,
        typer.Option(exists=True, dir_okay=False, help="Ids or a song table: keep these, not the top songs."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Clean the Taste Profile, and reduce it to its heaviest listeners and their top songs."""
    from segue.formats.taste_profile.reduction import OUTPUTS, read_song_ids, reduce_taste_profile

    for given in filter(None, (triplets, mismatches, keep)):
        if given.resolve() in [(out / name).resolve() for name in OUTPUTS]:
            raise Invalid(f"The result would overwrite {given}. Choose another --out.")
    summary = reduce_taste_profile(
        triplets,
        out,
        dropped=read_song_ids(mismatches) if mismatches else (),
        more_than=more_than,
        top_songs=top_songs,
        keep=read_song_ids(keep) if keep else None,
    )
    if as_json:
        print_json(asdict(summary))
        return
    steps = [
        ("read", summary.rows),
        ("without mismatched songs" if mismatches else "no --mismatches given", summary.clean_rows),
        (f"of the {summary.listeners:,} listeners with more than {more_than:,} songs", summary.listener_rows),
        (f"of the {summary.kept_songs:,} songs kept, in {out / 'plays.tsv'}", summary.kept_rows),
    ]
    print_table(["rows", ""], [(f"{rows:,}", step) for step, rows in steps])
    for fault in summary.errors:
        typer.echo(plain(f"Line {fault['line']}: {fault['detail']}"), err=True)
    if summary.rejected:
        typer.echo(f"{summary.rejected:,} rows were rejected.", err=True)
