from sqlalchemy import func, select

from segue.db.tables import listens, plays
from segue.jobs.tables import jobs
from tests.harness.service import ok
from tests.sources.imports.interrupting import ROWS, kill_worker, table, under_way
from tests.sources.imports.sending import imported, send


def attempts(service, job):
    return service.sql(select(jobs.c.attempt).where(jobs.c.id == job.id))[0].attempt


def test_a_cancelled_import_stops_and_a_second_one_finishes_it(service):
    job = under_way(service, send(service, "plays", table(2)))
    ok(service.delete(f"/jobs/{job.id}"))
    done = service.json(f"/jobs/{job.id}")["done"]
    assert 0 < done < ROWS
    assert service.json("/status")["plays"] == 2 * done
    imported(service, "plays", table(2))
    assert service.json("/status")["plays"] == 2 * ROWS


def test_plays_resume_after_the_worker_is_killed(service):
    imported(service, "plays", table(3))
    response = send(service, "plays", table(1))
    job = under_way(service, response)
    kill_worker(service, job)
    result = service.finish(response)["result"]
    assert attempts(service, job) == 2
    assert (result["imported"], result["lowered"]) == (ROWS, ROWS)
    assert service.sql(select(func.count(), func.sum(plays.c.plays)))[0] == (ROWS, ROWS)


def test_a_history_resumes_after_the_worker_is_killed(service):
    rows = "".join(f"Artist,Song {n % 50},{1_500_000_000 + 601 * n}\n" for n in range(12_000))
    response = send(service, "history", f"artist,track,uts\n,No artist,1500000000\n{rows}", user="ana")
    job = under_way(service, response)
    kill_worker(service, job)
    result = service.finish(response)["result"]
    assert attempts(service, job) == 2
    assert (result["imported"], result["repeats"], result["rejected"]) == (12_000, 0, 1)
    assert service.sql(select(func.count()).select_from(listens))[0] == (12_000,)


def test_the_file_sent_last_wins_though_it_is_smaller(new_service):
    service = new_service(SEGUE_WORKER_PROCESSES="2")
    songs = "id,title\n" + "".join(f"{n},Old\n" for n in range(5000))
    for kind, large, small in (("songs", songs, "id,title\n4999,New\n"), ("plays", table(2), "3000,6,9\n")):
        for response in (send(service, kind, large), send(service, kind, small)):
            service.finish(response)
    assert service.json("/songs/4999")["title"] == "New"
    assert service.play_counts("3000")["6"] == 9
