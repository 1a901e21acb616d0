"""Alembic's entry point, for `segue migrate` and for the `alembic` command."""

from contextlib import nullcontext

from alembic import context

from app.db.connections import writing
from app.db.tables import metadata
from app.features import feature_modules

feature_modules("tables")
given = context.config.attributes.get("connection")
with nullcontext(given) if given else writing() as db:
    context.configure(connection=db, target_metadata=metadata, render_as_batch=True)
    context.run_migrations()
