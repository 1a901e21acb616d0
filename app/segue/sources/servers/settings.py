from functools import cache

from pydantic import AliasChoices, Field

from segue.core.settings import EnvironmentSettings


class ServerSettings(EnvironmentSettings):
    sync_s: float = Field(
        default=3600, gt=0, validation_alias=AliasChoices("SEGUE_SERVER_SYNC_S", "SEGUE_SUBSONIC_SYNC_S")
    )


@cache
def get_server_settings() -> ServerSettings:
    return ServerSettings()
