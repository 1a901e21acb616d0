import pytest
from hypothesis import given
from hypothesis import strategies as st

from segue.library.songs.matching import recording_key


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (("Beyoncé", "Déjà Vu"), ("BEYONCE", "deja vu")),
        (("Beyoncé", "Déjà Vu"), ("Beyonce\u0301 feat. Jay-Z", "Déjà Vu")),
        (("Beyoncé", "Déjà Vu"), ("Beyoncé", "Déjà Vu (feat. Jay-Z)")),
        (("Beyoncé", "Déjà Vu"), ("Beyoncé", "Déjà Vu ft. Jay-Z")),
        (("Beyoncé", "Déjà Vu (Live)"), ("Beyoncé", "Déjà Vu feat. Jay-Z - Live")),
        (("Queen", "Innuendo"), ("Queen", "Innuendo - Remastered 2011")),
        (("Queen", "Innuendo"), ("Queen", "Innuendo - 2011 Remaster")),
        (("Queen", "Innuendo"), ("Queen", "Innuendo – Remastered")),
        (("Queen", "Innuendo"), ("Queen", "Innuendo (2011 Digital Remaster)")),
        (("Queen", "Innuendo"), ("Queen", "Innuendo [Remastered Version]")),
        (("Queen", "Innuendo (Live)"), ("Queen", "Innuendo - Live / Remastered 2011")),
        (("Simon & Garfunkel", "Mrs. Robinson"), ("Simon and Garfunkel", "Mrs Robinson")),
        (("Røyksopp", "Don’t Go"), ("Royksopp", "Don't  Go ")),
    ],
)
def test_spellings_of_one_recording_match(first, second):
    assert recording_key(*first) == recording_key(*second)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (("Queen", "Innuendo"), ("Queen", "Innuendo (Live)")),
        (("Queen", "Innuendo"), ("Queen", "Innuendo - Live, Remastered 2011")),
        (("Queen", "Innuendo"), ("Queen", "Innuendo (feat. Someone) [Club Remix]")),
        (("Queen", "Innuendo"), ("Queen", "Innuendo (feat. Someone - Club Remix)")),
        (("Little Feat", "Willin'"), ("Little", "Willin'")),
        (("The Rolling Stones", "Satisfaction (With You)"), ("The Rolling Stones", "Satisfaction (Live)")),
        (("!!!", "Heart"), ("???", "Heart")),
        (("歌手", "かき"), ("歌手", "がき")),
        (("A B", "C"), ("A", "B C")),
    ],
)
def test_other_recordings_stay_apart(first, second):
    assert recording_key(*first) != recording_key(*second)


def test_a_missing_name_matches_nothing():
    assert recording_key(None, "Intro") is recording_key("Queen", " ") is None


words = st.text("abcdeéñöxyz ", min_size=1).filter(str.strip)


@given(words, words, st.sampled_from([" (Remastered)", " - 1999 Remaster", " (feat. Guest)", "  "]))
def test_case_and_notes_never_matter(artist, title, note):
    assert recording_key(artist.upper(), title.title() + note) == recording_key(artist, title)


@given(st.text(), st.text())
def test_any_two_names_with_a_letter_have_a_key(artist, title):
    assert recording_key(f"a{artist}", f"b{title}")
