"""Jinja, set up so that all text is escaped and a misspelt name is an error."""

import zlib
from functools import cache
from importlib.resources import files

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from upt_core.display import plots, wording
from upt_core.evaluation.section import SHARES
from upt_core.settings import MIN_USERS


@cache
def environment(*packages: str) -> Environment:
    """The shared templates, and those in the `templates` folder of other packages."""
    jinja = Environment(
        loader=ChoiceLoader([PackageLoader(name) for name in (*packages, __package__)]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    jinja.filters |= {name: getattr(wording, name) for name in wording.__all__}
    jinja.globals |= {
        "plots": plots,
        "MIN_USERS": MIN_USERS,
        "SHARES": SHARES,
        "style_checksum": zlib.crc32(stylesheet().encode()),
    }
    return jinja


@cache
def stylesheet() -> str:
    return (files(__package__) / "style.css").read_text("utf-8")
