from fastapi import Response, UploadFile

from segue.core.values import MAX_TEXT_CHARS, one_line
from segue.http.guard import allow, make_router
from segue.http.jobs import JobReply, accepted
from segue.http.uploads import storing
from segue.jobs.service import enqueue
from segue.library.analysis.routes import MAX_AUDIO
from segue.library.ingest.jobs import ADD_AUDIO

router = make_router("Audio")


@router.post("/audio", status_code=202)
@allow("write", max_body=MAX_AUDIO)
def add_audio(file: UploadFile, response: Response) -> JobReply:
    """Keep and analyse a file. It joins the song without audio that a table's `audio` column, its own name
    or its tags point to, or else becomes a song whose id is its name. A file that fails leaves no song."""
    file_name = one_line(file.filename or "")[-MAX_TEXT_CHARS:]
    with storing(file, "audio") as (db, name):
        return accepted(enqueue(db, ADD_AUDIO, {"audio": f"upload:{name}", "file_name": file_name}), response)
