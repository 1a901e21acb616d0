from segue.jobs.kinds import Kind
from segue.sources.connections.service import Remote, note_failed_job

RELAY = Kind("relay", on_failure=note_failed_job)
LISTENBRAINZ = Remote("listenbrainz", RELAY, first_pause_s=2, longest_pause_s=300)
