"""A guide from an article in Markdown or HTML."""

import json
import re
from contextlib import suppress
from typing import Any

from upt_core.howto.model import Guide
from upt_core.howto.readers.records import guides_in, unnumbered

_FRONT_MATTER = re.compile(r"\A\s*(---|\+\+\+)[ \t]*\n(.*?)\n\1[ \t]*\n", re.DOTALL)
# YAML writers fold a long value onto indented lines, perhaps after ">-".
_FIELD = re.compile(
    r"^(title|category)[ \t]*[:=][ \t]*(?:[>|][+-]?$)?(.*(?:\n[ \t]+\S.*)*)",
    re.MULTILINE | re.IGNORECASE,
)
_HEADINGS = ["h2", "h3", "h4"]
# Some servers wrap the whole page in a form.
_AROUND = (
    "script, style, nav, aside, footer, form:not(:has(h1)), template, [role=navigation], .toc, "
    ".breadcrumb, .breadcrumbs"
)
_ASIDE = re.compile(
    r"(related|see also|further reading)\b"
    r"|(references|sources|(table of )?contents|comments)( (and|&) .*|[\W\d]*)$",
    re.IGNORECASE,
)
_SIGNPOST = re.compile(
    r"(steps|instructions|introduction|overview|summary|conclusion|tips|notes|warnings|faq)\W*$",
    re.IGNORECASE,
)


def from_markdown(text: str, name: str) -> list[Guide]:
    from markdown_it import MarkdownIt

    text = text.replace("\xa0", " ")  # after "#" or "1.", Markdown takes only a plain space
    fields = {}
    if front := _FRONT_MATTER.match(text):
        fields = {key.lower(): value.strip("\"' \n-") for key, value in _FIELD.findall(front[2])}
        text = text[front.end() :]
    page = _page(MarkdownIt().enable("table").render(text))
    return _guide(page, fields.get("title"), name, fields.get("category"))


def from_html(text: str, name: str) -> list[Guide]:
    page = _page(text)
    marked: list[Guide] = []
    for script in page.select('script[type="application/ld+json"]'):
        with suppress(ValueError, RecursionError):  # the page's own text is still there to read
            marked += guides_in(json.loads(script.get_text(), strict=False), plain=False)
    if marked := [guide for guide in marked if guide.steps]:
        return marked
    section = page.select_one('meta[property="article:section"], meta[name="category"]')
    return _guide(page, None, name, section.get("content") if section else None)


def _page(markup: str) -> Any:
    from bs4 import BeautifulSoup

    page = BeautifulSoup(markup, "lxml")
    for element in page.find_all(["br", "div", "li", "p", "td"]):
        element.insert_before(" ")  # minified pages have no space between blocks
    return page


def _guide(page: Any, title: str | None, name: str, category: str | None) -> list[Guide]:
    for element in page.select(_AROUND):
        element.extract()
    names = re.split(r" [|–—-] ", _text(page.title)) if page.title else []
    heading = _title_heading(page, names)
    body = (heading and heading.find_parent("article")) or page.find("article")
    body = body or page.find("main") or page.body or page
    title = title or (heading and _text(heading))
    for element in page.find_all(["h1", "h2"]):
        if element.name == "h1" or _text(element) == title:
            element.extract()
    title = title or next(iter(names), None) or re.sub(r"[-_]+", " ", name)
    steps = _steps(body)
    return [Guide(title, steps, category)] if steps else []


def _title_heading(page: Any, names: list[str]) -> Any:
    """The article's own heading. Many sites give their name an h1 too, on every page.

    `names` are the parts of the page's <title>, where the site's name comes last.
    """

    def doubts(heading: Any) -> tuple[bool, bool]:
        in_banner = heading.find_parent("header") and not heading.find_parent(["article", "main"])
        return bool(in_banner), len(names) > 1 and _text(heading) == names[-1]

    def is_title(heading: Any) -> bool:
        text = _text(heading)
        return text in names if names else text.lower().startswith("how to ")

    headings = [*filter(_text, page.find_all("h1")), *filter(is_title, page.find_all("h2"))]
    best = min(headings, key=doubts, default=None)
    return None if best is None or all(doubts(best)) else best


def _steps(body: Any) -> tuple[str, ...]:
    """Numbered items, or else headings, or else bullets, or else paragraphs.

    The rest of the text joins the step before it, so that a remark there counts as covered.
    """
    blocks, aside = [], False
    for block in body.find_all([*_HEADINGS, "li", "p", "td", "pre"]):
        if block.name in _HEADINGS and not block.find_parent("li"):
            aside = bool(_ASIDE.match(_text(block)))
        if not aside and not block.find_parent(["li", "td"]):
            blocks.append((_role(block), unnumbered(_text(block))))
    roles = {role for role, text in blocks if text}
    leading = next((r for r in ("numbered", "heading", "bullet", "text") if r in roles), None)
    steps: list[list[str]] = []
    opening: list[str] = []
    for role, text in blocks:
        if role == leading and text:
            steps.append([text])
        elif text:
            (steps[-1] if steps else opening).append(text)
    if steps:
        steps[-1] += opening
    return tuple(
        " ".join(part if part[-1] in ".!?" else part.rstrip(":") + "." for part in step)
        for step in steps
    )


def _role(block: Any) -> str:
    if block.name == "li":
        return "numbered" if block.parent.name == "ol" else "bullet"
    if block.name in _HEADINGS:
        text = _text(block)
        if unnumbered(text) != text:
            return "numbered"
        return "signpost" if _SIGNPOST.match(text) else "heading"
    return "text"


def _text(element: Any) -> str:
    return " ".join(element.get_text().replace("¶", "").split())
