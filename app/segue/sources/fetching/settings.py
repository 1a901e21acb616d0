from functools import cache

from pydantic import Field, SecretStr

from segue.core.errors import Invalid
from segue.core.settings import EnvironmentSettings

PROVIDERS = ("7digital", "deezer")


class FetchSettings(EnvironmentSettings):
    fetch_allowed_hosts: str = ""
    fetch_max_mb: float = Field(default=100, gt=0)
    fetch_timeout_s: float = Field(default=60, gt=0)
    fetch_rate: float = Field(default=8, gt=0)
    fetch_backoff_s: float = Field(default=1, ge=0)
    fetch_providers: str = ""

    deezer_url: str = "https://api.deezer.com"
    sevendigital_url: str = Field("https://previews.7digital.com", validation_alias="SEGUE_7DIGITAL_URL")
    sevendigital_key: SecretStr | None = Field(None, validation_alias="SEGUE_7DIGITAL_KEY")
    sevendigital_secret: SecretStr | None = Field(None, validation_alias="SEGUE_7DIGITAL_SECRET")
    sevendigital_country: str = Field(
        "GB", pattern="^[A-Za-z]{2}$", validation_alias="SEGUE_7DIGITAL_COUNTRY"
    )

    @property
    def allowed_hosts(self) -> list[str]:
        return _listed(self.fetch_allowed_hosts)

    def enabled_providers(self) -> list[str]:
        """In the order in which they are asked."""
        names = _listed(self.fetch_providers)
        for name in names:
            if name not in PROVIDERS:
                raise Invalid(f"SEGUE_FETCH_PROVIDERS names {name!r}. It takes {' and '.join(PROVIDERS)}.")
        if "7digital" in names and not (self.sevendigital_key and self.sevendigital_secret):
            raise Invalid("7digital needs SEGUE_7DIGITAL_KEY and SEGUE_7DIGITAL_SECRET.")
        return names


@cache
def get_fetch_settings() -> FetchSettings:
    return FetchSettings()


def _listed(text: str) -> list[str]:
    return list(dict.fromkeys(text.lower().replace(",", " ").split()))
