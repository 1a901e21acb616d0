"""Dates and times as people write them. Month names are English, whatever the locale."""

import re
from datetime import UTC, date, datetime, timedelta

import polars as pl

from segue.formats.tabular.batches import TableError
from segue.formats.tabular.cells import Cells, DateOrder

MOMENT = pl.Datetime("us", "UTC")
MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
SPREADSHEET_DAY_OF_1970 = 25_569
DAY_AND_CLOCK = (
    r"^(?<day>.+?)(?:(?:t|,? +(?:at )?)(?<hour>\d\d?):(?<minute>[0-5]\d)(?::(?<second>[0-5]\d(?:\.\d+)?))?"
    r" ?(?<half>[ap]m)? ?(?:z|utc|gmt)? ?(?:(?<sign>[+-])(?<zone_hour>[01]\d):?(?<zone_minute>[0-5]\d)?)?)?$"
)
YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)(?:[-/.](\d\d?))?|(\d{4})(\d\d)(\d\d)(?:\.0)?", re.ASCII)
YEAR_LAST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)", re.ASCII)
DAY_THEN_NAME = re.compile(
    r"(?:[a-z]+,? )?(\d\d?)(?:st|nd|rd|th|\.)?[ -]([a-z]{3,})[.,]?[ -](\d{4}|\d\d)", re.ASCII
)
NAME_THEN_DAY = re.compile(r"(?:[a-z]+,? )?([a-z]{3,})\.? (\d\d?)(?:st|nd|rd|th)?,? (\d{4})", re.ASCII)


class DateReader:
    """Reads one column of one file, as the order of day and month holds for all of it."""

    def __init__(self, order: DateOrder | None) -> None:
        self.order = order

    def moments(self, cells: Cells, name: str) -> pl.Series:
        """UTC times, which is also what a time without a zone is taken to be."""
        column = cells.frame[name]
        if column.dtype in (pl.Date, pl.Datetime):
            return column.dt.epoch("us").cast(MOMENT)
        text = cells.optional(name)
        moments = text.str.to_datetime(
            "%Y-%m-%dT%H:%M:%S%.f%#z", time_unit="us", time_zone="UTC", strict=False
        )
        if moments.null_count() > text.null_count():
            moments = moments.fill_null(_from_number(text))
        if moments.null_count() > text.null_count():
            moments = moments.fill_null(self._from_words(text.set(moments.is_not_null(), None), cells))
        cells.reject(name, text.is_not_null() & moments.is_null(), "is not a date such as 2024-01-31 20:15")
        return moments

    def days(self, cells: Cells, name: str) -> pl.Series:
        """Calendar days. A year alone is its first of January, and the year 0 is unknown."""
        if not cells.frame[name].dtype.is_temporal():
            text = cells.optional(name).str.replace(r"^0+([.,]0+|-00-00)?$", "")
            text = text.str.replace(r"^(\d{4})([.,]0+|-00-00)?$", "${1}-01-01")
            # The day is the one written, whatever the zone.
            cells.put(name, text.str.replace(r"(:\d\d(?:\.\d+)?) ?[+-]\d\d:?\d\d$", "${1}"))
        return self.instants(cells, name, first_year=1000, last_year=2200).dt.date()

    def instants(self, cells: Cells, name: str, first_year: int = 1000, last_year: int = 9999) -> pl.Series:
        """As `moments`, within these years."""
        moments = self.moments(cells, name)
        within = moments.is_between(
            datetime(first_year, 1, 1, tzinfo=UTC), datetime(last_year, 12, 31, 23, 59, 59, tzinfo=UTC)
        )
        cells.reject(name, ~within, f"is not between the years {first_year} and {last_year}")
        return moments

    def _from_words(self, text: pl.Series, cells: Cells) -> pl.Series:
        parts = (
            text.str.normalize("NFKC").str.to_lowercase().str.extract_groups(DAY_AND_CLOCK).struct.unnest()
        )
        spellings = parts["day"].drop_nulls().unique(maintain_order=True).to_list()
        if self.order is None:
            self._settle_order(spellings, cells.frame["line"], parts["day"])
        days = {spelling: _read_day(spelling, self.order) for spelling in spellings}

        def number(part: str) -> pl.Expr:
            return pl.col(part).cast(pl.Float64, strict=False).fill_null(0)

        hour, half = number("hour"), pl.col("half")
        hour = pl.when(half.is_null()).then(hour).when(hour <= 12).then(hour % 12 + 12 * (half == "pm"))
        east = pl.when(pl.col("sign") == "-").then(-1).otherwise(1)
        offset = east * (number("zone_hour") * 60 + number("zone_minute"))
        seconds = pl.when(hour < 24).then((hour * 60 + number("minute") - offset) * 60 + number("second"))
        midnight = pl.col("day").replace_strict(days, default=None, return_dtype=pl.Date).dt.epoch("us")
        return parts.select((midnight + (seconds * 1e6).round().cast(pl.Int64)).cast(MOMENT)).to_series()

    def _settle_order(self, spellings: list[str], lines: pl.Series, days: pl.Series) -> None:
        """One date such as 31/01/2024 settles how 01/02/2024 is meant. Without one, ask."""
        readings = {
            spelling: (_read_day(spelling, "dmy"), _read_day(spelling, "mdy")) for spelling in spellings
        }
        day_first = any(dmy and not mdy for dmy, mdy in readings.values())
        month_first = any(mdy and not dmy for dmy, mdy in readings.values())
        if day_first != month_first:
            self.order = "dmy" if day_first else "mdy"
        elif unclear := next((spelling for spelling, (dmy, mdy) in readings.items() if dmy != mdy), None):
            raise TableError(
                f"The date '{unclear}' on line {lines.filter(days == unclear)[0]} needs the order of day and "
                "month, which the file does not settle. Set `dates` to dmy or mdy, or write 2024-01-31."
            )


