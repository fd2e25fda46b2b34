"""The shell that reports share. A page's template extends `base.html` and may import `chart.html`."""

from base64 import b64encode
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

_TEMPLATES = Path(__file__).with_name("templates")


def render_page(template: Path, **values: Any) -> str:
    """Every value is escaped, so that a topic's or a file's name stays text."""
    environment = Environment(
        loader=FileSystemLoader([template.parent, _TEMPLATES]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template(template.name).render(values)


def jpeg_url(content: bytes) -> str:
    return "data:image/jpeg;base64," + b64encode(content).decode()
