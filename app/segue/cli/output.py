"""Tables and JSON on standard output, progress on standard error."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any

import typer

from segue.core.values import one_line

if TYPE_CHECKING:
    from rich.progress import Progress

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def plain(value: object) -> str:
    """Users' text, with nothing that a terminal would obey."""
    return "" if value is None else one_line(str(value))


def print_json(value: Any) -> None:
    print(json.dumps(value))


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich.console import Console
    from rich.table import Column, Table

    columns = (Column(heading, overflow="fold") for heading in headings)
    table = Table(*columns, box=None, pad_edge=False, show_header=any(headings))
    for row in rows:
        table.add_row(*map(plain, row))
    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = 1000
    console.print(table)


def print_records(records: Iterable[Mapping[str, Any]], *fields: str) -> None:
    print_table(fields, ([record[field] for field in fields] for record in records))


def print_facts(facts: Mapping[str, Any]) -> None:
    """A line for each that has a value, nested ones too."""
    print_table(["", ""], _flatten(facts))


def print_result(job: Mapping[str, Any], as_json: bool) -> None:
    if as_json:
        print_json(job)
    else:
        print_facts(job["result"])


def _flatten(facts: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, object]]:
    for name, value in facts.items():
        label = prefix + name.replace("_", " ")
        if isinstance(value, dict):
            yield from _flatten(value, f"{label} ")
        elif isinstance(value, list):
            yield label, ", ".join(map(str, value))
        elif value is not None:
            yield label, f"{value:,}" if type(value) is int else value


def progress_bars() -> "Progress":
    from rich.console import Console
    from rich.progress import Progress, TimeElapsedColumn

    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), TimeElapsedColumn())
    return Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
