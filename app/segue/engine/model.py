"""The part of a snapshot that is learned from plays."""

import numpy as np
from scipy import sparse

from segue.engine import colistening
from segue.engine.blend import TRAITS
from segue.engine.inputs import NONE, Floats, Ints
from segue.engine.snapshot import Lender, Model
from segue.engine.sound import unit
from segue.engine.stopwatch import Stopwatch

_SONG_NEIGHBOURS = 64
_ARTIST_NEIGHBOURS = 32
_LONGEST_ROW = 1000  # a row costs the square of its length, so a longer one keeps its strongest songs
_FEW_LISTENERS = 10
_LONGEST_ROW_OF_FEW = 100
_SOUND_RIDGE = 4.0
_USUAL_ROW = 20
_LONG_ROWS_FADE = 0.15


def fit_model(
    plays: sparse.csr_array,
    sessions: sparse.csr_array | None,
    *,
    artists: Ints,
    sound: Floats,
    alike: tuple[Ints, Floats],
    rng: np.random.Generator,
    stopwatch: Stopwatch,
) -> tuple[Model, Lender]:
    songs = len(artists)
    credited = np.flatnonzero(artists != NONE)
    credits = sparse.csr_array(
        (np.ones(len(credited), np.float32), (credited, artists[credited])),
        shape=(songs, artists.max(initial=NONE) + 1),
    )
    audience = np.bincount(plays.indices, minlength=songs).astype(np.float32)
    with stopwatch("co-listening"):
        rows = _listening_rows(plays, sessions)
        listening = _weighted(rows, rng)
        together, together_weights = colistening.neighbours(listening, _SONG_NEIGHBOURS)
    with stopwatch("artists"):
        related, related_weights = colistening.neighbours(_weighted(rows @ credits, rng), _ARTIST_NEIGHBOURS)
        by_artist = credited[np.lexsort((-audience[credited], artists[credited]))]
        artist_audience = np.bincount((plays @ credits).indices, minlength=credits.shape[1])
    with stopwatch("factors"):
        factors = colistening.factors(listening, rng)
        placed = factors.any(axis=1)
        lender = Lender(
            from_sound=_fit_from_sound(sound, factors),
            artist_factors=np.asarray(credits.T @ factors, np.float32),
            artist_totals=np.stack((credits.T @ placed, artist_audience), axis=1).astype(np.float32),
        )
        model = Model(
            artists=artists.copy(),
            traits=np.zeros((songs, len(TRAITS)), np.float32),
            audience=audience,
            together=together,
            together_weights=together_weights,
            factors=factors,
            sound=sound,
            alike=alike[0],
            alike_weights=alike[1],
            related=related,
            related_weights=related_weights,
            artist_starts=np.searchsorted(artists[by_artist], np.arange(len(related) + 1)).astype(np.int32),
            artist_songs=by_artist.astype(np.int32),
        )
        describe(model, lender, np.arange(songs, dtype=np.int32))
    return model, lender


def describe(model: Model, lender: Lender, songs: Ints) -> None:
    """Fill in these songs' traits, and lend factors to those with no co-listening of their own."""
    audience, artists = model.audience[songs], model.artists[songs]
    credited = artists != NONE
    totals = np.zeros((len(songs), 2), np.float32)
    totals[credited] = lender.artist_totals[artists[credited]]
    artist_size, artist_audience = totals.T
    sound = model.sound[songs]
    has_sound = np.asarray(sound.any(axis=1))

    borrows = model.together[songs, 0] == NONE
    borrowed = (sound[borrows] @ lender.from_sound[:-1] + lender.from_sound[-1]) * has_sound[borrows, None]
    borrowed[credited[borrows]] += lender.artist_factors[artists[borrows & credited]]
    borrowed /= np.maximum(artist_size + has_sound, 1)[borrows, None]
    # A short vector is an unsure guess. It ranks best when brought only halfway to full length.
    model.factors[songs[borrows]] = unit(borrowed) * np.linalg.norm(borrowed, axis=1, keepdims=True) ** 0.5

    traits = {
        "popularity": np.log1p(audience),
        "unplayed": audience == 0,
        "artist_popularity": np.log1p(artist_audience),
        "artist_size": np.log1p(artist_size),
        "share_of_artist": np.sqrt(np.minimum(audience / (artist_audience + 1), 1)) * credited,
        "has_artist": credited,
        "has_sound": has_sound,
    }
    model.traits[songs] = np.stack([traits[name] for name in TRAITS], axis=1)


def _fit_from_sound(sound: Floats, factors: Floats) -> Floats:
    """Ridge regression from the sound of played songs to their factors."""
    known = factors.any(axis=1) & sound.any(axis=1)
    inputs = np.column_stack((sound[known], np.ones(known.sum(), np.float32)))
    gram = inputs.T @ inputs + _SOUND_RIDGE * np.eye(inputs.shape[1])
    return np.linalg.solve(gram, inputs.T @ factors[known]).astype(np.float32)


def _listening_rows(plays: sparse.csr_array, sessions: sparse.csr_array | None) -> sparse.csr_array:
    """The rows whose songs count as listened to together.

    In a household nearly every song shares a listener with every other, so only sessions say anything.
    """
    lengths = np.diff(plays.indptr)
    if np.count_nonzero(lengths) < _FEW_LISTENERS:
        plays = plays[np.flatnonzero(lengths <= _LONGEST_ROW_OF_FEW)]
    return plays if sessions is None else sparse.vstack((plays, sessions), format="csr", dtype=np.float32)


def _weighted(counts: sparse.csr_array, rng: np.random.Generator) -> sparse.csr_array:
    """Play counts as evidence: logs, scaled per row so that a long one says less of each pair."""
    result = counts.astype(np.float32)
    for row in np.flatnonzero(np.diff(result.indptr) > _LONGEST_ROW):
        values = result.data[result.indptr[row] : result.indptr[row + 1]]
        values[np.argsort(values + rng.random(len(values)))[:-_LONGEST_ROW]] = 0
    result.eliminate_zeros()
    result.data = np.log1p(result.data)
    lengths = np.diff(result.indptr)
    means = (np.maximum(lengths, 1) / _USUAL_ROW) ** -_LONG_ROWS_FADE
    scales = means * lengths / np.maximum(result.sum(axis=1), 1e-9)
    result.data *= np.repeat(scales.astype(np.float32), lengths)
    return result
