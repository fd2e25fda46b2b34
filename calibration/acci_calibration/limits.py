"""How large a user's files may be. Each limit lies above anything real, and docs/bundle.md lists them."""

MOST_TEXT_BYTES = 4 << 20
"""Of a YAML, JSON, XML or INI file."""
MOST_LEVELS = 32
"""Of nesting in one."""
MOST_YAML_VALUES = 50_000
"""With every alias written out."""
LONGEST_SIDE = 8192
"""Of a picture, in pixels."""
