"""A scrobbler's calls, and a stand-in for ListenBrainz that can be made to fail."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from liblistenbrainz import ListenBrainz

NOON = 1_700_000_000
MBID = "8f3471b5-7e6a-48da-86a9-c1c07a0f47ae"


def real_client(service, user="ana"):
    client = ListenBrainz(api_base_url=service.url)
    client.set_auth_token(service.new_key(user=user))
    return client


def listen(title, at=NOON, artist="Nina Simone", **info):
    track = {"artist_name": artist, "track_name": title, "additional_info": info}
    return {"track_metadata": track} | ({} if at is None else {"listened_at": at})


def submit(client, *listens, listen_type="import"):
    return client.post("/1/submit-listens", json={"listen_type": listen_type, "payload": list(listens)})


class Upstream(ThreadingHTTPServer):
    """Set `fault` to a (status, body, headers) for every reply. It refuses any listen titled "bad"."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), UpstreamHandler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.token, self.fault, self.calls, self.submissions = "upstream-token", None, 0, []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def titles(self):
        taken = (one for sent in self.submissions for one in sent["payload"])
        return [one["track_metadata"]["track_name"] for one in taken]


class UpstreamHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.reply(200, {"code": 200, "valid": self.signed_in(), "user_name": "ana-there"})

    def do_POST(self):
        sent = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if not self.signed_in():
            self.reply(401, {"code": 401, "error": "Invalid authorization token."})
        elif any(one["track_metadata"]["track_name"] == "bad" for one in sent["payload"]):
            self.reply(400, {"code": 400, "error": "A listen is not valid."})
        else:
            if not self.server.fault:
                self.server.submissions.append(sent)
            self.reply(200, {"status": "ok"})

    def signed_in(self):
        return self.headers["Authorization"] == f"Token {self.server.token}"

    def reply(self, status, document):
        self.server.calls += 1
        status, body, headers = self.server.fault or (status, json.dumps(document), {})
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass
