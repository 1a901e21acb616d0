import gzip
import io

import pytest
import xlsxwriter

from segue.formats.tabular import limits
from segue.formats.tabular.batches import TableError
from tests.formats.tabular.reading import plays, songs, zipped


def test_too_many_rows(monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 2)
    assert len(plays("a,b\nc,d\n")[0]) == 2
    with pytest.raises(TableError, match="more than 2 rows"):
        plays("a,b\nc,d\ne,f\n")


@pytest.mark.parametrize("pack", [gzip.compress, lambda data: zipped({"plays.csv": data})])
def test_an_archive_that_swells_too_much(monkeypatch, pack):
    monkeypatch.setattr(limits, "ALWAYS_UNZIPPED_BYTES", 1 << 20)
    with pytest.raises(TableError, match="unzips to more than"):
        plays(pack(b"a,b\n" * 1_000_000))


def test_an_archive_in_an_archive():
    with pytest.raises(TableError, match="zip in a zip"):
        plays(zipped({"inner.zip": zipped({"plays.csv": "a,b\n"})}))


@pytest.mark.parametrize("depth", [limits.MAX_NESTING + 1, 100_000])
def test_deep_json_fails_alone(depth):
    rows, rejected = songs('{"id":"a","x":' + "[" * depth + "]" * depth + '}\n{"id":"b"}\n')
    assert rows == [{"id": "b"}]
    assert "nested more than" in rejected[1]


@pytest.mark.parametrize("start", ["id\n", '{"id": "'])
def test_a_record_without_end(monkeypatch, start):
    monkeypatch.setattr(limits, "MAX_RECORD_CHARS", 1000)
    with pytest.raises(TableError, match="longer than 1,000 characters"):
        songs(start + "x" * 5_000_000)


def test_a_stray_cell_far_from_the_table():
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "id")
        sheet.write("XFD1048576", "stray")
    with pytest.raises(TableError, match="16,384 columns"):
        songs(file.getvalue())
