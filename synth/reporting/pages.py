"""Fills the templates in `assets/templates`. In HTML, every value is escaped."""

import base64
import io
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape


@cache
def _environment() -> Environment:
    loader = PackageLoader("synth.assets")
    return Environment(
        loader=loader,
        autoescape=select_autoescape(),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )


def render_template(name: str, /, **values: Any) -> str:
    """The template with this file name, filled in. A value that it lacks is an error."""
    return _environment().get_template(name).render(values)


def data_url(data: bytes, kind: str = "jpeg") -> str:
    """A file as a URL that holds it. `kind` is an image's format, or any media type."""
    return f"data:{kind if '/' in kind else f'image/{kind}'};base64,{base64.b64encode(data).decode()}"


@dataclass(frozen=True)
class Section:
    """Part of a page: a heading, and any of a paragraph, a table, a plot's data URL and a grid of pictures."""

    heading: str
    text: str = ""
    rows: Sequence[dict[str, Any]] = ()
    plot: str = ""
    tiles: Sequence[tuple[str, str]] = ()
    """Each picture's data URL, and its caption."""


def html_page(title: str, sections: Sequence[Section]) -> bytes:
    """An HTML page with its styles and pictures inside it."""
    return render_template("page.html", title=title, sections=sections).encode()


def png(figure: Any) -> bytes:
    """A Matplotlib figure as a PNG file, the same bytes each time."""
    image = io.BytesIO()
    figure.savefig(image, format="png", metadata={"Software": None})
    return image.getvalue()
