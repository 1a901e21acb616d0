"""Two styles of music, and listeners who each keep to one."""

import random

from segue.audio.synthetic import synthetic_clip
from tests.sources.imports.sending import imported

STYLES = ("jazz", "metal")
SONGS_PER_STYLE = 15


def fill_catalogue(service, listeners=4):
    """`ana` has played jazz-0, jazz-1 and jazz-2, equally often."""
    chance = random.Random(0)
    for style in STYLES:
        for number in range(SONGS_PER_STYLE):
            names = {
                "artist": f"{style.title()} band {number // 2}",
                "title": f"{style.title()} tune {number}",
            }
            genres = {style: 1, "blues": number / 50}
            service.add_song(f"{style}-{number}", **names, genres=genres)
    rows = [f"ana,jazz-{number},3" for number in range(3)]
    for listener in range(listeners):
        played = chance.sample(range(SONGS_PER_STYLE - 1), 9)
        rows += [f"fan-{listener},{STYLES[listener % 2]}-{number},2" for number in played]
    imported(service, "plays", "\n".join(["user,song,plays", *rows]))


def add_playable(service, *titles, seconds=60):
    """Songs whose ids are their titles, each by an artist of its own. They all sound the same."""
    clip = synthetic_clip(0, seed=0, seconds=seconds)
    for title in titles:
        service.add_song(title, artist=f"Artist {title}", title=title)
        service.upload(title, clip)
    service.settle()
