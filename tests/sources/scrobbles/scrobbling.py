"""A scrobbler's calls, and a stand-in for ListenBrainz that can be made to fail."""

import json

from liblistenbrainz import ListenBrainz

from tests.harness.loopback import Loopback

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


class Upstream(Loopback):
    """Set `fault` to the answer for every request. It refuses any listen titled "bad"."""

    def __init__(self):
        super().__init__()
        self.token, self.fault, self.submissions = "upstream-token", None, []

    def answer(self, request):
        signed_in = request.headers["Authorization"] == f"Token {self.token}"
        if self.fault:
            return self.fault
        if request.path == "/1/validate-token":
            return {"code": 200, "valid": signed_in, "user_name": "ana-there"}
        if not signed_in:
            return 401, {}, b'{"code": 401, "error": "Invalid authorization token."}'
        sent = json.loads(request.body)
        if any(one["track_metadata"]["track_name"] == "bad" for one in sent["payload"]):
            return 400, {}, b'{"code": 400, "error": "A listen is not valid."}'
        self.submissions.append(sent)
        return {"status": "ok"}

    def titles(self):
        taken = (one for sent in self.submissions for one in sent["payload"])
        return [one["track_metadata"]["track_name"] for one in taken]
