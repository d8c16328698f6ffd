"""A 64-bit hash of text, in the three forms that are needed. Its values are stored, so it must never change."""

from hashlib import blake2b


def hash64(text: str) -> int:
    """Signed, so that it fits a SQL BIGINT."""
    return int.from_bytes(_digest(text), signed=True)


def hash63(text: str) -> int:
    """Never negative, so that -1 can stand for "none" in an array."""
    return int.from_bytes(_digest(text)) >> 1


def hash_hex(text: str) -> str:
    """Sixteen hex digits, for ids."""
    return _digest(text).hex()


def _digest(text: str) -> bytes:
    return blake2b(text.encode(errors="replace"), digest_size=8).digest()
