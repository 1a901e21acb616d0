"""A web server whose answers a test scripts."""

from segue.audio.synthetic import synthetic_clip
from tests.harness.loopback import Loopback

CLIP = synthetic_clip(0, 0, seconds=4)


class Host(Loopback):
    """`answers[path]` is an answer, a function of the request that gives one, or a list of those to give in
    turn, the last for ever. Other paths get a 404."""

    def __init__(self, tls=None):
        super().__init__(tls)
        self.answers = {}

    def answer(self, request):
        answer = self.answers.get(request.path, (404, {}))
        if isinstance(answer, list):
            answer = answer.pop(0) if len(answer) > 1 else answer[0]
        return answer(request) if callable(answer) else answer

    def times(self, path):
        return [request.at for request in self.asked if request.path == path]
