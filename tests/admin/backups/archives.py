"""Backups as bytes."""

import io
from zipfile import ZipFile

from tests.harness.service import ok


def download(service, started=None):
    """Take a backup, and remove the service's copy as `segue export` does."""
    url = service.finish(started or service.post("/exports"))["result"]["url"]
    backup = service.get(url).content
    ok(service.delete(url))
    return backup


def rewritten(backup, name, change):
    """With one member changed, or left out if `change` returns None."""
    copy = io.BytesIO()
    with ZipFile(io.BytesIO(backup)) as source, ZipFile(copy, "w") as target:
        for member in source.namelist():
            content = change(source.read(member)) if member.startswith(name) else source.read(member)
            if content is not None:
                target.writestr(member, content)
    return copy.getvalue()
