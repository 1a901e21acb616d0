import time

from sqlalchemy import select

from segue.admin.listeners.erasing import erase_user
from segue.admin.listeners.export import ListenerExport, export_listener
from segue.db.transactions import reading, writing
from segue.http.callers import TRUST_S
from segue.http.fields import Id
from segue.http.guard import allow, make_router
from segue.http.tables import keys
from segue.library.listeners.service import get_user

router = make_router("Listeners")


@router.delete("/users/{user}", status_code=204)
@allow("write", listeners=True)
def remove_user(user: Id) -> None:
    """Erase a listener from every table at once, keys included, and from the snapshot at the next rebuild."""
    with writing() as db:
        user_key = get_user(db, user).key
        had_keys = db.scalar(select(keys.c.id).where(keys.c.user_key == user_key).limit(1))
        erase_user(db, user_key)
    if had_keys:
        time.sleep(TRUST_S)


@router.get("/users/{user}/export")
@allow("read", listeners=True)
def export_user(user: Id) -> ListenerExport:
    """A listener's plays, ratings and listens, to take away."""
    with reading() as db:
        return export_listener(db, get_user(db, user))
