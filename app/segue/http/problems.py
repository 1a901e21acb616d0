"""Every failure, turned into a reply in one place."""

import logging
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from segue.core import logs
from segue.core.errors import Problem
from segue.core.outages import describe_outage
from segue.http.fields import example

log = logging.getLogger(__name__)

MEDIA_TYPE = "application/problem+json"
LISTENBRAINZ = "/1/"
HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}, 503: {"Retry-After": "2"}}
MOST_FAULTS_SHOWN = 5
PLAINER = {
    "extra_forbidden": "There is no such field",
    "string_unicode": "The text is not valid Unicode",
    "model_attributes_type": "Send a JSON object, with 'Content-Type: application/json'",
}


class ProblemReply(BaseModel):
    """RFC 9457."""

    model_config = example(
        {"type": "about:blank", "title": "Not Found", "status": 404, "detail": "There is no song 's7'."}
    )

    type: str = "about:blank"
    title: str
    status: int
    detail: str


class ListenBrainzError(BaseModel):
    code: int
    error: str


async def reply_to_failure(request: Request, error: Exception) -> Response:
    path = request.scope["path"]
    if isinstance(error, Problem):
        return problem_response(path, error.status, str(error))
    if isinstance(error, RequestValidationError):
        faults = [_describe(fault) for fault in error.errors()[:MOST_FAULTS_SHOWN]]
        return problem_response(path, 422, " ".join(faults))
    if isinstance(error, HTTPException):
        if outage := error.__cause__ and describe_outage(error.__cause__):
            return problem_response(path, 503, outage)
        if isinstance(error.__cause__, RecursionError):
            return problem_response(path, 422, "The body's JSON is nested too deeply.")
        hint = ". The routes are listed at /docs." if error.status_code in (404, 405) else ""
        return problem_response(path, error.status_code, error.detail + hint, error.headers)
    if isinstance(error, ClientDisconnect):
        return problem_response(path, 400, "The connection closed before the body had arrived.")
    if outage := describe_outage(error):
        log.error("%s (%s)", outage, type(error).__name__)
        return problem_response(path, 503, outage)
    log.error("A request failed", exc_info=error)
    return problem_response(
        path, 500, f"Segue hit a fault. Its log has it as request {logs.request_id.get()}."
    )


def problem_response(
    path: str, status: int, detail: str, headers: Mapping[str, str] | None = None
) -> Response:
    detail = detail.encode(errors="backslashreplace").decode()
    if path.startswith(LISTENBRAINZ):
        # ListenBrainz clients read the code in the body, and some drop a listen for good on a 429.
        status = {413: 400, 422: 400, 429: 503}.get(status, status)
        body, media_type = ListenBrainzError(code=status, error=detail).model_dump(), "application/json"
    else:
        reply = ProblemReply(title=HTTPStatus(status).phrase, status=status, detail=detail)
        body, media_type = reply.model_dump(), MEDIA_TYPE
    return JSONResponse(body, status, {**HEADERS.get(status, {}), **(headers or {})}, media_type)


def _describe(fault: Mapping[str, Any]) -> str:
    """Where and why, but never the value, which may be a secret."""
    if fault["type"] == "json_invalid":
        return f"The body is not valid JSON: {fault['ctx']['error']} (character {fault['loc'][-1]})."
    place = ".".join(str(part)[:100] for part in fault["loc"][1:] or fault["loc"])
    message = PLAINER.get(fault["type"], fault["msg"].removeprefix("Value error, "))
    if fault["type"] == "string_pattern_mismatch":
        message = _in_words(fault["ctx"]["pattern"])
    return f"{place}: {message.rstrip('.')}."


def _in_words(pattern: str) -> str:
    if pattern.startswith(r"^[^\x00"):
        return "The text holds a control character; remove it"
    return "It must not be blank" if pattern == r"\S" else "It is not in the form that /docs gives for it"
