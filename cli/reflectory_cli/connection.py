"""A client for a running gateway, or for models loaded into this process."""

from reflectory import AsyncClient
from reflectory_shared.errors import SetupError
from reflectory_shared.settings import load_settings


def connect(url: str | None, profile: str | None) -> AsyncClient:
    if url and profile:
        raise SetupError("A running gateway has its own profile. Drop --profile, or the URL.")
    if url:
        return AsyncClient(url)
    settings = load_settings(profile=profile)

    from reflectory_cli.one_process import client_of, load_api

    return client_of(load_api(settings))
