"""A song's fields, each declared once. The table, the API, imports and backups all follow this list."""

from dataclasses import dataclass
from typing import Literal, get_args

from segue.core.values import MAX_DURATION_S

SoundKind = Literal["music", "speech", "silence"]
SOUND_KINDS: tuple[SoundKind, ...] = get_args(SoundKind)

Shape = Literal[
    "text",
    "code",  # short text in which case and surrounding space mean nothing
    "url",
    "names",  # a list of text
    "weights",  # a number from 0 to 1 for each name
    "ids",  # text for each name
    "count",
    "number",
    "flag",
    "day",  # stored as YYYY-MM-DD
    "time",  # stored as Unix seconds
    "kind",  # one of SOUND_KINDS
]


@dataclass(frozen=True)
class SongField:
    name: str
    shape: Shape
    description: str | None = None
    # Other headings of its column in a table, without case or punctuation.
    headings: str = ""
    # The largest count or number.
    most: float | None = None
    # A PUT that leaves it out leaves it as it is.
    lasting: bool = False
    # Analysis hears it too, and the value given here outranks what was heard.
    audible: bool = False


SONG_FIELDS = (
    SongField("artist", "text", "The credit, as it is shown.", "artistname artistnames performer band"),
    SongField(
        "artists", "names", "Each credited artist, the main one first. By default, read from `artist`."
    ),
    SongField("title", "text", headings="tracktitle songtitle trackname songname name song track"),
    SongField("album", "text", headings="albumname albumtitle releasename release"),
    SongField("album_artist", "text", headings="albumartistname albumartistnames"),
    SongField("composer", "text", headings="composers"),
    SongField("track", "count", "Its place on the disc.", "tracknumber trackno", most=9999),
    SongField("disc", "count", headings="discnumber discno disk", most=9999),
    SongField("genre_tags", "names", "Its own genres, which outrank the model's guess."),
    SongField("tags", "names", "Your own labels, to filter by.", "tag"),
    SongField(
        "released",
        "day",
        "A date, or a year or month alone.",
        "releasedate releasedon albumreleasedate releaseyear year",
    ),
    SongField(
        "mbid",
        "code",
        "MusicBrainz recording id.",
        "recordingmbid trackmbid musicbrainzid musicbrainzrecordingid musicbrainztrackid",
    ),
    SongField("isrc", "code"),
    SongField("provider_ids", "ids", "Its track number at each provider of clips."),
    SongField("audio_url", "url", "A clip for a worker to fetch and analyse.", "previewurl trackpreviewurl"),
    SongField(
        "duration_s", "number", headings="durationsec durationseconds", most=MAX_DURATION_S, lasting=True
    ),
    SongField("bpm", "number", "Beats a minute.", "tempo", most=1000, lasting=True, audible=True),
    SongField("energy", "number", "How intense it sounds, from 0 to 1.", most=1, lasting=True, audible=True),
    SongField("moods", "weights", "A weight from 0 to 1 for each mood.", "mood", lasting=True, audible=True),
    SongField("kind", "kind", "Only music is listed by default.", lasting=True, audible=True),
    SongField("hidden", "flag", "A hidden song is never recommended or played.", "ishidden", lasting=True),
    SongField("available_from", "time", "Before this it is hidden. By default, `released`.", lasting=True),
    SongField("available_until", "time", "From this time on it is hidden.", lasting=True),
)
