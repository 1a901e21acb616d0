"""Configuration, read from `SEGUE_*` environment variables."""

import os
import re
from functools import cache
from pathlib import Path
from typing import Annotated, Literal

from platformdirs import user_data_path
from pydantic import Field, FilePath, HttpUrl, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from segue.core.errors import Invalid
from segue.core.units import DAY_S, HOUR_S


class EnvironmentSettings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="SEGUE_", env_ignore_empty=True)

    def __init__(self) -> None:
        try:
            super().__init__()
        except ValidationError as error:
            faults = (f"{_variable(fault['loc'])}: {fault['msg']}" for fault in error.errors())
            raise Invalid("; ".join(faults).replace("Value error, ", "")) from None


def _variable(place: tuple[int | str, ...]) -> str:
    return "SEGUE_" + str(place[0] if place else "*").upper().removeprefix("SEGUE_")


def _web_address(text: str) -> str:
    """As a browser spells it, with no slash at the end."""
    url = HttpUrl(text)
    if url.query or url.fragment or url.username:
        raise ValueError("it must hold no login, query or fragment")
    return str(url).rstrip("/")


class Settings(EnvironmentSettings):
    data_dir: Path = user_data_path("segue", appauthor=False)
    database_url: SecretStr | None = None
    broker_url: SecretStr | None = None
    storage_url: SecretStr | None = None
    model: FilePath | None = None
    device: Literal["auto", "cpu", "cuda"] = "auto"
    admin_key: SecretStr | None = None
    secret: SecretStr | None = None

    public_url: str | None = None
    cors_origins: Annotated[list[str], NoDecode] = []
    link_life_s: int = Field(default=7 * DAY_S, ge=1)

    url: str | None = None
    key: SecretStr | None = None

    worker_processes: int = Field(default=min(os.cpu_count() or 1, 4), ge=1)
    worker_idle_s: float | None = Field(default=None, gt=0)
    rebuild_quiet_s: float = Field(default=5, ge=0)
    rebuild_longest_wait_s: float = Field(default=300, ge=0)
    rebuild_every_s: float = Field(default=6 * HOUR_S, ge=0)
    job_stall_s: float = Field(default=120, gt=0)
    max_audio_mb: int = Field(default=2048, ge=1)
    max_import_mb: int = Field(default=8192, ge=1)
    rate_limit: int = Field(default=20_000, ge=1)
    listener_rate_limit: int = Field(default=500, ge=1)
    access_log: bool = False

    @field_validator("data_dir")
    @classmethod
    def _absolute(cls, folder: Path) -> Path:
        return folder.expanduser().resolve()

    @field_validator("database_url")
    @classmethod
    def _supported(cls, url: SecretStr | None) -> SecretStr | None:
        if url and not re.match(r"(sqlite|postgres(ql)?)(\+\w+)?://", url.get_secret_value()):
            raise ValueError("it must begin with postgresql:// or sqlite://")
        return url

    @field_validator("public_url")
    @classmethod
    def _without_last_slash(cls, url: str | None) -> str | None:
        return url and _web_address(url)

    @field_validator("cors_origins", mode="before")
    @classmethod
    def _origins(cls, given: str | list[str]) -> list[str]:
        names = given.replace(",", " ").split() if isinstance(given, str) else given
        # An app in a web view may have a scheme of its own, such as capacitor://localhost.
        if wrong := [name for name in names if not re.fullmatch(r"\*|[\w+.-]+://[^/?#@*]+/?", name)]:
            raise ValueError(f"{wrong[0]!r} is not an origin, such as https://app.example.com")
        return [_web_address(name) if re.match("https?:", name, re.I) else name.rstrip("/") for name in names]

    def folder(self, name: str = "") -> Path:
        """The data folder, or one inside it, made if need be."""
        self.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        (self.data_dir / name).mkdir(parents=True, exist_ok=True)
        return self.data_dir / name


@cache
def get_settings() -> Settings:
    return Settings()
