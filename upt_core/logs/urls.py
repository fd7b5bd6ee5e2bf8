"""Cleans URLs: one spelling for each page, and nothing secret left in it."""

import re
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.compute as pc

from upt_core import sites
from upt_core.files.characters import tidy, tidy_all
from upt_core.files.columns import (
    as_mask,
    before,
    change_where,
    each,
    is_short_match,
    matches,
    null_where,
    on_distinct,
    substitute,
)
from upt_core.logs import links
from upt_core.logs.masking import MASK, WORTH_A_LOOK, mask_secrets

_LONGEST_PATH = 2_000
_DEFAULT_PORTS = {"http:": 80, "https:": 443, "ftp:": 21}
_ESCAPE = re.compile("%[0-9A-Fa-f]{2}")
_DEEPEST_ESCAPING = 3

_PATH_PARAMETER = r";[^/;=]*=[^/]*"  # ;jsessionid=...
CREDENTIALS = r"(:/+)[^/\s]*@"
_STRAY_QUERY = r"&[^/&=]*=.*"
SECRET_NAME = (
    r"(?:[\w-]*(?:token|secret|api[_-]?key|session[_-]?id|password|passwd)|[a-z]*sid|sessions?|auth"
    r"|key|reset|password[_-]?resets?|magic[_-]?link|invite|verify|confirm|activate|unsubscribe)"
)
AFTER_A_SECRET_NAME = rf"(?i)((?:/{SECRET_NAME})+/)[^/\s]+"
# A password with an unescaped "/" or "?" that would pass for a port and a path.
_BROKEN_CREDENTIALS = r"^\w+://[^/.:@]+:\d*[/?#][^/@]+@[\w-]+\."
# A URL of this form, with nothing in it that any rule below would look at, is clean as it stands.
_PLAIN = rf"^https?://{sites.HOST_NAME}/[\w/.,~+-]*$"
_IN_THE_PATH = rf"^[^/]*//[^/]*/.*(?:{WORTH_A_LOOK})"
_SUSPECT = "|".join(
    f"(?:{sign})" for sign in (links.WRAPPED, links.SEARCH_PAGE, AFTER_A_SECRET_NAME, _IN_THE_PATH)
)


def clean_urls(texts: pa.Array) -> pa.RecordBatch:
    """For each text: `url`, `site`, `search` (not yet masked), and whether it `is_search`.

    The URL is null where the text is not a well-formed web address.
    """
    plain = is_short_match(texts, _PLAIN, sites.LONGEST_HOST)
    plain &= ~matches(null_where(texts, ~plain), _SUSPECT)
    url = null_where(texts, ~plain)
    columns = {
        "url": url,
        "site": sites.without_www(pc.list_element(pc.split_pattern(url, "/", max_splits=3), 2)),
        "search": pa.nulls(len(texts), pa.string()),
        "is_search": pa.repeat(False, len(texts)),
    }
    if not plain.all():
        mended = _mended_urls(texts.filter(~plain))
        columns = {c: pc.replace_with_mask(kept, ~plain, mended[c]) for c, kept in columns.items()}
    return pa.record_batch(columns)


def _mended_urls(texts: pa.Array) -> pa.RecordBatch:
    texts = change_where(texts, ~matches(texts, r"^https?://[a-z0-9][!-\[\]-~]*$"), _with_scheme)
    texts = change_where(texts, matches(texts, links.WRAPPED), _unwrapped)
    texts = null_where(texts, matches(texts, _BROKEN_CREDENTIALS))
    is_search = matches(texts, links.SEARCH_PAGE)
    search = change_where(null_where(texts, ~is_search), is_search, each(links.search_words))

    bare = before(before(texts, "?"), "#")
    bare = change_where(bare, ~matches(bare, "^[^/]*//[^/]*/"), lambda urls: _joined(urls, "/"))
    parts = pc.split_pattern(bare, "/", max_splits=3)
    scheme, authority, path = (pc.list_element(parts, at) for at in (0, 2, 3))
    origins = on_distinct(_joined(pc.ascii_lower(scheme), "//", authority), _clean_origins)
    url = _joined(origins["origin"], on_distinct(_joined("/", path), _clean_paths))
    return pa.record_batch(
        {"url": url, "site": origins["site"], "search": search, "is_search": is_search}
    )


