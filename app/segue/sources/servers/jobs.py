from segue.jobs.kinds import Kind
from segue.library.analysis.state import record_failure
from segue.sources.connections.service import Remote, note_failed_job

SYNC = Kind("subsonic-sync", on_failure=note_failed_job)
SUBSONIC = Remote("subsonic", SYNC, first_pause_s=30, longest_pause_s=3600)
ANALYSE_TRACK = Kind("analyse-subsonic", queue="gpu", on_failure=record_failure)
ANALYSE_LIBRARY = Kind("subsonic-analysis", queue="gpu")
