"""Sites: a page's lower-case host without `www.`, in logs and tag files alike."""

import ipaddress
import re
from functools import cache, lru_cache
from typing import TYPE_CHECKING
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.compute as pc

from upt_core.files.columns import (
    Mask,
    as_mask,
    change_where,
    each,
    matches,
    on_distinct,
    substitute,
)

if TYPE_CHECKING:
    from tldextract import TLDExtract

_LABEL = "[a-z0-9_][a-z0-9_-]{0,62}"
# A last label that is a number makes the host an address, or nothing.
HOST_NAME = f"(?:{_LABEL}\\.)*(?:[0-9]+[a-z_-]|[a-z_])[a-z0-9_-]*"
LONGEST_HOST = 253
_WWW = r"^(?:www\.)+([^.]+\.)"  # but www.com is not com
_AUTHORITY = re.compile(r"(?:.*@)?(\[[^\]]*\]|[^:]*)(?::([0-9]{0,5}))?", re.DOTALL)
WEB_SCHEME = r"(?i)^(?:(?:https?|ftp):[/\\]*|//)"
OTHER_SCHEME = (
    r"(?i)^(?:[a-z][a-z0-9+.-]*:[/\\]"
    r"|(?:about|blob|data|javascript|mailto|place|sms|tel|urn|view-source):)"
)
# In the Public Suffix List, yet not names on the public web.
_HIDDEN_SUFFIXES = (".arpa", ".onion")


def site_of(text: str) -> str | None:
    """The site of a URL or a bare host, or None if it has no well-formed host."""
    text = text.strip()
    rest, has_scheme = re.subn(WEB_SCHEME, "", text)
    if not has_scheme and re.match(OTHER_SCHEME, text):
        return None
    host, _ = host_and_port(re.split(r"[/\\?#]", rest, maxsplit=1)[0])
    return host and re.sub(_WWW, r"\1", host)


def sites_of(texts: pa.Array) -> pa.Array:
    """`site_of` for a whole column."""

    def sites(distinct: pa.Array) -> pa.Array:
        starts = substitute(pc.ascii_lower(distinct), r"(?s)^https?://([^/]+)(?:/.*)?$", r"\1")
        plain = is_plain_host(starts)
        odd = change_where(pc.if_else(plain, starts, distinct), ~plain, each(site_of))
        return without_www(odd)

    if isinstance(texts, pa.ChunkedArray):
        texts = texts.combine_chunks()
    return on_distinct(texts.cast(pa.string()), sites)


def is_plain_host(texts: pa.Array) -> Mask:
    """Which texts are host names that need no mending."""
    return matches(texts, f"^{HOST_NAME}$") & as_mask(
        pc.less_equal(pc.binary_length(texts), LONGEST_HOST)
    )


def without_www(hosts: pa.Array) -> pa.Array:
    found = as_mask(pc.starts_with(hosts, "www."))
    found[found.copy()] = matches(hosts.filter(found), _WWW)
    return change_where(hosts, found, lambda www: without_www(pc.utf8_replace_slice(www, 0, 4, "")))


def host_and_port(authority: str) -> tuple[str | None, int | None]:
    """Splits `user:password@Host:port`. The host comes back in lower-case ASCII, if well-formed."""
    parts = _AUTHORITY.fullmatch(authority)
    port = int(parts[2]) if parts and parts[2] else None
    if not parts or (port or 0) > 65535 or len(parts[1]) > 4 * LONGEST_HOST:
        return None, None
    host = unquote(parts[1]).lower()
    try:
        if host.startswith("["):
            return f"[{ipaddress.IPv6Address(host[1:-1].partition('%')[0])}]", port
        host = (host if host.isascii() else _to_ascii(host)).removesuffix(".")
        if len(host) > LONGEST_HOST or not re.fullmatch(HOST_NAME, host):
            host = str(ipaddress.IPv4Address(host))
    except ValueError:
        return None, None
    return host, port


def parents(host: str) -> list[str]:
    """The host, then each parent down to its registrable domain: where to look for its tags."""
    if _is_address(host):
        return [host]
    labels = host.split(".")
    # An unlisted ending counts as a suffix of one label, as the list itself prescribes.
    registrable = _suffix(host).count(".") + 2
    return [".".join(labels[start:]) for start in range(max(len(labels) - registrable, 0) + 1)]


def is_public(host: str) -> bool:
    """Whether it is a name under a public suffix: not an address, `intranet` or `wiki.corp`."""
    return "." in host and not host.endswith(_HIDDEN_SUFFIXES) and bool(_suffix(host))


def _to_ascii(host: str) -> str:
    import idna

    # As browsers do; `idna.encode` would refuse the underscores and emoji that real hosts have.
    labels = idna.uts46_remap(host, std3_rules=False).split(".")
    return ".".join(
        label if label.isascii() else "xn--" + label.encode("punycode").decode() for label in labels
    )


def _is_address(host: str) -> bool:
    return host.startswith("[") or host.rpartition(".")[2].isdigit()


@lru_cache(maxsize=1 << 16)
def _suffix(host: str) -> str:
    return _suffix_list()(host).suffix


@cache
def _suffix_list() -> "TLDExtract":
    from tldextract import TLDExtract

    return TLDExtract(cache_dir=None, suffix_list_urls=(), include_psl_private_domains=True)
