"""Connecting calls the address given, or else the real ListenBrainz. Here it is always a stand-in's."""

import os
from urllib.parse import urljoin

import httpx
import schemathesis

placements_named = set()


@schemathesis.hook
def before_call(context, case, kwargs):
    # Replacing a placement waits for every server, which hundreds of times over would take minutes.
    if (case.operation.method.upper(), case.operation.path) == ("PUT", "/placements/{name}"):
        if (name := str(case.path_parameters.get("name"))) in placements_named:
            name = case.path_parameters["name"] = f"placement-{len(placements_named)}"
        placements_named.add(name)
    if case.operation.method.upper() == "PUT" and "/connections/" in case.operation.path:
        kind = case.operation.path.rpartition("/")[2]
        if kind != "playlists":
            fields = case.body if isinstance(case.body, dict) else {}
            case.body = fields | {"url": os.environ[f"{kind.upper()}_URL"]}


@schemathesis.hook
def after_call(context, case, response):
    """No worker takes it here, so a restore would hold off every later write."""
    if case.operation.path == "/imports/backup" and response.status_code == 202:
        job = urljoin(response.request.url, response.headers["location"][0])
        httpx.delete(
            job, headers={"Authorization": response.request.headers["Authorization"]}, trust_env=False
        )
