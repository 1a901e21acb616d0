"""The jobs that fit profiles. Each takes `users` (keys) and `method`, where None means all."""

from segue.jobs.kinds import Kind

REBUILD_PROFILES = Kind("profiles")
FIT_ONE = Kind("profile", queue="interactive")
FIT_CHUNK = Kind("profile-chunk")
FIT_GPU_CHUNK = Kind("profile-gpu-chunk", queue="gpu")
