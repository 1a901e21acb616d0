"""Encrypting what has to be kept but must not be readable: credentials and session cookies."""

import base64
import hashlib
from functools import cache

from cryptography.fernet import Fernet, InvalidToken

from segue.core.errors import Conflict
from segue.core.secrets import encryption_secret


class Undecryptable(Conflict):
    pass


@cache
def _cipher() -> Fernet:
    return Fernet(base64.urlsafe_b64encode(hashlib.sha256(encryption_secret().encode()).digest()))


def encrypt(text: str) -> str:
    return _cipher().encrypt(text.encode()).decode()


def decrypt(token: str, *, max_age_s: int | None = None) -> str:
    try:
        return _cipher().decrypt(token.encode(), max_age_s).decode()
    except InvalidToken:
        raise Undecryptable(
            "A stored credential was encrypted under another secret. "
            "Give every machine the same SEGUE_SECRET, or enter the credential again."
        ) from None
