"""What the generator needs from a language model."""

from typing import Protocol

from reflectory_generator.prompt import Prompt
from reflectory_shared.inner import Generated
from reflectory_shared.settings import Settings


class Backend(Protocol):
    together: int  # How many candidates cost about as much as one.

    async def generate(self, prompt: Prompt, seed: int) -> Generated:
        """Fit the prompt to the model, and write one candidate."""

    async def check(self) -> None:
        """Raise UnavailableError if the model cannot serve."""

    async def aclose(self) -> None:
        """Release any connections."""


def load_backend(settings: Settings) -> Backend:
    """Imports only the back end that is used, since each takes seconds to load."""
    if settings.chosen_profile.backend == "openai":
        from reflectory_generator.remote import RemoteBackend

        return RemoteBackend(settings)

    from reflectory_generator.local import LocalBackend

    return LocalBackend(settings)
