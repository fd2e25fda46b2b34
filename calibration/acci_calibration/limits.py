"""How large a user's files may be. Each limit lies above anything real, and docs/bundle.md lists them."""

MOST_TEXT_BYTES = 4 << 20
"""Of a YAML, JSON, XML or INI file."""
MOST_LEVELS = 32
"""Of nesting in one."""
MOST_VALUES = 50_000
"""YAML values with every alias written out, or XML elements."""
LONGEST_SIDE = 8192
"""Of a picture, in pixels."""
MOST_UNPACKED_BYTES = 256 << 20
"""Of one compressed message or chunk in a bag."""


def oversize(width: int, height: int) -> str | None:
    """A clause that says why a picture of this size is refused, if it is."""
    if max(width, height) <= LONGEST_SIDE:
        return None
    return f"{width}x{height} is over the limit of {LONGEST_SIDE} pixels a side"
