from segue.jobs.kinds import Kind
from segue.library.analysis.state import record_failure

ANALYSE = Kind("analyse", queue="gpu", batch=64, patience=1, on_failure=record_failure)
CLASSIFY = Kind("classify", queue="interactive", patience=0.25)
