"""A stand-in for Jellyfin, with the habits that its source shows.

Where `JELLYFIN_OPENAPI` names a copy of Jellyfin's API description, every request and reply is checked
against it: https://api.jellyfin.org/openapi/jellyfin-openapi-stable.json.
"""

import hashlib
import json
import os
import re
from functools import cache
from pathlib import Path
from urllib.parse import unquote

from openapi_schema_validator import OAS30Validator

from segue.audio.synthetic import synthetic_clip
from tests.harness.loopback import Loopback
from tests.sources.servers.servers import PASSWORD

OPTIONAL_FIELDS = {"ProviderIds", "Genres", "People", "Path"}


def guid(name):
    return hashlib.md5(name.encode()).hexdigest()


ALBUM = guid("the album of every song")


class JellyfinStandIn(Loopback):
    """It serves `items` to the admin ana, who could delete any of them, and to bo, who has no password."""

    def __init__(self):
        super().__init__()
        self.items, self.activity, self.sessions, self.exchanges = {}, {}, {}, []
        self.audio, self.cover = synthetic_clip(0, 0, seconds=3), None
        self.items[ALBUM] = {"Type": "MusicAlbum", "Name": "Album"}

    def __exit__(self, *failure):
        super().__exit__()
        for exchange in self.exchanges if description() else ():
            check(*exchange)

    def answer(self, request):
        answer = self.serve(request, json.loads(request.body or "{}"))
        if isinstance(answer, list):
            answer = 200, {"Content-Type": "application/json"}, json.dumps(answer).encode()
        self.exchanges.append((request, answer))
        return answer

    def serve(self, request, body):
        scheme, _, fields = request.headers.get("Authorization", "").partition(" ")
        caller = {name: unquote(value) for name, value in re.findall(r'(\w+)="([^"]*)"', fields)}
        if request.path == "/Users/AuthenticateByName":
            assert scheme == "MediaBrowser" and caller.keys() >= {"Client", "Device", "DeviceId", "Version"}
            return self.sign_in(body["Username"], body["Pw"], caller["DeviceId"])
        user = next(
            (user for (user, _), token in self.sessions.items() if token == caller.get("Token")), None
        )
        if user is None:
            return 401, {}
        visible = {key: item for key, item in self.items.items() if self.may_see(user, item)}
        match request.method, *request.path.strip("/").split("/"):
            case "GET", "Users", "Me":
                return {"Id": guid(user), "Name": user}
            case "GET", "Items":
                wanted = [
                    key for key, item in visible.items() if item["Type"] == request.query["includeItemTypes"]
                ]
                start = int(request.query["startIndex"])
                return self.page(user, wanted[start : start + int(request.query["limit"])], request.query)
            case "POST", "Playlists":
                playlist = self.add_playlist(body["Name"], body["Ids"], user, body.get("IsPublic", True))
                return {"Id": playlist}
            case _, _, key, *_ if key not in visible:
                return 404, {}
            case "GET", "Items", key:
                return self.page(user, [key], {})["Items"][0]
            case "GET", "Items", key, "File":
                return 200, {"Content-Type": "audio/wav"}, self.audio
            case "GET", "Items", key, "Images", "Primary":
                return (200, {"Content-Type": "image/png"}, self.cover) if self.cover else (404, {})
            case "DELETE", "Items", key:
                del self.items[key]
                return 204, {}
            case "GET", "Playlists", key, "Items":
                return self.page(
                    user, [song for song in visible[key]["songs"] if song in visible], request.query
                )
            case _, "Playlists", key, *_ if visible[key]["owner"] != user:
                return 403, {}
            case "GET", "Playlists", key, "Users":
                return []
            case "POST", "Playlists", key:
                visible[key] |= {
                    ours: body[name] for name, ours in (("Name", "Name"), ("Ids", "songs")) if name in body
                }
                return 204, {}
        return 404, {}

    def sign_in(self, user, password, device):
        if {"ana": PASSWORD, "bo": ""}.get(user) != password:
            return 401, {}
        token = self.sessions[user, device] = guid(f"token {len(self.exchanges)}")
        return {"AccessToken": token, "User": {"Id": guid(user), "Name": user}}

    def may_see(self, user, item):
        return item["Type"] != "Playlist" or item["public"] or item["owner"] == user

    def page(self, user, keys, query):
        left_out = OPTIONAL_FIELDS - set(query.get("fields", "").split(",")) | {"songs", "owner", "public"}
        items = [
            {name: value for name, value in self.items[key].items() if name not in left_out}
            | {"Id": key, "UserData": {"Key": key, "PlayCount": 0, **self.activity.get((user, key), {})}}
            for key in keys
        ]
        return {"Items": items, "StartIndex": 0, "TotalRecordCount": len(items)}

    def add_playlist(self, name, songs, owner="ana", public=False):
        key = guid(f"{name} {len(self.items)}")
        self.items[key] = {"Type": "Playlist", "Name": name, "songs": songs, "owner": owner, "public": public}
        return key


@cache
def description():
    path = os.environ.get("JELLYFIN_OPENAPI")
    return path and _closed(json.loads(Path(path).read_text()))


def _closed(document):
    """With no field allowed that it does not name."""
    for schema in document["components"]["schemas"].values():
        if "properties" in schema:
            schema["additionalProperties"] = False
    return document


def check(request, answer):
    """Raises unless Jellyfin's description has this call, with these parameters, body and reply."""
    paths, method = description()["paths"], request.method.lower()
    pattern = re.sub("[0-9a-f]{32}", _placeholder(request.path), request.path)
    operation = paths[pattern.replace("/Primary", "/{imageType}")][method]
    assert not operation.get("deprecated")
    parameters = {one["name"]: one for one in operation.get("parameters", ()) if one["in"] == "query"}
    for name, text in request.query.items():
        schema = parameters[name]["schema"]
        read = {"array": lambda text: text.split(","), "integer": int, "boolean": json.loads}
        _validate(read.get(schema.get("type"), str)(text), schema)
    if request.body:
        _validate(json.loads(request.body), operation["requestBody"]["content"]["application/json"]["schema"])
    status, headers, *body = (200, {}, answer) if isinstance(answer, dict) else answer
    # The description leaves out that signing in can be refused.
    response = {} if (status, method) == (401, "post") else operation["responses"][str(status)]
    if body and headers.get("Content-Type") not in ("audio/wav", "image/png"):
        reply = json.loads(body[0]) if isinstance(body[0], bytes) else body[0]
        _validate(reply, response["content"]["application/json"]["schema"])


def _placeholder(path):
    return "{playlistId}" if path.startswith("/Playlists") else "{itemId}"


def _validate(value, schema):
    OAS30Validator({"allOf": [schema], "components": description()["components"]}).validate(value)
