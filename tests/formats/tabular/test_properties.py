import csv
import io
import json
import random
from unittest.mock import patch

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from segue.formats.tabular import delimited, documents, partitions
from segue.formats.tabular.batches import TableError
from tests.formats.tabular import test_play_tables, test_song_tables
from tests.formats.tabular.damage import damaged
from tests.formats.tabular.reading import plays, songs

ids = st.text("ab0 ,;|\"'#é二", min_size=1, max_size=6).filter(lambda text: text == text.strip())
tables = st.lists(st.tuples(ids, ids, st.integers(0, 10**9), st.text('x\n",', max_size=4)), max_size=12)


@settings(max_examples=60)
@given(
    tables, st.sampled_from(",;\t|"), st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]), st.integers(40, 90)
)
def test_whatever_the_csv_module_writes_is_read_back(rows, separator, quoting, block_chars):
    file = io.StringIO()
    csv.writer(file, delimiter=separator, quoting=quoting).writerows(
        [("user", "song", "plays", "note"), *rows]
    )
    with patch.object(delimited, "BLOCK_CHARS", block_chars):
        assert plays(file.getvalue()) == ([row[:3] for row in rows], {})


@settings(max_examples=40)
@given(tables, st.sampled_from([None, 0, 2]), st.integers(1, 50))
def test_json_reads_the_same_in_any_layout_and_window(rows, indent, read_chars):
    text = json.dumps(
        [dict(zip(("user", "song", "plays", "note"), row, strict=True)) for row in rows], indent=indent
    )
    with patch.object(documents, "READ_CHARS", read_chars):
        assert plays(text) == ([row[:3] for row in rows], {})


@pytest.mark.parametrize(("read", "samples"), [(plays, test_play_tables), (songs, test_song_tables)])
def test_a_damaged_file_is_read_or_refused_and_never_crashes(read, samples):
    rng, outcomes = random.Random(0), set()
    for sample in rng.choices(list(samples.SAVED_AS.values()), k=200):
        try:
            _, rejected = read(damaged(sample.encode() if isinstance(sample, str) else sample, rng))
            outcomes.add("rejected" if rejected else "read")
        except TableError:
            outcomes.add("refused")
    assert outcomes == {"read", "rejected", "refused"}


def test_regrouping_keeps_every_row_and_each_listener_in_one_part(monkeypatch, tmp_path):
    monkeypatch.setattr(partitions, "ROWS_IN_MEMORY", 300)
    rows = pl.select(n=pl.int_range(1000)).with_columns(user=(pl.col("n") % 37).cast(pl.String))
    regrouped = partitions.ByListener(tmp_path)
    for batch in rows.iter_slices(70):
        regrouped.add(batch)
    parts = list(regrouped.parts())
    assert len(parts) > 1
    assert pl.concat(parts).sort("n").equals(rows)
    assert sum(part["user"].n_unique() for part in parts) == 37
