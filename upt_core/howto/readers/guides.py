"""Guides from wikiHow's tables, JSON Lines, schema.org HowTo, and Markdown or HTML articles."""

import html
import json
import logging
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import reduce
from itertools import groupby
from pathlib import PurePath
from typing import Any

from upt_core.errors import InputError
from upt_core.files import File, limits
from upt_core.files.characters import tidy
from upt_core.files.records import FILLER
from upt_core.files.tables import Layout, table_format
from upt_core.files.text import read_lines, read_text
from upt_core.howto.model import Guide
from upt_core.howto.readers import articles, records
from upt_core.howto.readers.rows import read_rows
from upt_core.howto.text import MAX_TASK_LENGTH, task_text

logger = logging.getLogger(__name__)

MAX_STEPS = 1000
MAX_ARTICLE_BYTES = 16 * limits.MIB
MAX_JSON_BYTES = 256 * limits.MIB

_MARKDOWN = (".md", ".markdown", ".mdx")
_ARTICLES = (*_MARKDOWN, ".html", ".htm", ".xhtml")
_DATA = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".jsonld", ".xlsx", ".parquet")
_LAYOUT = Layout(
    {
        "title": ("title", "task", "guide"),
        "steps": ("headline", "steps", "step"),
        "category": ("category",),
    },
    required=["title", "steps"],
    advice='Head them "title" and "headline" or "step".',
)
# wikiHow's tables number a guide's methods: "How to Tune a Dulcimer1". "PS4" is no such number.
_METHOD = re.compile(r"(How to .*(?:[^\W\dA-Z_]|[)\"'.!?]))([1-9]\d?)")


def _suffix(file: File) -> str:
    return PurePath(re.sub(r"\.(gz|bz2|xz|zst)$", "", file.name.lower())).suffix


def is_article(file: File) -> bool:
    return _suffix(file) in _ARTICLES


def may_hold_guides(file: File) -> bool:
    """A folder of articles has pictures and style sheets too."""
    return _suffix(file) in _ARTICLES + _DATA


def read_guides(file: File, encoding: str | None = None) -> Iterator[Guide]:
    if is_article(file):
        text = _whole(file, encoding, MAX_ARTICLE_BYTES)
        read = articles.from_markdown if _suffix(file) in _MARKDOWN else articles.from_html
        found: Iterable[Guide] = read(text, PurePath(file.name).stem)
    elif (kind := table_format(file, encoding)) == "jsonl":
        found = _methods_joined(_steps_joined(_json_lines(file, encoding)))
    elif kind == "json":
        text = _whole(file, encoding, MAX_JSON_BYTES)
        found = _methods_joined(_steps_joined(_from_json(file, text, 1)))
    else:
        found = combined(_methods_joined(combined(_table(file, encoding))))
    for guide in found:
        yield _checked(file, guide)


def combined(guides: Iterable[Guide]) -> Iterator[Guide]:
    """One guide for each title, with the steps of them all: a table may have a row a step."""
    found: dict[str, Guide] = {}
    for guide in guides:
        key = task_text(guide.title)
        found[key] = _joined(found[key], guide) if key in found else guide
    return iter(found.values())


def _joined(first: Guide, second: Guide) -> Guide:
    return Guide(first.title, first.steps + second.steps, first.category or second.category)


def _steps_joined(guides: Iterable[Guide]) -> Iterator[Guide]:
    """A table that was saved as JSON has a record a step. Any other repeat is a newer version."""
    for _, records_of_title in groupby(guides, lambda guide: task_text(guide.title)):
        same = list(records_of_title)
        yield reduce(_joined, same) if all(len(each.steps) == 1 for each in same) else same[-1]


def _methods_joined(guides: Iterable[Guide]) -> Iterator[Guide]:
    """Methods count up from 1, which tells them from the 3 of "How to Install Python3"."""
    numbered: dict[str, Guide] = {}
    for guide in guides:
        method = _METHOD.fullmatch(guide.title)
        if method and method[1] in numbered:
            numbered[method[1]] = _joined(numbered[method[1]], guide)
        elif method and method[2] == "1":
            numbered[method[1]] = replace(guide, title=method[1])
        else:
            yield guide
    yield from numbered.values()


def _table(file: File, encoding: str | None) -> Iterator[Guide]:
    for _, row in read_rows(file, _LAYOUT, encoding):
        if row["title"]:  # wikiHow's tables have rows without one
            title = _plain(records.without_markup(row["title"]))
            yield Guide(title, records.steps_in(row["steps"]), row["category"])


def _json_lines(file: File, encoding: str | None) -> Iterator[Guide]:
    for block in read_lines(file, encoding):
        for line, text in enumerate(block.texts.to_pylist(), block.first):
            if not FILLER.fullmatch(f"{text}\n"):
                yield from _from_json(file, text, line)


def _from_json(file: File, text: str, line: int) -> list[Guide]:
    try:
        value = _decoded(text)
        found = [[*records.guides_in(v)] for v in (value if isinstance(value, list) else [value])]
    except json.JSONDecodeError as error:
        line += text.rstrip().count("\n", 0, error.pos)
        raise InputError(
            f"{file.name}, line {line}: this is not valid JSON ({error.msg}). Mend or remove it."
        ) from None
    except RecursionError:
        raise limits.past_limit(file.name, line, "the JSON is nested too deeply") from None
    guides = [guide for some in found for guide in some]
    if not guides and value:
        raise InputError(
            f'{file.name}, line {line}: found no guide. One needs a "title" and its "steps", or '
            "must be a schema.org HowTo."
        )
    if [] in found and value:
        logger.warning(
            "%s: records with no title or no steps were left out: %d. The first is record %d.",
            file.name,
            found.count([]),
            found.index([]) + 1,
        )
    return guides


def _decoded(text: str) -> Any:
    """One JSON value, which may have comments or a code fence around it."""
    start = filler.end() if (filler := FILLER.match(text)) else 0
    value, end = json.JSONDecoder(strict=False).raw_decode(text, start)
    if not FILLER.fullmatch(f"{text[end:]}\n"):
        raise json.JSONDecodeError("Extra data", text, len(text) - len(text[end:].lstrip()))
    return value


def _whole(file: File, encoding: str | None, limit: int) -> str:
    text = bytearray()
    for block in read_text(file, encoding):
        text += block
        if len(text) > limit:
            raise limits.past_limit(file.name, 1, f"it is larger than {limit // limits.MIB} MiB")
    return text.decode()


def _plain(text: str) -> str:
    return tidy(html.unescape(text).encode(errors="replace").decode())


def _checked(file: File, guide: Guide) -> Guide:
    title = _plain(guide.title)
    steps = tuple(dict.fromkeys(filter(None, map(_plain, guide.steps))))
    if len(title) > MAX_TASK_LENGTH or len(steps) > MAX_STEPS:
        raise InputError(
            f'{file.name}: the guide "{title[:40]}" is past the limit of {MAX_TASK_LENGTH} '
            f"characters in a title or {MAX_STEPS:,} steps. Shorten or split it."
        )
    return Guide(title, steps, _plain(guide.category or "") or None)
