"""What filters can ask a song for by name. A label is a digest of its family and its spelling."""

from functools import lru_cache

from segue.library.songs.matching import album_key, digest, fold, label_key


@lru_cache(maxsize=10_000)
def tag(name: str) -> int:
    return digest(f"tag {fold(name)}")


@lru_cache(maxsize=10_000)
def genre(name: str) -> int:
    return digest(f"genre {label_key(name)}")


@lru_cache(maxsize=1000)
def mood(name: str) -> int:
    return digest(f"mood {label_key(name)}")


def album(name: str) -> int:
    """Artists' and albums' own ids serve as labels as they are."""
    return digest(f"album {album_key(name)}")
