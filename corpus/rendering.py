"""Fills the templates of configurations, dataset cards and reports."""

from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined, select_autoescape


def render(name: str, /, **facts: Any) -> str:
    """`name` is a file in `templates/` without `.jinja`. Values are escaped in HTML and SVG."""
    return _templates().get_template(f"{name}.jinja").render(facts)


@cache
def _templates() -> Environment:
    return Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=select_autoescape(["html.jinja", "svg.jinja"]),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