def join_clock(cells: Cells) -> None:
    """Some tables keep the time of day in a column of its own."""
    if "clock" in cells:
        day = cells.text("at").str.replace(r"[ T]00:00:00[.0]*Z?$", "")
        # A workbook keeps a time of day as a time on its first day.
        clock = cells.text("clock").str.replace(r"^1899-12-3[01] ", "")
        joined = (day + " " + clock).fill_null(day)
        cells.put("at", day.zip_with(day.str.contains(r":|^\d{9}"), joined))


def read_play_times(cells: Cells, name: str, reader: DateReader) -> None:
    moments = reader.moments(cells, name)
    cells.reject(
        name,
        moments < datetime(1971, 1, 1, tzinfo=UTC),
        "is 1970 or earlier, which stands for an unknown time",
    )
    cells.reject(name, moments > datetime.now(UTC) + timedelta(days=1), "is in the future")
    cells.put(name, moments)


def _from_number(text: pl.Series) -> pl.Series:
    """Spreadsheet days, or Unix time in any unit. Their ranges do not overlap between 1974 and 2100."""
    number = pl.first().str.replace(",", ".").cast(pl.Float64, strict=False)
    microseconds = (
        pl.when(number == 0)
        .then(0)
        .when(number.is_between(2200, 80_000))
        .then(((number - SPREADSHEET_DAY_OF_1970) * 86_400).round() * 1e6)
    )
    for per_second in (1, 1e3, 1e6, 1e9):
        in_range = number.is_between(1e8 * per_second, 1e10 * per_second)
        microseconds = microseconds.when(in_range).then(number * (1e6 / per_second))
    return text.to_frame().select(microseconds.round().cast(pl.Int64).cast(MOMENT)).to_series()


def _read_day(spelling: str, order: DateOrder | None) -> date | None:
    if match := YEAR_FIRST.fullmatch(spelling):
        year, month, day = [*filter(None, match.groups()), "1"][:3]
    elif match := YEAR_LAST.fullmatch(spelling):
        day, mark, month, year = match.groups()
        # Nobody who writes dates with dots puts the month first.
        if order == "mdy" and mark != ".":
            day, month = month, day
    elif match := DAY_THEN_NAME.fullmatch(spelling):
        day, month, year = match.groups()
    elif match := NAME_THEN_DAY.fullmatch(spelling):
        month, day, year = match.groups()
    else:
        return None
    named = [number for number, name in enumerate(MONTHS, 1) if name.startswith(month)]
    full_year = int(year)
    if len(year) == 2:
        full_year += 2000 if 2000 + full_year <= datetime.now(UTC).year + 1 else 1900
    try:
        return date(full_year, named[0] if named else int(month), int(day))
    except ValueError:
        return None
