"""The ten folds that the study itself used."""

import polars as pl

from segue.admin.evaluation.splits import Split


def study_folds(path):
    """Read its ratings.csv. The ratings stand where play counts usually do."""
    table = pl.read_csv(path, schema_overrides={"test_folds": pl.String})
    log = table.select(
        pl.col("user", "song").rank("dense").cast(pl.Int32) - 1, plays="rating", skips=pl.lit(0), at=pl.lit(0)
    )
    shape = (log["user"].max() + 1, log["song"].max() + 1)
    folds = table["test_folds"].fill_null("").str.split(" ")
    held = (folds.list.contains(number) for number in sorted(set(folds.explode()) - {""}))
    return [Split(log.filter(~mask), log.filter(mask), shape) for mask in held]
