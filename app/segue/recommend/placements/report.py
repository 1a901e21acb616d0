"""How often each variant's lists were played."""

from collections import Counter, defaultdict

import numpy as np
from sqlalchemy import case, func, literal_column, select

from segue.db.backups import reading_one_moment
from segue.db.tables import listens
from segue.recommend.placements.definitions import Known, get_placement
from segue.recommend.placements.rates import Rate, find_winner
from segue.recommend.placements.recording import first_id_at
from segue.recommend.placements.schemas import PlacementReport, VariantReport
from segue.recommend.placements.tables import NOBODY, shown_lists

ROWS_AT_A_TIME = 10_000


def build_report(name: str, start: float, end: float) -> PlacementReport:
    """Of the lists shown in this time, whenever their songs were then played."""
    for_nobody = shown_lists.c.user_key == literal_column(str(NOBODY))
    # A list for no listener stands for a listener of its own.
    unit = shown_lists.c.user_key, case((for_nobody, shown_lists.c.id))
    lists: dict[str, dict[tuple[int, str | None], int]] = defaultdict(dict)
    plays, skips = Counter[tuple[str, int, str | None]](), Counter[str]()
    with reading_one_moment() as db:
        placement = get_placement(db, name)
        span = first_id_at(max(start, placement.created_at)), first_id_at(end)
        shown = shown_lists.c.placement == name, shown_lists.c.id.between(*span)
        counted = select(shown_lists.c.variant, *unit, func.count()).where(*shown)
        for variant, user, visit, count in db.execute(counted.group_by(shown_lists.c.variant, *unit)):
            lists[variant][user, visit] = count
        credited = (
            select(shown_lists.c.variant, *unit, shown_lists.c.song_keys, *listens.c["song_key", "skipped"])
            .join_from(listens, shown_lists, shown_lists.c.id == listens.c.list_id)
            .where(
                *shown,
                listens.c.list_id.between(*span),
                for_nobody | (shown_lists.c.user_key == listens.c.user_key),
            )
        )
        for variant, user, visit, songs, song, skipped in db.execute(
            credited, execution_options={"yield_per": ROWS_AT_A_TIME}
        ):
            if str(song) in songs.split():
                skips[variant] += skipped
                plays[variant, user, visit] += not skipped

    rates, variants = dict[str, Rate](), []
    for variant in dict.fromkeys([*Known.of(name, placement.definition).shares, *sorted(lists)]):
        units = lists[variant]
        played = np.array([plays[variant, *unit] for unit in units], np.int64)
        rate = Rate.of(np.array(list(units.values()), np.int64), played)
        rates |= {variant: rate} if units else {}
        variants.append(
            VariantReport(
                name=variant,
                lists=rate.lists,
                listeners=sum(user != NOBODY for user, _ in units),
                plays=int(played.sum()),
                skips=skips[variant],
                play_rate=rate.value,
                interval=rate.interval(),
            )
        )
    return PlacementReport(variants=variants, winner=find_winner(rates))
