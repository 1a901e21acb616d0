from app.analysis.jobs import ON_FAILURE
from app.jobs.kinds import Kind

ANALYSE_SUBSONIC = Kind(
    "analyse-subsonic", "app.subsonic.audio:analyse_track", queue="gpu", on_failure=ON_FAILURE
)
ANALYSE_LIBRARY = Kind("subsonic-analysis", "app.subsonic.audio:analyse_library", queue="gpu")
