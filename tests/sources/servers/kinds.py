"""Each kind of music server behind the same few actions of its owner, ana, for the contract tests."""

import io
import itertools

import soundfile
from mutagen.flac import FLAC

from segue.audio.synthetic import synthetic_clip
from tests.sources.servers.jellyfin import ALBUM, JellyfinStandIn, guid
from tests.sources.servers.servers import PASSWORD, StandIn, Supysonic, failure

NUMBERS = itertools.count(1)


class Navidrome(StandIn):
    """It joins artists with a dot, and answers error 0 for a file that it cannot open."""

    counts_plays = gives_credits = True

    def serve(self, method, query, songs, more_songs):
        if method == "download" and not self.entry(query["id"]):
            return failure(0)
        return {"openSubsonic": True} if method == "ping" else super().serve(method, query, songs, more_songs)

    def add_cover(self, picture):
        self.cover = picture

    def entry(self, remote_id):
        return next((entry for entry in self.tracks if entry["id"] == remote_id), None)

    def add(self, title, artists=("Nina Simone",), album="Album", seconds=200, number=1, **more):
        entry = {"id": str(next(NUMBERS)), "isDir": False, "title": title, "album": album, "track": number}
        entry |= {"artist": " • ".join(artists), "duration": seconds, "year": 1999, "discNumber": 1}
        entry |= {"artists": [{"id": f"ar-{name}", "name": name} for name in artists]}
        entry |= {"genre": "Jazz", "genres": [{"name": "Jazz"}], **more}
        self.tracks.append(entry)
        return entry["id"]

    def remove(self, remote_id):
        self.tracks.remove(self.entry(remote_id))

    def play(self, remote_id, times):
        self.entry(remote_id)["playCount"] = times

    def favourite(self, remote_id, on=True):
        self.entry(remote_id)["starred"] = "2024-01-01T00:00:00Z" if on else None

    def add_playlist(self, name, songs):
        self.playlists[str(next(NUMBERS))] = {"name": name, "songs": songs}

    def rename_playlist(self, old, new):
        next(made for made in self.playlists.values() if made["name"] == old)["name"] = new

    def listed_playlists(self):
        return sorted((made["name"], made["songs"]) for made in self.playlists.values())


class Lms(Navidrome):
    """It keeps no comments, and takes only its API key, which may be given as the password."""

    login = {"password": "the-key"}  # noqa: RUF012

    def __init__(self):
        super().__init__()
        self.keeps_comments = False

    def call(self, method, query, lists):
        if "t" in query:
            return failure(42)
        is_key = query.get("p") == f"enc:{b'the-key'.hex()}"
        rest = {name: value for name, value in query.items() if name not in ("u", "p")}
        return super().call(method, rest | {"apiKey": "the-key"}, lists) if is_key else failure(40)


class OldGonic(Navidrome):
    """Before 0.21 it sends no play counts, and lists one of a song's artists."""

    counts_plays = gives_credits = False

    def add(self, title, artists=("Nina Simone",), **more):
        remote_id = super().add(title, artists[:1], **more)
        del self.entry(remote_id)["artists"]
        return remote_id

    def play(self, remote_id, times):
        pass


class RealSupysonic(Supysonic):
    counts_plays = gives_credits = False

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def add(self, title, artists=("Nina Simone",), album="Album", seconds=200, number=1):
        path, before = self.music / "album" / f"{next(NUMBERS)}.flac", self.paths()
        path.parent.mkdir(exist_ok=True)
        soundfile.write(path, *soundfile.read(io.BytesIO(synthetic_clip(number % 6, number, seconds=3))))
        tags = FLAC(path)
        tags.update(
            title=title, artist=artists[0], album=album, date="1999", genre="Jazz", tracknumber=str(number)
        )
        tags.save()
        self.scan()
        (remote_id,) = self.paths().keys() - before
        return remote_id

    def add_cover(self, picture):
        (self.music / "album" / "cover.png").write_bytes(picture)
        self.scan()

    def paths(self):
        found = self.call("search3", query="", songCount=500)["searchResult3"].get("song", [])
        return {song["id"]: self.music / song["path"] for song in found}

    def remove(self, remote_id):
        self.paths()[remote_id].unlink()
        self.scan()

    def play(self, remote_id, times):
        pass

    def favourite(self, remote_id, on=True):
        self.call("star" if on else "unstar", id=remote_id)

    def add_playlist(self, name, songs):
        self.call("createPlaylist", name=name, songId=songs)

    def rename_playlist(self, old, new):
        self.call("updatePlaylist", playlistId=dict(self.playlist_ids())[old], name=new)

    def listed_playlists(self):
        return sorted(
            (name, [song["id"] for song in self.call("getPlaylist", id=key)["playlist"].get("entry", [])])
            for name, key in self.playlist_ids()
        )


class Jellyfin(JellyfinStandIn):
    kind, login = "jellyfin", {"password": PASSWORD}
    counts_plays = gives_credits = True

    def add(self, title, artists=("Nina Simone",), album="Album", seconds=200, number=1, **more):
        key = guid(str(next(NUMBERS)))
        self.items[key] = {"Type": "Audio", "Name": title, "Album": album, "Path": f"/music/{key}.flac"}
        self.items[key] |= {
            "Artists": list(artists),
            "RunTimeTicks": seconds * 10_000_000,
            "Genres": ["Jazz"],
        }
        self.items[key] |= {"ArtistItems": [{"Id": guid(name), "Name": name} for name in artists]}
        self.items[key] |= {"IndexNumber": number, "ParentIndexNumber": 1, "ProductionYear": 1999}
        self.items[key] |= {"AlbumId": ALBUM, **more}
        return key

    def remove(self, remote_id):
        del self.items[remote_id]

    def add_cover(self, picture):
        self.cover = picture

    def play(self, remote_id, times):
        self.activity.setdefault(("ana", remote_id), {})["PlayCount"] = times

    def favourite(self, remote_id, on=True):
        self.activity.setdefault(("ana", remote_id), {})["IsFavorite"] = on

    def rename_playlist(self, old, new):
        next(item for item in self.items.values() if item["Name"] == old)["Name"] = new

    def listed_playlists(self):
        made = [item for item in self.items.values() if item["Type"] == "Playlist" and item["owner"] == "ana"]
        return sorted((item["Name"], item["songs"]) for item in made)
