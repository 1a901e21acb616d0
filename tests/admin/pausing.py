from contextlib import contextmanager

from segue.db.dialect import begin_writing
from tests.harness.servers import eventually


@contextmanager
def workers_paused(service):
    """So that jobs stay queued."""
    consumers, engine = service.processes_of("segue_workers.consumer"), service.database()
    with engine.connect() as db:
        # None of them may be stopped while it holds the write lock.
        begin_writing(db)
        for process in consumers:
            process.suspend()
        eventually(lambda: all(process.status() == "stopped" for process in consumers))
        db.commit()
    engine.dispose()
    try:
        yield
    finally:
        for process in consumers:
            process.resume()
