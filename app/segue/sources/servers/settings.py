from functools import cache

from pydantic import Field

from segue.core.settings import EnvironmentSettings


class SubsonicSettings(EnvironmentSettings):
    subsonic_sync_s: float = Field(default=3600, gt=0)


@cache
def get_subsonic_settings() -> SubsonicSettings:
    return SubsonicSettings()
