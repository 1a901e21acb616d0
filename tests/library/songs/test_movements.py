import pytest

from segue.library.songs.movements import movement_of


@pytest.mark.parametrize(
    ("title", "work", "number"),
    [
        ("Symphony No. 5 in C Minor, Op. 67: II. Andante con moto", "symphony no. 5 in c minor, op. 67", 2),
        ("Symphony No. 9 - IV. Presto", "symphony no. 9", 4),
        ("Suite bergamasque: III. Clair de lune", "suite bergamasque", 3),
        ("The Planets, Op. 32: 4. Jupiter", "the planets, op. 32", 4),
        ("Cello Suite No. 1 in G, BWV 1007: Prélude", "cello suite no. 1 in g, bwv 1007", 0),
        ("The Four Seasons, Spring: I. Allegro", "the four seasons, spring", 1),
        ("Moonlight Sonata (1st Movement)", "moonlight sonata", 1),
        ("Piano Concerto 21, Mvt. 2", "piano concerto 21", 2),
        ("IX. Adagio", "?", 9),
    ],
)
def test_movements(title, work, number):
    assert movement_of(title) == (work, number)


@pytest.mark.parametrize(
    "title",
    [
        None,
        "Bitter Sweet Symphony - 2004 Remaster",
        "Suite: Judy Blue Eyes",
        "I. Crawl",
        "Andante, Andante",
        "Adagio for Strings",
        "Nocturne in E-flat, Op. 9 No. 2",
        "Movement 6",
        "01 - Grave Digger",
        "1. Presto Chango",
    ],
)
def test_songs_that_stand_alone(title):
    assert movement_of(title) is None
