"""Which encoding a user's text is in."""

_ENCODINGS = ("utf-8", "windows-1252", "utf-16le", "utf-16be")


def find_encoding(content: bytes) -> str | None:
    """That of a byte-order mark, else UTF-8, else Windows-1252. None if it is not such text."""
    if content.isascii():
        return "utf-8"
    from bs4 import UnicodeDammit  # most files are ASCII, and need not wait for it

    found = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).original_encoding
    return found if found in _ENCODINGS else None
