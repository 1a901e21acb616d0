from dataclasses import dataclass


@dataclass(slots=True)
class Listen:
    """One play, of a song named either by its id or by artist and title. Text must hold no NUL."""

    user: str
    source: str
    song: str | None = None
    artist: str | None = None
    title: str | None = None
    album: str | None = None
    mbid: str | None = None
    at: float | None = None
    # In place of `at`: it gets the time at which it is stored.
    just_now: bool = False
    event_id: str | None = None
    list_id: str | None = None
    ms_played: int | None = None
    duration_s: float | None = None
    # None leaves it to `ms_played`.
    skipped: bool | None = None

    # False where a listener's own key sent it, which must not put a new id in others' lists.
    vouched: bool = True
