from hypothesis import given
from hypothesis import strategies as st

from segue.recommend.lists.identities import artist_codes, artist_digests, digests, recording_codes

NAMES = st.lists(st.sampled_from([None, "a", "b", "c", "d", "e"]), max_size=12)


def test_spellings_of_an_artist_are_one_and_placeholders_are_none():
    names = ["Björk", "BJORK feat. Someone", "Bjorn", None, "[Unknown Artist]"]
    first, second, third, *nobody = artist_codes(artist_digests(names))[0]
    assert first == second != third and nobody == [-1, -1]


@given(NAMES, NAMES)
def test_later_songs_keep_to_the_earlier_artist_codes(earlier, later):
    first, known = artist_codes(artist_digests(earlier))
    second, known = artist_codes(artist_digests(later), known)
    pairs = set(zip(earlier + later, [*first, *second], strict=True))
    assert len(pairs) == len({name for name, _ in pairs}) == len({code for _, code in pairs})
    assert len(known) == len(set(earlier + later) - {None})


def test_recordings_join_through_names_and_mbids():
    names, mbids = ["x", None, "x", None, "y", None], [None, "m", "m", None, "n", None]
    assert recording_codes(digests(names), digests(mbids)).tolist() == [0, 0, 0, 3, 4, 5]
