"""A real Supysonic, and a stand-in for what it cannot do: play counts, tokens, API keys and faults."""

import hashlib
import io
import threading

import httpx
import soundfile
from mutagen.flac import FLAC
from supysonic import db as supysonic_db
from supysonic.config import DefaultConfig
from supysonic.managers.folder import FolderManager
from supysonic.managers.user import UserManager
from supysonic.scanner import Scanner
from supysonic.web import create_application
from werkzeug.serving import make_server

from segue.audio.synthetic import synthetic_clip
from tests.harness.loopback import Loopback

PASSWORD = "sésame & open"
SUBSONIC = "/users/ana/connections/subsonic"


def connect(service, server, user="ana", client=None):
    login = {"url": server.url, **server.login, "username": user}
    return settled(service, (client or service).put(f"/users/{user}/connections/{server.kind}", json=login))


def sync(service, state="succeeded", kind="subsonic"):
    return settled(service, service.post(f"/users/ana/connections/{kind}/sync"), state)


def settled(service, response, state="succeeded"):
    job = service.finish(response, state)
    service.settle()
    return job["result"] or job["error"]


def songs_by_title(service):
    songs = service.items("/songs")
    assert len({song["title"] for song in songs}) == len(songs)
    return {song["title"]: song for song in songs}


def by_title(service, field, user="ana"):
    """The listener's `plays` or `explicit` ratings."""
    rows = service.items(f"/users/{user}/ratings")
    return {row["title"]: row["plays" if field == "plays" else "rating"] for row in rows if row[field]}


class Supysonic:
    """It serves `music`, to the admin ana and to bo. One at a time: its database handle is global."""

    kind, login = "subsonic", {"password": PASSWORD}

    def __init__(self, folder):
        self.music = folder / "music"
        self.music.mkdir()

        class Config(DefaultConfig):
            BASE = DefaultConfig.BASE | {"database_uri": f"sqlite:///{folder}/supysonic.db"}
            WEBAPP = DefaultConfig.WEBAPP | {"cache_dir": str(folder / "cache"), "mount_webui": False}
            DAEMON = DefaultConfig.DAEMON | {"socket": str(folder / "no-daemon")}

        self.server = make_server("127.0.0.1", 0, create_application(Config()))
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        self.http = httpx.Client(base_url=self.url, trust_env=False, verify=False)
        UserManager.add("ana", PASSWORD, admin=True)
        UserManager.add("bo", PASSWORD)
        FolderManager.add("music", str(self.music))
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self):
        self.server.shutdown()
        self.server.server_close()
        supysonic_db.release_database()

    def add(self, *titles):
        for title in titles:
            number, path = len(list(self.music.iterdir())), self.music / f"{title}.flac"
            soundfile.write(path, *soundfile.read(io.BytesIO(synthetic_clip(number % 6, number, seconds=3))))
            tags = FLAC(path)
            tags.update(title=title, artist=f"Artist of {title}", album="Album", date="1999")
            tags.save()
        self.scan()

    def scan(self):
        scanner = Scanner(force=True)
        scanner.queue_folder("music")
        scanner.run()

    def call(self, method, user="ana", **params):
        query = {"u": user, "p": PASSWORD, "v": "1.12.0", "c": "test", "f": "json", **params}
        answer = self.http.get(f"/rest/{method}", params=query).json()["subsonic-response"]
        assert answer["status"] == "ok", answer
        return answer

    def ids(self):
        found = self.call("search3", query="", songCount=500)["searchResult3"]["song"]
        return {song["title"]: song["id"] for song in found}

    def playlist_ids(self, user="ana"):
        listed = self.call("getPlaylists", user)["playlists"].get("playlist", [])
        return [(found["name"], found["id"]) for found in listed if found["owner"] == user]

    def titles_in(self, playlist_id, user="ana"):
        return [
            song["title"]
            for song in self.call("getPlaylist", user, id=playlist_id)["playlist"].get("entry", [])
        ]

    def playlists(self, user="ana"):
        listed = self.playlist_ids(user)
        assert len(dict(listed)) == len(listed), listed
        return {name: self.titles_in(playlist_id, user) for name, playlist_id in listed}


def track(remote_id, title, **fields):
    return {
        "id": remote_id,
        "isDir": False,
        "title": title,
        "artist": "Nina Simone",
        "duration": 200,
    } | fields


def failure(code, message="No."):
    return {"status": "failed", "error": {"code": code, "message": message}}


class StandIn(Loopback):
    """It lists `tracks`. `faults` holds, by method, a function of the query that may answer in its place:
    with the fields of a Subsonic answer, or with a (status, headers, body)."""

    kind, login = "subsonic", {"password": PASSWORD}

    def __init__(self):
        super().__init__()
        self.tracks, self.playlists, self.faults, self.calls = [], {}, {}, []
        self.album = {}
        self.password, self.page_size, self.keeps_comments = PASSWORD, 500, True
        self.audio, self.cover = synthetic_clip(0, 0, seconds=3), None

    def answer(self, request):
        answer = self.call(
            request.path.removeprefix("/rest/").removesuffix(".view"), request.query, request.lists
        )
        if isinstance(answer, dict):
            return {"subsonic-response": {"status": "ok", "version": "1.16.1"} | answer}
        return answer

    def call(self, method, query, lists):
        self.calls.append((method, query))
        expected = hashlib.md5((self.password + query.get("s", "")).encode()).hexdigest()
        by_key = query.get("apiKey") == "the-key" and not query.keys() & {"u", "p", "t", "s"}
        if method in self.faults and (fault := self.faults[method](query)) is not None:
            return fault
        if not by_key and query.get("t") != expected:
            return failure(40)
        return self.serve(method, query, lists.get("songId", []), lists.get("songIdToAdd", []))

    def serve(self, method, query, songs, more_songs):
        playlist = self.playlists.get(query.get("playlistId") or query.get("id"))
        match method:
            case "search3":
                return {"searchResult3": {"song": self.tracks[int(query["songOffset"]) :][: self.page_size]}}
            case "getAlbumList2":
                return {"albumList2": {"album": [{"id": 1, **self.album}][int(query["offset"]) :]}}
            case "getAlbum":
                return {"album": {"song": self.tracks}}
            case "download" | "stream":
                return 200, {"Content-Type": "audio/wav"}, self.audio
            case "getSong":
                return {"song": {"id": query["id"]} | ({"coverArt": "al-1"} if self.cover else {})}
            case "getCoverArt":
                return 200, {"Content-Type": "image/png"}, self.cover
            case "getPlaylists":
                return {
                    "playlists": {"playlist": [made | {"id": key} for key, made in self.playlists.items()]}
                }
            case "getPlaylist":
                return {"playlist": {"entry": [{"id": song} for song in playlist["songs"]]}}
            case "createPlaylist" if playlist is None:
                self.playlists[f"playlist {len(self.asked)}"] = {"name": query["name"], "songs": songs}
            case "createPlaylist":
                playlist["songs"] = songs
            case "updatePlaylist":
                fields = ("name", "comment") if self.keeps_comments else ("name",)
                playlist |= {name: query[name] for name in fields if name in query}
                playlist["songs"] += more_songs
            case "deletePlaylist":
                del self.playlists[query["id"]]
        return {}

    def called(self, method):
        return [query for name, query in self.calls if name == method]
