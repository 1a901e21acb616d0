"""Links to this service, and signed ones, which a player can follow with no header."""

import hmac
import re
import time
from urllib.parse import quote

from fastapi import Request

from segue.core.errors import Unauthorized
from segue.core.secrets import encryption_secret
from segue.core.settings import get_settings
from segue.http.callers import Caller, count_call, find_caller_by_id

SIGNATURE = "signature"
# The key's id, the link's last second, and the proof.
_SIGNATURE_PARTS = re.compile(r"([0-9]{1,18})-([0-9]{1,18})-([0-9a-f]{32})")


def song_link(request: Request, song: str) -> str:
    base_url = get_settings().public_url or str(request.base_url).rstrip("/")
    # A player would take these two for steps along the path.
    segment = song.replace(".", "%2E") if song in (".", "..") else quote(song, safe="")
    return f"{base_url}/songs/{segment}"


def audio_link(request: Request, song: str) -> str:
    """It acts as the calling key, for this one song, until it expires or the key does."""
    caller: Caller = request.scope["caller"]
    expires_at = int(time.time()) + get_settings().link_life_s
    signature = f"{caller.key_id}-{expires_at}-{_proof(caller, song, expires_at)}"
    return f"{song_link(request, song)}/audio?{SIGNATURE}={signature}"


async def identify_signer(signature: str, song: str) -> Caller:
    parts = _SIGNATURE_PARTS.fullmatch(signature)
    caller = await find_caller_by_id(int(parts[1])) if parts else None
    if not (parts and caller and hmac.compare_digest(parts[3], _proof(caller, song, int(parts[2])))):
        raise Unauthorized(
            "This link is damaged, or its key was revoked or has expired. Fetch the playlist again."
        )
    if int(parts[2]) < time.time():
        raise Unauthorized("This link has expired. Fetch the playlist again.")
    count_call(caller)
    return caller


def _proof(caller: Caller, song: str, expires_at: int) -> str:
    signed = f"audio {caller.digest} {expires_at} {song}".encode(errors="surrogateescape")
    return hmac.digest(encryption_secret().encode(), signed, "sha256").hex()[:32]
