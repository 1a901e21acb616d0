"""The installation's two secrets: given in the environment, or made once and kept in the data folder."""

import os
import secrets
import tempfile
from contextlib import suppress
from functools import cache

from pydantic import SecretStr

from segue.core.settings import get_settings


@cache
def admin_key() -> str:
    return _given_or_kept(get_settings().admin_key, "admin.key")


@cache
def encryption_secret() -> str:
    return _given_or_kept(get_settings().secret, "secret.key")


def _given_or_kept(given: SecretStr | None, name: str) -> str:
    if given:
        return given.get_secret_value()
    path = get_settings().folder() / name
    if not path.exists():
        # Linking a finished file, of mode 600, lets processes that start together agree on one value.
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft, suppress(FileExistsError):
            draft.write(secrets.token_hex(32))
            draft.flush()
            os.fsync(draft.fileno())
            path.hardlink_to(draft.name)
    return path.read_text().strip()
