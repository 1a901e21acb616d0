from segue.jobs.kinds import Kind
from segue.library.analysis.state import record_failure
from segue.sources.connections.service import note_failed_job

SYNC = Kind("server-sync", on_failure=note_failed_job)
ANALYSE_TRACK = Kind("analyse-server", queue="gpu", on_failure=record_failure)
ANALYSE_LIBRARY = Kind("server-analysis", queue="gpu")
