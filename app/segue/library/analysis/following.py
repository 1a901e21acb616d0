"""The schedule that analyses songs again after a change of model."""

from sqlalchemy import select

from segue.audio.model import read_model_info
from segue.core.settings import get_settings
from segue.db.tables import songs, vectors
from segue.db.transactions import reading, writing
from segue.jobs.kinds import Schedule
from segue.library.analysis.service import request_analysis
from segue.library.songs.vectors import drop_vectors, list_spaces

SONGS_AT_A_TIME = 2000


def _follow_model(followed: str | None) -> str | None:
    """Analyse songs again with a new model. The old vectors serve until the last song is done."""
    model = read_model_info(get_settings().model).name
    with reading() as db:
        old = [space.name for space in list_spaces(db) if not space.imported and space.name != model]
        if not old or model == followed:
            return model if old else None
        waiting = select(songs.c.key).where(songs.c.analysis == "pending").limit(SONGS_AT_A_TIME)
        room = SONGS_AT_A_TIME - len(db.scalars(waiting).all())
        outdated = select(songs.c.key).where(
            songs.c.analysed_by != model, songs.c.analysis != "pending", songs.c.audio.is_not(None)
        )
        keys = db.scalars(outdated.limit(room)).all()
    with writing() as db:
        request_analysis(db, keys)
        if keys or room < SONGS_AT_A_TIME:
            return None
        # A song whose audio could not be had again keeps its old vectors.
        renewed = db.scalars(select(vectors.c.song_key).where(vectors.c.space == model)).all()
        for space in old:
            drop_vectors(db, space, renewed)
    return model


FOLLOW_MODEL = Schedule("follow-model", 3, _follow_model)
