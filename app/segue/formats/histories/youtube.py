"""YouTube Music's plays, among the videos in Google Takeout's watch history, as JSON or as a web page."""

import html
import re
from collections.abc import Iterator
from io import TextIOWrapper
from typing import Any

import polars as pl
from more_itertools import chunked

from segue.formats.histories.fields import ListenError, optional_name, outcome_of, play_time, required_name
from segue.formats.histories.listens import Note, Outcome, ParsedListen
from segue.formats.tabular import limits
from segue.formats.tabular.batches import TableError
from segue.formats.tabular.cells import Cells
from segue.formats.tabular.columns import ROWS_PER_BLOCK, Block
from segue.formats.tabular.dates import DateReader

PRODUCT = re.compile(r"YouTube\sMusic")
# JSON puts each title into a sentence, in the account's language.
WATCHED = re.compile(
    r"(?:Watched|Listened to|Vous avez regardé|Has visto|Hai guardato|Đã xem|Pinanood ang|观看了)\s(.+)"
    r"|(.+?)\s?(?:angesehen|を視聴しました|을\(를\) 시청했습니다|adlı videoyu izlediniz)",
    re.DOTALL,
)
VIDEO_NOTE = re.compile(r" [(\[](?:official|lyrics?|music video|audio|video)\b[^()\[\]]*[)\]]", re.IGNORECASE)

ACTIVITY_START = '<div class="outer-cell'
PLAY = re.compile(
    r'<a href="[^"]*/watch\?[^"]*">([^<]*)</a>[^<]*<br/?>\s*<a href="[^"]*">([^<]*)</a><br/?>([^<]*)'
)
# In hours east of UTC. Names with several meanings are Google's for American English, except BST and IST.
ZONES = {
    name: hours
    for hours, names in {
        -10: "HST",
        -9: "AKST",
        -8: "PST AKDT",
        -7: "MST PDT",
        -6: "CST MDT",
        -5: "EST CDT",
        -4: "EDT",
        -3: "BRT",
        0: "UTC GMT WET",
        1: "CET BST WEST MEZ",
        2: "EET CEST MESZ SAST",
        3: "EEST MSK TRT",
        5.5: "IST",
        9: "JST KST",
        10: "AEST",
        11: "AEDT",
        12: "NZST",
        13: "NZDT",
    }.items()
    for name in names.split()
}


def is_activity(record: dict[str, Any]) -> bool:
    return "time" in record and str(record.get("header")).startswith("YouTube")


def parse_activity(record: dict[str, Any]) -> ParsedListen | None:
    """None for ordinary videos, adverts and removed songs. The last two have no channel."""
    channels = record.get("subtitles")
    channel = channels[0] if isinstance(channels, list) and channels else None
    if not PRODUCT.fullmatch(str(record.get("header"))) or not isinstance(channel, dict):
        return None
    if "Google Ads" in str(record.get("details")):
        return None
    if not (watched := WATCHED.fullmatch(required_name(record.get("title"), "title"))):
        raise ListenError(
            "The title does not say 'Watched' in a language that Segue knows. Export the history as HTML, "
            "or with the Google account set to English."
        )
    return _listen(watched[1] or watched[2], channel.get("name"), play_time(record.get("time"), "time"))


def read_page(file: TextIOWrapper, dates: DateReader) -> Iterator[tuple[int, Outcome]]:
    """The page is one long line, so its activities are numbered instead."""
    for chunk in chunked(enumerate(_activities(file), 1), ROWS_PER_BLOCK):
        plays = []
        for number, activity in chunk:
            if PRODUCT.search(activity.partition("</p>")[0]) and (play := PLAY.search(activity)):
                title, channel, written = (" ".join(html.unescape(text).split()) for text in play.groups())
                time, zone = re.findall(r"^(.*?)(?: (?![AP]M)([A-Z]{3,5}))?$", written)[0]
                if zone and zone not in ZONES:
                    yield (
                        number,
                        Note(f"Times in the zone {zone} were taken as UTC. The JSON export has none."),
                    )
                plays.append((number, title, channel, time, 3600.0 * ZONES.get(zone, 0)))
            else:
                yield number, None
        if plays:
            frame = pl.DataFrame(plays, ["line", "title", "channel", "at", "east"], orient="row")
            cells = Cells(Block(frame.with_columns(fault=pl.lit(None, pl.String)), ()))
            cells.put("at", dates.moments(cells, "at").dt.epoch("s") - frame["east"])
            for row in cells.frame.iter_rows(named=True):
                yield row["line"], outcome_of(_parse_play, row)


def _activities(file: TextIOWrapper) -> Iterator[str]:
    unread, started = "", False
    while text := file.read(1 << 20):
        *whole, unread = (unread + text).split(ACTIVITY_START)
        yield from whole[not started :]
        started = started or bool(whole)
        if len(unread) > limits.MAX_RECORD_CHARS:
            raise TableError(f"An activity is longer than {limits.MAX_RECORD_CHARS:,} characters.")
    yield unread


def _parse_play(row: dict[str, Any]) -> ParsedListen | None:
    if row["fault"]:
        raise ListenError(f"{row['fault']} Export the history as JSON, whose times are in no language.")
    return _listen(row["title"], row["channel"], play_time(row["at"], "The time"))


def _listen(video: str, channel: Any, at: float | None) -> ParsedListen | None:
    if at is None:
        return None
    artist, title = _names(required_name(video, "title"), required_name(channel, "The channel"))
    # The page has whole seconds, and both forms of one history must give the same listens.
    return ParsedListen(at=float(int(at)), artist=artist, title=title, source="youtube-music")


def _names(video: str, channel: str) -> tuple[str, str]:
    """A song is on the channel "Artist - Topic". A music video is "Artist - Title (Official Video)"."""
    if topic := re.fullmatch("(.+) [-–] Topic", channel):
        return topic[1], video
    owner = optional_name(re.sub(r"(?i)(vevo| official)$", "", channel), "The channel") or channel
    plain = VIDEO_NOTE.sub("", video)
    artist, _, title = plain.partition(" - ")
    if artist and title and (plain != video or _letters(owner) in _letters(artist)):
        return artist, title
    return owner, plain


def _letters(name: str) -> str:
    return re.sub(r"\W", "", name).casefold()
