from typing import Any, Literal

from fastapi import Response
from pydantic import BaseModel, ConfigDict, Field

from segue.db.tables import Record
from segue.http.fields import Timestamp
from segue.jobs.service import why_no_retry

JobState = Literal["queued", "running", "succeeded", "failed", "cancelled"]


class JobReply(BaseModel):
    model_config = ConfigDict(
        title="Job",
        json_schema_extra={
            "examples": [
                {
                    "id": 7,
                    "kind": "analyse",
                    "state": "succeeded",
                    "done": 1,
                    "total": 1,
                    "result": {"song": "s42", "genre": "jazz"},
                    "error": None,
                    "can_retry": False,
                    "created_at": "2027-01-02T09:30:00Z",
                    "finished_at": "2027-01-02T09:30:01Z",
                }
            ]
        },
    )

    id: int
    kind: str
    state: JobState
    file: str | None = Field(None, description="The name of the upload that it works on.")
    song: str | None = Field(None, description="The song that it is about, when read from /jobs.")
    user: str | None = Field(None, description="The listener that it is about, likewise.")
    done: int
    total: int | None
    result: dict[str, Any] | None
    error: str | None = Field(description="Why it failed or, while it is open, what it is waiting out.")
    can_retry: bool
    created_at: Timestamp
    finished_at: Timestamp | None

    @classmethod
    def of(cls, job: Record) -> "JobReply":
        shown = {"state": job.state.replace("waiting", "running"), "can_retry": not why_no_retry(job)}
        return cls.model_validate(job._asdict() | shown | {"file": job.params.get("file_name")})


def accepted(job: Record, response: Response) -> JobReply:
    """The reply of a route that answers 202."""
    response.headers["Location"] = f"/jobs/{job.id}"
    return JobReply.of(job)
