from app.analysis.jobs import ON_FAILURE
from app.jobs.kinds import Kind

ANALYSE_URL = Kind("analyse-url", "app.fetching.clips:analyse_url", queue="gpu", on_failure=ON_FAILURE)