def unescaped(text: str) -> str:
    """Without percent-escapes, which would hide an address or a token from the masks."""
    for _ in range(_DEEPEST_ESCAPING):
        text = tidy(unquote(text))
        if not _ESCAPE.search(text):
            return text
    return _ESCAPE.sub(MASK, text)


def _joined(*parts: pa.Array | str) -> pa.Array:
    return pc.binary_join_element_wise(*parts, "")


def _unwrapped(texts: pa.Array) -> pa.Array:
    return _with_scheme(each(links.unwrap)(texts))


def _with_scheme(texts: pa.Array) -> pa.Array:
    """As a browser's address bar would read them; null for what is not on the web."""
    texts = substitute(tidy_all(texts), r"""^[<"'](.*)[>"']$""", r"\1")
    has_scheme = matches(texts, sites.WEB_SCHEME)
    # With no scheme, it takes a dot or a port to tell a host from a word; and ann@x.org is neither.
    is_host = matches(
        texts,
        r"^(?:[^\s/@:]+:[^\s/]*@)?(?:[^\s/\\?#@.]+[.。][^\s/\\?#@]+|[\w-]+:\d+|localhost)(?:[/?#]|$)",
    )
    texts = null_where(texts, ~has_scheme & (~is_host | matches(texts, sites.OTHER_SCHEME)))
    texts = change_where(texts, ~has_scheme, lambda hosts: _joined("https://", hosts))
    texts = substitute(substitute(texts, r"\\", "/"), "^//", "https://")
    return change_where(
        texts,
        ~matches(texts, "^[A-Za-z]+://[^/]"),
        lambda urls: pc.replace_substring_regex(urls, "^([A-Za-z]+):/*", r"\1://"),
    )


def _clean_origins(origins: pa.Array) -> pa.RecordBatch:
    def authority(origins: pa.Array) -> pa.Array:
        return pc.list_element(pc.split_pattern(origins, "//", max_splits=1), 1)

    origins = pc.ascii_lower(origins)
    origins = change_where(origins, ~sites.is_plain_host(authority(origins)), each(_mended_origin))
    site = sites.without_www(substitute(authority(origins), r":\d+$", ""))
    return pa.record_batch({"origin": origins, "site": site})


def _mended_origin(origin: str) -> str | None:
    scheme, _, authority = origin.partition("//")
    host, port = sites.host_and_port(re.sub(r";[^@]*$", "", authority))
    if host is None:
        return None
    return f"{scheme}//{host}" + ("" if port in (None, _DEFAULT_PORTS[scheme]) else f":{port}")


def _clean_paths(paths: pa.Array) -> pa.Array:
    odd = matches(paths, r"[%;&@ ]")
    paths = change_where(paths, odd, _without_parameters)
    paths = mask_secrets(substitute(paths, AFTER_A_SECRET_NAME, rf"\1{MASK}"))
    too_long = as_mask(pc.greater(pc.binary_length(paths), _LONGEST_PATH))
    paths = change_where(paths, too_long, lambda p: pc.utf8_slice_codeunits(p, 0, _LONGEST_PATH))
    return change_where(paths, odd | too_long, _escaped)


def _without_parameters(paths: pa.Array) -> pa.Array:
    paths = change_where(paths, matches(paths, "%"), each(unescaped))
    paths = substitute(before(paths, "?"), r"\\", "/")
    paths = substitute(paths, _PATH_PARAMETER, "")
    return substitute(substitute(paths, _STRAY_QUERY, ""), CREDENTIALS, r"\1")


def _escaped(paths: pa.Array) -> pa.Array:
    return substitute(substitute(pc.utf8_rtrim_whitespace(paths), " ", "%20"), "#", "%23")
