from pydantic import Field
from sqlalchemy import select, update

from segue.db.tables import users
from segue.db.transactions import reading, writing
from segue.http.fields import Body, Id, example
from segue.http.guard import allow, make_router
from segue.library.listeners.service import ensure_users
from segue.recommend.lists.filters import Rule
from segue.recommend.mixes.targets import update_playlists

router = make_router("Listeners")

MOST_RULES = 100


class Rules(Body):
    model_config = example(
        {"rules": [{"not_artist": ["Scott Joplin"]}, {"not_genre": ["christmas"], "except_months": [12]}]}
    )

    rules: list[Rule] = Field(max_length=MOST_RULES)


@router.get("/users/{user}/rules", response_model_exclude_defaults=True)
@allow("read", listeners=True)
def read_rules(user: Id) -> Rules:
    with reading() as db:
        return Rules(rules=db.scalar(select(users.c.rules).where(users.c.id == user)) or [])


@router.put("/users/{user}/rules", response_model_exclude_defaults=True)
@allow("write", listeners=True)
def replace_rules(user: Id, body: Rules) -> Rules:
    """What to keep out of every one of this listener's lists, mixes and playlists."""
    with writing() as db:
        key = ensure_users(db, [user])[user]
        stored = body.model_dump(exclude_defaults=True)["rules"] or None
        db.execute(update(users).where(users.c.key == key).values(rules=stored))
        update_playlists(db, key)
    return body
