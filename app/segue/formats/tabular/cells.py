"""Raw columns turned into values, keeping the first thing wrong with each row."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import polars as pl

from segue.core.values import MAX_COUNT, MAX_ID_CHARS, MAX_TEXT_CHARS
from segue.formats.tabular.batches import Batch, TableError
from segue.formats.tabular.columns import Block

DateOrder = Literal["dmy", "mdy"]
MISSING = ["n/a", "#n/a", "na", "nan", "null", "none", "-", "\\n"]
FLAGS = dict.fromkeys(["true", "t", "yes", "y", "1", "1.0", "x"], True) | dict.fromkeys(
    ["false", "f", "no", "n", "0", "0.0"], False
)


@dataclass(frozen=True)
class Dialect:
    """What a file cannot always tell about itself."""

    encoding: str | None = None
    dates: DateOrder | None = None


DETECT = Dialect()


class Cells:
    """One block on its way to a batch."""

    def __init__(self, block: Block) -> None:
        self.block = block
        self.frame = block.frame
        self.notes = list(block.notes)

    def __contains__(self, name: str) -> bool:
        return name in self.frame.columns

    def put(self, name: str, values: pl.Series | pl.Expr) -> None:
        self.frame = self.frame.with_columns(values.alias(name))

    def reject(self, name: str, wrong: pl.Series | pl.Expr, why: str) -> None:
        """Fail the rows where `wrong` holds, quoting the cell as the file has it."""
        mask = self.frame.with_columns(wrong.alias("wrong"))["wrong"]
        if mask.any():
            shown = pl.lit("")
            if not self.block.frame[name].dtype.is_nested():
                cell = pl.lit(_as_text(self.block.frame[name])).str.head(40).str.replace_all(r"\p{Cc}", " ")
                shown = pl.when(cell != "").then(pl.format(" '{}'", cell)).otherwise(shown)
            detail = pl.concat_str(pl.lit(name), shown, pl.lit(f" {why}."))
            self.put("fault", pl.coalesce("fault", pl.when(mask).then(detail)))

    def text(self, name: str) -> pl.Series:
        """The column as text, with null for an empty cell."""
        return _as_text(self.frame[name]).replace("", None)

    def optional(self, name: str) -> pl.Series:
        """The same, for a column of values in which `n/a` and the like mean an empty cell."""
        text = self.text(name).str.strip_chars()
        return text.set((text == "") | text.str.to_lowercase().is_in(MISSING), None)

    def batch(self, *names: str) -> Batch:
        failed = pl.col("fault").is_not_null()
        rows = self.frame.filter(~failed).select("line", *names)
        rejected = self.frame.filter(failed).select("line", detail="fault")
        return Batch(rows, rejected, tuple(self.notes))


def _as_text(column: pl.Series) -> pl.Series:
    if column.dtype.is_nested():
        raise TableError(f"The {column.name} column holds lists or records. It takes one value a row.")
    if column.dtype == pl.Binary:
        return column.map_elements(lambda cell: cell.decode(errors="replace"), pl.String)
    if column.dtype.is_float():
        # pandas makes floats of whole numbers as soon as one of them is missing.
        return column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if column.dtype == pl.Duration:
        return (column.dt.total_milliseconds() / 1000).cast(pl.String)
    return column.cast(pl.String)


def read_id(cells: Cells, name: str) -> None:
    ids = cells.text(name)
    cells.reject(name, ids.is_null(), "is empty")
    # One pass clears the usual column, in which every id is short, plain ASCII.
    if not ids.str.contains(r"^[!-*,-~ ]+$").all() or (ids.str.len_bytes() > MAX_ID_CHARS).any():
        _check_text(cells, name, ids, MAX_ID_CHARS)
        cells.reject(name, ids.str.contains(r"\p{Cc}"), "holds a line break or another control character")
        rounded = ids.str.contains(r"^\d[.,]\d+[eE]\+\d+$")
        cells.reject(name, rounded, "is a number that a spreadsheet has rounded. Format the column as text")
    cells.put(name, ids)


def read_name(cells: Cells, name: str) -> None:
    """An artist, title or album: one line, composed as most keyboards type it."""
    text = cells.text(name).str.replace_all(r"[\p{Cc}\u00a0]+", " ").str.strip_chars().str.normalize("NFC")
    _check_text(cells, name, text, MAX_TEXT_CHARS)
    cells.put(name, text.replace("", None))


def _check_text(cells: Cells, name: str, text: pl.Series, limit: int) -> None:
    cells.reject(name, text.str.len_chars() > limit, f"is longer than {limit} characters")
    undecoded = text.str.contains("\ufffd", literal=True)
    cells.reject(name, undecoded, "has a character that did not decode. Save the file as UTF-8")


def read_flag(cells: Cells, name: str, words: Mapping[str, bool] = FLAGS) -> None:
    text = cells.optional(name).str.to_lowercase()
    flags = text.replace_strict(words, default=None, return_dtype=pl.Boolean)
    cells.reject(name, text.is_not_null() & flags.is_null(), "is neither true nor false")
    cells.put(name, flags)


def as_number(text: pl.Series) -> pl.Series:
    """Null for anything else, such as 1,250, whose comma could be either mark."""
    text = text.str.normalize("NFKC").str.replace(
        r"^(\d{1,3})(?:,(\d{3}\.\d+)|\.(\d{3},\d+)| (\d{3}\b.*))$", "$1$2$3$4"
    )
    return text.str.replace(r",(\d{1,2}|\d{4,})$", ".${1}").cast(pl.Float64, strict=False)


def as_seconds(text: pl.Series) -> pl.Series:
    """From 215, 3:35 or 0:03:35."""
    parts = text.str.extract_groups(r"^(?:(\d{1,2}):)??(\d{1,3}):([0-5]\d(?:\.\d+)?)$").struct.unnest()
    hours, minutes, seconds = (part.cast(pl.Float64, strict=False) for part in parts)
    return as_number(text).fill_null(3600 * hours.fill_null(0) + 60 * minutes + seconds)


def read_count(cells: Cells, name: str) -> None:
    """A whole number from 0 up, or null for an empty cell."""
    text = cells.text(name)
    counts = text.cast(pl.Int64, strict=False)
    if counts.null_count() > text.null_count():
        text = text.str.normalize("NFKC").str.strip_chars().str.replace("\u2212", "-")
        # A comma groups thousands, unless the column has decimal commas, or three zero decimals throughout.
        decimal_commas = text.str.contains(r",\d\d?$").any() or text.str.ends_with(",000").all()
        ambiguous = text.str.contains(
            r"^[1-9]\d{0,2}[.,]\d{3}$" if decimal_commas else r"^[1-9]\d{0,2}\.\d{3}$"
        )
        cells.reject(name, ambiguous, "could have a decimal mark or a thousands mark. Write digits only")
        grouped = text.str.contains(r"^[1-9]\d{0,2}((,\d{3})+(\.0+)?|([. '\u2019]\d{3})+(,0+)?)$")
        digits = text.str.replace(r"[.,]0{1,2}$", "").str.replace_all(r"\D", "")
        numbers = digits.zip_with(grouped, text.str.replace(",", ".")).cast(pl.Float64, strict=False)
        whole = numbers.is_finite() & (numbers == numbers.floor())
        cells.reject(name, text.is_not_null() & ~whole.fill_null(False), "is not a whole number")
        counts = numbers.clip(-1, MAX_COUNT + 1).cast(pl.Int64, strict=False)
    cells.reject(name, counts < 0, "is negative")
    cells.reject(name, counts > MAX_COUNT, f"is more than {MAX_COUNT:,}")
    cells.put(name, counts)
