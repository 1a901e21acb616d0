"""Alembic's entry point, for `segue migrate` and for the `alembic` command."""

from contextlib import nullcontext

from alembic import context

import segue.admin.tables  # noqa: F401  Declares every table.
from segue.db.tables import metadata
from segue.db.transactions import writing
from segue.library.ingest.catching_up import catch_up_steps

given = context.config.attributes.get("connection")
with nullcontext(given) if given else writing(despite_hold=True) as db:
    context.configure(connection=db, target_metadata=metadata, render_as_batch=True)
    context.run_migrations()
    if given:
        for step in catch_up_steps(db):
            step(db)
