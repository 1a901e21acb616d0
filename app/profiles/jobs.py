"""The jobs that fit profiles. Each takes `users` (keys) and `method`, where None means all."""

from app.jobs.kinds import Kind

REBUILD_PROFILES = Kind("profiles", "app.profiles.handlers:rebuild_profiles")

_FIT = "app.profiles.handlers:fit_listeners"
FIT_ONE = Kind("profile", _FIT, queue="interactive")
FIT_CHUNK = Kind("profile-chunk", _FIT)
FIT_GPU_CHUNK = Kind("profile-gpu-chunk", _FIT, queue="gpu")
