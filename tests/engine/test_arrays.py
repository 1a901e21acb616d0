import numpy as np

from segue.engine.arrays import map_array, padded, save_array


def test_a_mapped_array_grows_in_place_and_leaves_its_file_as_it_was(tmp_path):
    stored = np.arange(20, dtype=np.int32).reshape(10, 2)
    save_array(tmp_path, "a", stored)
    mapped = map_array(tmp_path, "a")
    mapped[0] = 7
    longer = padded(padded(mapped, 5, -1), 5)
    assert np.shares_memory(longer, mapped)
    assert longer.tolist() == [[7, 7], *stored[1:].tolist(), *[[-1, -1]] * 5, *[[0, 0]] * 5]
    for copied in (padded(mapped, 1), padded(longer[:3], 1), padded(longer, 1000)):
        assert not np.shares_memory(copied, longer) and copied[-1].tolist() == [0, 0]
    assert np.array_equal(map_array(tmp_path, "a"), stored)
