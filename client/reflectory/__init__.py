"""Python clients for a Reflectory gateway."""

from reflectory._client import AsyncClient, Client
from reflectory_shared.dialogue import TranscriptReply
from reflectory_shared.errors import ReflectoryError
from reflectory_shared.wire import ReflectReply, ScoreReply, ScreenReply

__all__ = [
    "AsyncClient",
    "Client",
    "ReflectReply",
    "ReflectoryError",
    "ScoreReply",
    "ScreenReply",
    "TranscriptReply",
]
