"""What holds for a site, a page or a tag whichever source tagged it. No model is needed."""

import hashlib
import re
import tomllib
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from upt_core.files.columns import Mask, as_mask, change_where, matches, substitute
from upt_core.sites import sites_of
from upt_core.tagging.catalog.listing import Listing
from upt_core.tagging.catalog.vocabulary import Vocabulary
from upt_core.tagging.source import BROAD

_LEXICON = Path(__file__).with_name("sensitive.toml")
_BROAD_WORDS = Path(__file__).with_name("categories.toml")
_GAP = r"[^a-z0-9]"


class CatalogJudge:
    def __init__(self, vocabulary: Vocabulary, listing: Listing) -> None:
        text = _LEXICON.read_text("utf-8")
        self.version = f"{listing.version}-{hashlib.sha256(text.encode()).hexdigest()[:8]}"
        self._entries, self._listing = vocabulary.entries, listing
        lexicon = tomllib.loads(text)
        harmless = lexicon.pop("harmless")
        self._words = _whole(word for theme in lexicon.values() for word in theme["words"].split())
        self._harmless = _whole(harmless["words"].split())
        self._parts = "|".join(
            part for theme in lexicon.values() for part in theme["parts"].split()
        )
        self._harmless_parts = "|".join(harmless["parts"].split())
        tags = {tag: entry.sensitive for entry in self._entries for tag in entry.all_tags}
        self._tags, self._tag_is_sensitive = pa.array(tags), pa.array(tags.values())

    def roles(self, hosts: pa.Array) -> pa.Array:
        roles = self._listing.answers["role"].combine_chunks()
        listed, by_ending = self._listing.find(hosts)
        # That a host ends in .edu is too little to overrule what the user's own tags say of it.
        guess = roles.take(by_ending)
        guess = pc.if_else(pc.equal(guess, BROAD), None, guess)
        return pc.if_else(pc.is_valid(listed), roles.take(listed), guess)

    def sensitive_sites(self, hosts: pa.Array) -> pa.Array:
        listed = as_mask(self._listing.tag_sites(hosts)["sensitive"].combine_chunks())
        named = self.sensitive_texts(hosts) | _says(hosts, self._parts, self._harmless_parts)
        return pa.array(listed | (named & ~as_mask(pc.is_in(hosts, self._listing.names))))

    def sensitive_tags(self, tags: pa.Array) -> pa.Array:
        known = self._tag_is_sensitive.take(pc.index_in(tags, self._tags))
        return pc.coalesce(known, pa.array(self.sensitive_texts(tags)))

    def sensitive_texts(self, texts: pa.Array) -> Mask:
        """Which titles, paths or queries hold a word that gives a sensitive matter away."""
        return _says(_plain(texts), self._words, self._harmless)

    def is_sensitive(
        self,
        hosts: Sequence[str | None] | pa.Array,
        titles: Sequence[str | None] | pa.Array,
        tags: Sequence[Sequence[str] | None] | pa.Array,
    ) -> Mask:
        """Judges subjects by all that is known of them. A URL may stand in for a host."""
        urls, lists = pa.array(hosts, pa.string()), pa.array(tags, pa.list_(pa.string()))
        paths = pc.replace_substring_regex(urls, r"^([^/]*//)?[^/]*", "")
        flags = as_mask(self.sensitive_sites(sites_of(urls).fill_null("")))
        flags = flags | self.sensitive_texts(paths)
        flags |= self.sensitive_texts(pa.array(titles, pa.string()))
        touchy = as_mask(self.sensitive_tags(pc.utf8_lower(lists.flatten())))
        flags[pc.list_parent_indices(lists).to_numpy()[touchy]] = True
        return flags

    def category_of(self, tags: Iterable[str]) -> str | None:
        """The broad category that most of these tags point to. Earlier ones count more."""
        votes: defaultdict[str, float] = defaultdict(float)
        for place, tag in enumerate(tags):
            stems = _stems(tag)
            whole = " ".join(stems)
            for key in [whole] if whole in self._categories else stems:
                counts = self._categories.get(key, Counter())
                for category, count in counts.items():
                    votes[category] += count / counts.total() / (1 + place)
        return max(sorted(votes), key=votes.__getitem__, default=None)

    @cached_property
    def _categories(self) -> dict[str, Counter[str]]:
        """For each tag of the vocabulary, and each word of one, the categories that use it."""
        of_word: defaultdict[str, Counter[str]] = defaultdict(Counter)
        of_tag = {}
        for entry in self._entries:
            for tag in () if entry.abstain else (entry.category, *entry.all_tags):
                of_tag[" ".join(_stems(tag))] = Counter([entry.category])
                for stem in _stems(tag):
                    of_word[stem][entry.category] += 1
        for category, words in tomllib.loads(_BROAD_WORDS.read_text("utf-8")).items():
            of_word |= {stem: Counter([category]) for stem in _stems(words)}
        return of_word | of_tag


def _whole(words: Iterable[str]) -> str:
    """Matches any of the words, or its plural. `-` is any gap or none; `*` is any letters."""
    choices = "|".join(word.replace("-", f"{_GAP}{{0,3}}").replace("*", "[a-z]*") for word in words)
    return rf"(?:^|{_GAP})(?:{choices})(?:e?s)?(?:$|[^a-z])"


def _plain(texts: pa.Array) -> pa.Array:
    """In lower case, without accents, and with a gap for each escape of a URL such as %20."""

    def unaccented(few: pa.Array) -> pa.Array:
        return pc.replace_substring_regex(pc.utf8_normalize(few, "NFKD"), r"\pM", "")

    texts = change_where(texts, ~as_mask(pc.string_is_ascii(texts)), unaccented)
    return substitute(pc.ascii_lower(texts), "%2[0-9a-f]", " ")


def _says(texts: pa.Array, pattern: str, harmless: str) -> Mask:
    if texts.nbytes < 1_000:  # Arrow would compile these long patterns again at every call
        says, excuse = (re.compile(each, re.ASCII) for each in (pattern, harmless))  # as Arrow's
        few = (text and says.search(text) and text for text in texts.to_pylist())
        return np.array([bool(text and says.search(excuse.sub(" ", text))) for text in few], bool)
    found = matches(texts, pattern).copy()
    rows = np.flatnonzero(found)
    rows = rows[matches(texts.take(rows), harmless)]
    found[rows] = matches(substitute(texts.take(rows), harmless, " "), pattern)
    return found


def _stems(tag: str) -> list[str]:
    words = re.findall(r"\w\w+", tag.lower())
    return [word.removesuffix("s") for word in words if word not in ("and", "for", "of", "to")]
