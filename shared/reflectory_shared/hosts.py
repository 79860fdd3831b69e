"""Which addresses are on this machine: no proxy serves them, and only they need no key."""

import re
from ipaddress import ip_address
from urllib.parse import urlsplit

from reflectory_shared.errors import SetupError


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def is_local(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    return _is_loopback(host) or host in ("0.0.0.0", "::")


def refuse_exposure(host: str, published: str | None, *, keys: bool) -> None:
    """In a container, what counts is the address on which its port is published."""
    outside = re.sub(r":[\d-]*$", "", published or "").strip("[]")
    if not (keys or _is_loopback(host) or _is_loopback(outside)):
        raise SetupError("Set REFLECTORY_API_KEYS before you serve beyond loopback.")
