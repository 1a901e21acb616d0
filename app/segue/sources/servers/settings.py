from functools import cache

from pydantic import Field

from segue.core.settings import EnvironmentSettings


class ServerSettings(EnvironmentSettings):
    server_sync_s: float | None = Field(default=None, gt=0)
    # Its earlier name.
    subsonic_sync_s: float = Field(default=3600, gt=0)

    @property
    def sync_s(self) -> float:
        return self.server_sync_s or self.subsonic_sync_s


@cache
def get_server_settings() -> ServerSettings:
    return ServerSettings()
