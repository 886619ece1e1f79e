"""Topics on an ntfy server. Without a login, a topic's name is all that keeps strangers out."""

import hashlib
import secrets

_PREFIX = "mur-"
_RANDOM_BYTES = 12


def random_topic() -> str:
    """It ends with a checksum, by which `is_random` tells it from a name that only looks random."""
    name = _PREFIX + secrets.token_hex(_RANDOM_BYTES)
    return name + _checksum(name)


def is_random(topic: str) -> bool:
    length = len(_PREFIX) + 2 * _RANDOM_BYTES
    return topic.startswith(_PREFIX) and topic[length:] == _checksum(topic[:length])


def _checksum(name: str) -> str:
    return hashlib.sha256(name.encode()).hexdigest()[:6]
