"""Every constant that shapes a ranking. A signal's starting weights stand beside its columns."""

from typing import NamedTuple

HOUR_S, DAY_S = 3600, 86_400


class HistorySettings(NamedTuple):
    songs_scored: int = 500  # a longer history is represented by its strongest songs
    listens_for_again: int = 50_000  # the latest, which say what will be played again
    latest_listens: int = 300  # which give the sitting, and the skips that count at once
    half_life_s: int = 60 * DAY_S
    old_plays_keep: float = 0.25  # of their weight
    plays_per_star: int = 2  # each star above 3 is worth this many times as many plays
    seeds_outweigh: float = 2.0  # the seeds together, against the whole history


class SittingSettings(NamedTuple):
    pause_s: int = 45 * 60  # a longer one ends a sitting
    as_listeners_below: int = 50  # with fewer listeners, each sitting also counts as one
    longest: int = 30  # listens; a whole day of music drifts too far to count as one listener
    listens_kept: int = 5_000_000  # the latest, which a rebuild learns order and time from


class CoListeningSettings(NamedTuple):
    song_neighbours: int = 64
    group_neighbours: int = 32
    song_ridge: float = 100.0
    group_ridge: float = 400.0
    sweeps: int = 12
    pairs_kept: int = 128  # of each row of the Gram matrix; the weaker pairs count as zero
    longest_row: int = 1000  # a row costs the square of its length, so a longer one keeps its strongest songs
    household: int = 10  # fewer listeners than this share nearly every song, which then says nothing
    longest_household_row: int = 100
    usual_row: int = 20
    long_rows_fade: float = 0.15
    cosine_beside_regression: float = 0.1  # in choosing candidates


class ContentSettings(NamedTuple):
    sound_neighbours: int = 32
    study_neighbours: int = 30  # as in the study
    sound_dimensions: int = 128
    genres_beside_embedding: float = 0.4
    sounds_alike: float = 0.2  # the least cosine that deserves the words
    artists_per_song: int = 8
    tags_per_song: int = 16
    tags_compared: int = 1000  # the commonest
    tag_dimensions: int = 128
    tag_ridge: float = 0.002  # for each tagged song
    era_years: float = 4.0


class FactorSettings(NamedTuple):
    rank: int = 64
    broad_rank: int = 16
    iterations: int = 6  # of the randomised SVD
    content_ridge: float = 4.0
    trusted_from: float = 4.0  # with this many listeners, plays count as much as sound, artist and tags
    trusted_share: float = 0.1  # or with this share of all listeners, if that is fewer


class ShortlistSettings(NamedTuple):
    size: int = 160
    household_size: int = 1000  # few requests, and little co-listening to choose candidates by
    growth: int = 4  # each further shortlist is this many times as long
    for_popular: float = 0.07  # the share that is kept for popular songs
    new_songs_first: float = 9.0  # among neighbours by sound, since co-listening cannot bring them in
    places_per_group: int = 5  # a shortlist follows one artist, album or tag for this many places
    most_groups: int = 2000
    songs_per_group: int = 12
    newest_per_group: int = 2
    group_scan: int = 1000  # how far down a group's songs to look for allowed ones
    scan: int = 6000  # songs compared with the history directly, under a narrow filter
    wider_after_scan: int = 3
    sound_in_scan: float = 0.3
    popularity_in_scan: float = 0.1


class SequenceSettings(NamedTuple):
    longest_session: int = 300
    songs_followed: int = 10  # the last of a session
    occurrences: int = 300  # of the last song; the one before has half as many, the next a third
    window: int = 10  # songs either side of an occurrence
    fade: float = 0.8  # a song k places from the end counts (1 + k) to the power minus this
    fresh_share: float = 0.05  # the sittings that count as fresh
    housemates: float = 0.25  # what the sittings of others in a household count for


class SkipSettings(NamedTuple):
    rest_s: int = 3 * HOUR_S  # a skipped song goes last for this long, unless it is played
    forgiven: int = 2  # skips in a row of a song that has been played
    worn_out: int = 12  # skips in a row that put a song last for good, unless it is played
    per_play: int = 4  # skips beyond this many for each play count as in a row
    latest_listens: int = 30  # whose skips steer a list
    steering: float = 1.0  # of the range of a list's log-odds


class RerankSettings(NamedTuple):
    dislikes_compared: int = 32
    dislike_penalty: float = 1.0  # log-odds
    least_force: float = 6.0  # log-odds, of what a request asks for outright
    genre_force: float = 1.5
    head: int = 12  # the songs that say which taste a list serves
    served: float = 0.2  # a song of the history is served from this cosine to the head of the list
    least_share: float = 0.15
    distinct: float = 0.3  # how much closer the unserved songs must be to each other than to the list
    belongs: float = 0.3
    due: float = 0.8  # of its share of the history
    new_from: float = 0.6  # newness
    new_songs_place: int = 17
    new_songs_deeper: float = 2.3  # log-odds, beyond the first shortlist
    within_reach: float = 1.3  # log-odds
    close: float = 0.2  # the mean squared cosine to the history, counting the songs that it is a neighbour of
    reason_matters: float = 0.05  # log-odds
    same_genre_keeps: float = 0.85  # in a list of popular songs
    shuffle_depth: float = 5.0
    cap_lookahead: int = 5000  # how far down a page looks for other artists before its cap yields


