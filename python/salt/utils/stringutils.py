from __future__ import annotations


def to_str(s: object, encoding: str | None = None, errors: str = "strict") -> str:
    if isinstance(s, (bytes, bytearray)):
        return s.decode(encoding or "utf-8", errors)
    if isinstance(s, str):
        return s
    raise TypeError(f"expected text or bytes, not {type(s).__name__}")


def to_bytes(s: object, encoding: str | None = None, errors: str = "strict") -> bytes:
    return bytes(s) if isinstance(s, (bytes, bytearray)) else to_str(s).encode(encoding or "utf-8", errors)


def to_num(text: str) -> int | float | str:
    for read in (int, float):
        try:
            number: int | float = read(text)
            return number
        except ValueError:
            pass
    return text


def is_quoted(value: object) -> str:
    return value[0] if isinstance(value, str) and value[:1] in ("'", '"') and value[0] == value[-1] else ""


def dequote(value: str) -> str:
    return value[1:-1] if is_quoted(value) else value


to_unicode = to_str
