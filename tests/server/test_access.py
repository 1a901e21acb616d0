"""Walks the application's own list of routes, so a new one is checked without anyone remembering to."""

import re
import socket

import pytest

from segue.http.guard import GuardedRoute
from segue.server.application import create_app
from tests.harness.service import ok, refusal

ROUTES = [(min(route.methods), route) for route in create_app().routes if route.path != "/openapi.json"]

# Opening a route to everyone, or to listeners' keys without a {user} in its path, takes a line here.
PUBLIC = {"/healthz", "/readyz", "/", "/docs", "/console/static/{name:path}", "/console/session"}
PUBLIC |= {"/1/validate-token"}
OPEN_TO_LISTENERS = {"/plays", "/recommendations", "/classify", "/imports/history", "/1/submit-listens"}
OPEN_TO_LISTENERS |= {
    "/songs",
    "/songs/{song}",
    "/songs/{song}/audio",
    "/songs/{song}/similar",
    "/songs/{song}/radio",
    "/songs/{song}/path",
}
OPEN_TO_LISTENERS |= {"/artists", "/artists/{artist}", "/artists/{artist}/similar"}
OPEN_TO_LISTENERS |= {"/albums", "/albums/{album}", "/albums/{album}/similar"}
OPEN_TO_LISTENERS |= {"/1/feedback/recording-feedback", "/1/playlist/{playlist}"}
OPEN_TO_LISTENERS |= {"/artists/{artist}/radio", "/albums/{album}/radio", "/recommendations/batch"}
OPEN_TO_LISTENERS |= {"/api/similar_tracks", "/api/similar_artists", "/api/find_path"}
OPEN_TO_LISTENERS |= {"/jobs", "/jobs/{job}", "/jobs/{job}/retry", "/keys/current"}
OPEN_TO_LISTENERS |= {"/playable", "/songs/{song}/cover", "/albums/{album}/cover", "/artists/{artist}/cover"}


# These take a body, but change nothing.
ONLY_READ = {"/classify", "/recommendations", "/recommendations/batch", "/users/{user}/mixes/preview"}
ONLY_READ |= {"/playable"}


def call(client, method, route, user="owner"):
    path = re.sub(r"{(\w+)}", lambda match: user if match[1] == "user" else "1", route.path_format)
    return client.request(method, path).status_code


def test_every_route_is_guarded_and_only_the_listed_ones_are_open():
    assert all(isinstance(route, GuardedRoute) for _, route in ROUTES)
    assert {route.path for _, route in ROUTES if route.access.scope == "public"} == PUBLIC
    unowned = {route.path for _, route in ROUTES if route.access.listeners and "{user}" not in route.path}
    assert unowned == OPEN_TO_LISTENERS


def test_every_route_refuses_the_wrong_keys(service):
    revoked = ok(service.post("/keys", json={"scope": "admin"}))
    ok(service.client(revoked["key"]).get("/status"))
    ok(service.delete(f"/keys/{revoked['id']}"))
    strangers = [service.client(key) for key in (None, "guess", revoked["key"])]
    reader, writer = (service.client(service.new_key(scope)) for scope in ("read", "write"))
    other = service.client(service.new_key("write", "other"))
    service.play("owner", "1")

    for method, route in ROUTES:
        if route.path in PUBLIC:
            continue
        name = f"{method} {route.path}"
        assert [call(client, method, route) for client in strangers] == [401] * 3, name
        if method != "GET" and route.path not in ONLY_READ:
            assert call(reader, method, route) == 403, name
        if name in ("GET /keys", "DELETE /keys/{key}"):
            assert call(writer, method, route) == 403, name
        changes_a_song = route.path.startswith("/songs") and method != "GET"
        if "{user}" in route.path or route.path not in OPEN_TO_LISTENERS or changes_a_song:
            assert call(other, method, route) == 403, name


def test_a_listener_sees_and_changes_nothing_of_another(service):
    service.play("owner", "s")
    theirs = service.finish(service.post("/users/owner/profile/rebuild"))["id"]
    other = service.client(service.new_key("write", "other"))
    refusal(other.post("/plays", json={"plays": [{"user": "owner", "song": "s"}]}), 403)
    refusal(other.post("/recommendations", json={"user": "owner"}), 403)
    for path in ("similar", "radio"):
        refusal(other.get(f"/songs/s/{path}", params={"user": "owner"}), 403)
    refusal(other.post("/imports/history", params={"user": "owner"}, files={"file": b"[]"}), 403)
    for method, path in (("GET", ""), ("DELETE", ""), ("POST", "/retry")):
        refusal(other.request(method, f"/jobs/{theirs}{path}"), 404)
    assert ok(other.get("/jobs"))["items"] == []
    ok(other.post("/plays", json={"plays": [{"user": "other", "song": "s"}]}))


def test_a_write_key_cannot_cancel_or_retry_what_it_could_not_start(sqlite_service):
    service = sqlite_service
    writer = service.client(service.new_key("write"))
    export, rebuild = (service.finish(service.post(path))["id"] for path in ("/exports", "/rebuilds"))
    for method, path in (("DELETE", ""), ("POST", "/retry")):
        assert "admin key" in refusal(writer.request(method, f"/jobs/{export}{path}"), 403)
        # Let in, to learn that the job has ended.
        refusal(writer.request(method, f"/jobs/{rebuild}{path}"), 409)
        refusal(service.client(service.key).request(method, f"/jobs/{export}{path}"), 409)


def test_keys_are_stored_hashed_and_never_listed_or_logged(sqlite_service):
    key = sqlite_service.new_key()
    ok(sqlite_service.client(key).get("/status"))
    assert key not in sqlite_service.get("/keys").text + sqlite_service.log
    assert sqlite_service.key not in sqlite_service.log
    assert not any(key.encode() in file.read_bytes() for file in sqlite_service.data_dir.glob("segue.db*"))


@pytest.mark.parametrize(("with_key", "status"), [(False, b"401"), (True, b"413")])
def test_a_refusal_comes_before_the_body_is_sent(sqlite_service, with_key, status):
    key = f"Authorization: Bearer {sqlite_service.key}\r\n" if with_key else ""
    with socket.create_connection(("127.0.0.1", sqlite_service.port), timeout=30) as connection:
        connection.sendall(
            f"PUT /songs/s/audio HTTP/1.1\r\nHost: x\r\n{key}Content-Length: {10**12}\r\n\r\n".encode()
        )
        assert connection.recv(100).split()[1] == status


def test_a_body_of_unstated_length_is_cut_off_at_the_limit(sqlite_service):
    assert "1 MB" in refusal(sqlite_service.put("/songs/s", content=iter([b" " * 65536] * 17)), 413)


def test_endless_headers_are_cut_off(sqlite_service):
    with socket.create_connection(("127.0.0.1", sqlite_service.port), timeout=30) as connection:
        connection.sendall(b"GET /healthz HTTP/1.1\r\nPadding: " + b"x" * 2_000_000)
        assert b"over 64 kB" in connection.recv(1000)


def test_deep_nesting_is_refused(sqlite_service):
    assert "nested" in refusal(sqlite_service.put("/songs/s", content="[" * 500_000), 422)


def test_an_unknown_parameter_is_refused_with_a_hint(sqlite_service):
    assert "Did you mean 'cursor'" in refusal(sqlite_service.get("/songs?cursr=1"), 422)
