"""Failures that a user can act on. The message is shown as it is: it names the cause and the fix."""


class Problem(Exception):
    status = 500


class Unauthorized(Problem):
    status = 401


class Forbidden(Problem):
    status = 403


class NotFound(Problem):
    status = 404


class Conflict(Problem):
    status = 409


class TooLarge(Problem):
    status = 413


class Invalid(Problem):
    status = 422


class TooFrequent(Problem):
    status = 429


class Unavailable(Problem):
    status = 503
