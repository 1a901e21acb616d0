"""FastAPI's description of the API, made true to the guard and fit for generating clients."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from pydantic import TypeAdapter

from segue.http.guard import GuardedRoute
from segue.http.problems import LISTENBRAINZ, MEDIA_TYPE, ListenBrainzError, ProblemReply
from segue.recommend.lists.playlists import JSPF, M3U8
from segue.server.job_results import JobResult

Node = dict[str, Any]

SCHEMAS = "#/components/schemas/"
PLAYLIST_NOTE = "With `format` set to `m3u8` or `jspf`, it answers with a playlist file instead."


def complete(document: Node, routes: Iterable[GuardedRoute]) -> None:
    components = document["components"]
    components["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
    schemas = components["schemas"]
    del schemas["HTTPValidationError"], schemas["ValidationError"]
    schemas["Problem"] = ProblemReply.model_json_schema(mode="serialization") | {"title": "Problem"}
    schemas["ListenBrainzError"] = ListenBrainzError.model_json_schema()
    schemas["JobResult"] = TypeAdapter(JobResult).json_schema(ref_template=SCHEMAS + "{model}")
    schemas |= schemas["JobResult"].pop("$defs")
    schemas["JobReply"]["properties"]["result"] = {
        "anyOf": [{"$ref": SCHEMAS + "JobResult"}, {"type": "null"}]
    }
    for route in routes:
        for method in route.methods or ():
            operation = document["paths"][route.path_format][method.lower()]
            _describe_playlists(operation)
            _describe_files(operation)
            _describe_guard(route, operation)
            for given in _within([operation.get("parameters"), operation.get("requestBody")], schemas, set()):
                _put_default_in_words(given)
                if _is_format(given.get("properties", {}).get("format", {})):
                    del given["properties"]["format"]
    _drop_field_titles(schemas)


def _describe_guard(route: GuardedRoute, operation: Node) -> None:
    operation["responses"].pop("422", None)
    media_type, schema = MEDIA_TYPE, "Problem"
    if route.path.startswith(LISTENBRAINZ):
        media_type, schema = "application/json", "ListenBrainzError"
    content = {media_type: {"schema": {"$ref": SCHEMAS + schema}}}
    for statuses, meaning in (("4XX", "The request was refused."), ("5XX", "The service could not answer.")):
        operation["responses"].setdefault(statuses, {"description": meaning, "content": content})
    if route.access.scope != "public":
        operation["security"] = [{"key": []}]
        bound = ", which may be bound to the listener" if route.access.listeners else ""
        _add_words(operation, f"Needs a key of scope `{route.access.scope}`{bound}.")


def _describe_playlists(operation: Node) -> None:
    """In words only. OpenAPI cannot tie a reply's type to a parameter, so every list would be typed as
    JSON or else a file."""
    content = operation["responses"].get("200", {}).get("content", {})
    if M3U8 in content:
        del content[M3U8], content[JSPF]
        parameters = operation.get("parameters", [])
        parameters[:] = [parameter for parameter in parameters if not _is_format(parameter["schema"])]
        _add_words(operation, PLAYLIST_NOTE)


def _describe_files(operation: Node) -> None:
    """Generators know a file only by the most general type, and leave out a reply that lacks it."""
    for response in operation["responses"].values():
        content = response.get("content", {})
        if any(not media for media in content.values()):
            content.setdefault("application/octet-stream", {})
            for media in content.values():
                media.setdefault("schema", {"type": "string", "format": "binary"})


def _is_format(schema: Node) -> bool:
    return "m3u8" in schema.get("enum", ())


def _put_default_in_words(given: Node) -> None:
    """Generators take a default for a value that must be sent, which would then override what is stored."""
    for field in (*given.get("properties", {}).values(), given.get("schema", {})):
        if (default := field.pop("default", None)) not in (None, [], {}):
            _add_words(given if "in" in given else field, f"Default: `{json.dumps(default)}`.")


def _drop_field_titles(schemas: Node) -> None:
    """They only repeat the field's name, and generators would name the types of two fields alike."""
    for schema in schemas.values():
        for field in schema.get("properties", {}).values():
            field.pop("title", None)


def _add_words(node: Node, words: str) -> None:
    node["description"] = f"{node.get('description', '')}\n\n{words}".strip()


def _within(node: Any, schemas: Node, seen: set[str]) -> Iterator[Node]:
    """Each parameter and schema that this part of the document holds or refers to."""
    if isinstance(node, list):
        for part in node:
            yield from _within(part, schemas, seen)
    elif isinstance(node, dict):
        if (name := node.get("$ref", "").removeprefix(SCHEMAS)) and name not in seen:
            seen.add(name)
            yield from _within(schemas[name], schemas, seen)
        if "in" in node or node.get("type") == "object":
            yield node
        yield from _within(list(node.values()), schemas, seen)
