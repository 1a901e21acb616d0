"""Scans that run unasked, and scans that are cut short."""

import shutil

from sqlalchemy import delete

from segue.jobs.tables import workers
from tests.harness.servers import eventually
from tests.harness.service import ok
from tests.sources.scans.library import retag, write_song

# More than one wave of analysis.
SONGS = 70


def fill(folder):
    first = write_song(folder / "0.flac", 0, title="0")
    for n in range(1, SONGS):
        retag(shutil.copy(first, folder / f"{n}.flac"), title=str(n))


def scans(service):
    return [job for job in service.items("/jobs") if job["kind"] == "scan"]


def test_serve_scans_at_start_resumes_after_a_kill_and_keeps_watch(new_service, stack, tmp_path):
    fill(tmp_path / "music")
    service = new_service(stack, options=["--music", tmp_path / "music"], SEGUE_SCAN_EVERY_S="1")
    eventually(lambda: service.json("/status")["songs"])
    service.kill()
    # Spares the wait for the dead worker's lease to run out.
    service.sql(delete(workers))
    service.start()

    first = eventually(lambda: (job := scans(service)[-1])["state"] == "succeeded" and job)
    assert (first["result"]["added"], first["result"]["analysed"]) == (SONGS, SONGS)
    assert first["done"] == first["total"] == 2 * SONGS

    write_song(tmp_path / "music/new.wav", 1)
    eventually(lambda: service.json("/status")["analysed"] == SONGS + 1)
    assert service.json("/status")["songs"] == SONGS + 1


def test_the_next_scan_finishes_what_a_cancelled_one_began(music, service):
    fill(music.folder)
    job = ok(service.post("/scans"))
    eventually(lambda: service.json("/status")["songs"])
    ok(service.delete(f"/jobs/{job['id']}"))
    service.settle()
    assert service.json("/status")["analysed"] < SONGS

    music.scan()
    assert [song["analysis"] for song in service.items("/songs")] == ["done"] * SONGS
