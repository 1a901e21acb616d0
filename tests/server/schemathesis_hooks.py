"""Connecting calls the address given, or else the real ListenBrainz. Here it is always a stand-in's."""

import os

import schemathesis


@schemathesis.hook
def before_call(context, case, kwargs):
    if case.operation.method.upper() == "PUT" and "/connections/" in case.operation.path:
        kind = case.operation.path.rpartition("/")[2]
        if kind != "playlists":
            fields = case.body if isinstance(case.body, dict) else {}
            case.body = fields | {"url": os.environ[f"{kind.upper()}_URL"]}