class LearningSettings(NamedTuple):
    crowd: int = 30  # listeners; fewer learn only linear weights, and only from timed plays
    least_listens: int = 500  # to learn by time
    lists: int = 12_000  # to learn from; a smaller installation is split several times over
    next_lists: int = 12_000
    household_next_lists: int = 300  # for each cut
    least_next_lists: int = 200
    again_songs: int = 200_000  # in all the lists together
    most_splits: int = 10
    plays_held: float = 0.2
    window: float = 0.05  # the share of the listens that follows each cut
    window_per_listener: tuple[int, int] = (50, 2000)  # listens, at least in all and at most for each
    earlier_cut_keeps: float = 0.85
    songs_thinned: float = 0.1
    thinned_to: tuple[int, ...] = (0, 0, 0, 0, 0, 1, 1, 2, 5)  # listeners
    thinned_plays_held: float = 0.8  # more examples of new songs, each weighted down to match
    unplayed_miss: float = 0.3  # a song that hardly anyone has played may only not have been offered
    cut_short: float = 0.1  # this share of the histories is cut to a few songs, to learn about newcomers
    list_length: int = 96  # most candidates are misses, and a sample of them, weighted up, teaches as much
    scored: float = 0.2  # the share of the listeners on whom the blend is scored
    scored_at: int = 20


class FittingSettings(NamedTuple):
    hidden: int = 24
    steps: tuple[int, int] = (200, 1200)  # at least and at most
    batch: int = 32  # lists
    rate: float = 0.01
    decay: float = 25.0  # against the summed loss, so the starting weights matter less as the data grows
    linear_decay: float = 0.2
    evenness: float = 0.75
    typical_hit: float = 0.3  # the score of a typical played song
    # Of the linear blends, against lists that each count 1.
    discover_ridge: float = 0.03
    again_ridge: float = 0.15
    full_list: int = 50  # a list with fewer played songs counts for less
    newton_steps: int = 5


Weights = tuple[tuple[str, float], ...]


def _weights(**by_column: float) -> Weights:
    return tuple(by_column.items())


class WeightSettings(NamedTuple):
    """Departures from the columns' own starting weights."""

    # Where there are plays to learn from, raw content has to earn its weight.
    crowd: Weights = _weights(
        sound_neighbours=0.2,
        sound_taste=0.5,
        fine_taste=2,
        newness=0.5,
        artist_today=0,
        artist_week=0,
        album_today=0,
        album_week=0,
    )
    next: Weights = _weights(regression=1, cosine=0.5, sound_neighbours=0.2, sound_taste=0.5, newness=0)
    # These, and the columns of taste, need other listeners. With only one they are noise.
    unused_alone: tuple[str, ...] = ("artist_listeners", "album_listeners", "promise")
    # A learned weight for these fits the few thinned songs, and ranks other new ones worse.
    never_learned: tuple[str, ...] = ("sound_neighbours",)
    # Similarity is about the song, not about what its listeners would play next, so it is not learned.
    similar: Weights = _weights(
        regression=1,
        cosine=4,
        sound_neighbours=1,
        sound_taste=3,
        tag_taste=2,
        artist_songs=0.5,
        artist_regression=1,
        album_songs=0.3,
        era=0.3,
        fine_taste=1.5,
        listeners=0.05,
    )
    similar_by_listeners: Weights = _weights(regression=1, cosine=4, fine_taste=1.5, newness=-2)
    # It makes up for the co-listening that a new song lacks. Where the seed has none either, nothing lacks.
    similar_newness: float = 0.5
    # In a household these stand in for everything that was learned from everyone's plays.
    own_sittings: Weights = _weights(after_last=2.5, before_last=2.5)


class Settings(NamedTuple):
    history: HistorySettings = HistorySettings()
    sittings: SittingSettings = SittingSettings()
    colistening: CoListeningSettings = CoListeningSettings()
    content: ContentSettings = ContentSettings()
    factors: FactorSettings = FactorSettings()
    shortlist: ShortlistSettings = ShortlistSettings()
    sequence: SequenceSettings = SequenceSettings()
    skips: SkipSettings = SkipSettings()
    rerank: RerankSettings = RerankSettings()
    learning: LearningSettings = LearningSettings()
    fitting: FittingSettings = FittingSettings()
    weights: WeightSettings = WeightSettings()
    trending_half_life_s: int = DAY_S


SETTINGS = Settings()
