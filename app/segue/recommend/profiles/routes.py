from fastapi import Response
from pydantic import BaseModel, Field
from sqlalchemy import select

from segue.db.tables import users
from segue.db.transactions import reading, writing
from segue.http.fields import Id, Timestamp, example
from segue.http.guard import allow, make_router
from segue.http.jobs import JobReply, accepted
from segue.jobs.service import enqueue
from segue.library.listeners.service import get_user
from segue.library.songs.vectors import by_label, genre_space, unpack
from segue.recommend.profiles.jobs import FIT_ONE
from segue.recommend.profiles.staleness import is_stale
from segue.recommend.profiles.tables import profiles

router = make_router("Listeners")


class Profile(BaseModel):
    genres: dict[str, float] = Field(description="A weight for each genre. Only their proportions matter.")
    fitness: float = Field(description="The sum of log(rating * cosine) over the liked songs.")
    generations: int


class TasteProfile(BaseModel):
    model_config = example(
        {
            "permutation": {"genres": {"jazz": 0.9, "rock": 0.312}, "fitness": 31.2, "generations": 48},
            "umda": {"genres": {"jazz": 0.94, "rock": 0.33}, "fitness": 31.3, "generations": 16},
            "space": "resnet-1a2b3c4d",
            "built_at": "2027-01-02T09:30:00Z",
            "stale": False,
        }
    )

    permutation: Profile | None = None
    umda: Profile | None = None
    space: str | None = Field(default=None, description="The model, or import, whose genres were used.")
    built_at: Timestamp | None = None
    stale: bool = Field(description="The data has changed since, and the next rebuild will catch up.")


@router.get("/users/{user}/profile")
@allow("read", listeners=True)
def read_profile(user: Id) -> TasteProfile:
    """A method's profile is null before its first rebuild, and while no liked song has genres."""
    with reading() as db:
        key = get_user(db, user).key
        if (space := genre_space(db)) is None:
            return TasteProfile(stale=False)
        # Asked first, so that a rebuild in between cannot make an old profile pass for fresh.
        stale = db.scalar(select(is_stale(space.name, ("permutation", "umda"))).where(users.c.key == key))
        rows = db.execute(
            select(profiles).where(profiles.c.user_key == key).order_by(profiles.c.built_at)
        ).all()
    reply = {
        row.method: Profile(
            genres=by_label(row.labels, unpack(row.weights)), fitness=row.fitness, generations=row.generations
        )
        for row in rows
        if row.weights
    }
    oldest = {"space": rows[0].space, "built_at": rows[0].built_at} if rows else {}
    return TasteProfile.model_validate({**reply, **oldest, "stale": bool(stale)})


@router.post("/users/{user}/profile/rebuild", status_code=202)
@allow("write", listeners=True)
def rebuild_profile(user: Id, response: Response) -> JobReply:
    """Fit both of a listener's profiles now, ahead of any backlog."""
    with writing() as db:
        key = get_user(db, user).key
        return accepted(
            enqueue(db, FIT_ONE, {"users": [key], "method": None}, user_key=key, once=True), response
        )
