"""Dependency parses from spaCy, mended where search queries mislead a model trained on prose."""

import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from itertools import islice
from typing import Any

from upt_core.errors import UptError
from upt_core.howto.lexicon import AUXILIARIES, CATENATIVES, FUNCTION_WORDS, MANNER
from upt_core.howto.model import Word

MODEL = "en_core_web_sm"
_EXTRA = ("spacy", "snowballstemmer", "bs4", "lxml", "markdown_it")
_BATCH = 256
_one_at_a_time = threading.Lock()


class NotInstalledError(UptError):
    """The `howto` extra or its language model is missing."""


def check_installed() -> None:
    download = f"`python -m spacy download {MODEL}`"
    if not all(map(find_spec, _EXTRA)):
        raise NotInstalledError(
            'How-to mining needs the "howto" extra. In UPT\'s folder, run '
            f'`pip install ".[howto]"`, then {download}.'
        )
    if not find_spec(MODEL):
        raise NotInstalledError(f"How-to mining needs spaCy's English model. Run {download}.")


@dataclass(frozen=True)
class _English:
    pipeline: Any
    known: dict[str, frozenset[str]]  # part of speech -> lemmas
    irregular: dict[tuple[str, str], list[str]]  # (part of speech, lemma) -> spellings
    lemma_of_verb: dict[str, list[str]]


@cache
def _english() -> _English:
    check_installed()
    import spacy

    pipeline: Any = spacy.load(MODEL)
    pipeline.tokenizer.infix_finditer = None  # "sugar-free" is one modifier
    tables = pipeline.get_pipe("lemmatizer").lookups
    index, exceptions = tables.get_table("lemma_index"), tables.get_table("lemma_exc")
    irregular = defaultdict(list)
    for part in ("verb", "noun"):
        for spelling, lemmas in exceptions[part].items():
            for lemma in lemmas:
                irregular[part, lemma].append(spelling)
    known = {part: frozenset(index[part]) for part in ("verb", "noun", "adj", "adv")}
    return _English(pipeline, known, dict(irregular), exceptions["verb"])


def parse(texts: Sequence[str], *, entities: bool = True) -> Iterator[tuple[Word, ...]]:
    pipeline, rest = _english().pipeline, iter(texts)
    while batch := list(islice(rest, _BATCH)):
        with _one_at_a_time:
            documents = list(pipeline.pipe(batch, disable=[] if entities else ["ner"]))
        for document in documents:
            words = [
                Word(t.text, t.idx, t.lemma_.lower(), t.tag_, t.dep_, t.head.i, t.ent_type_)
                for t in document
            ]
            yield tuple(
                word._replace(tag="NN") if _is_mistaken_noun(words, at) else word
                for at, word in enumerate(words)
            )


def _is_mistaken_noun(words: Sequence[Word], at: int) -> bool:
    word, known = words[at], _english().known
    text = word.text.lower()
    if text in FUNCTION_WORDS or text in MANNER or not text.isalpha() or word.tag.startswith("NN"):
        return False
    before = words[at - 1] if at else None
    after = words[at + 1].text if at + 1 < len(words) else None
    if word.tag in ("VB", "VBP", "VBZ"):
        # Few verbs take "to" or "for" straight after a subject, so "chinese herbs to" has none.
        opens = before is None or before.tag.startswith(("JJ", "NN"))
        if after in ("to", "for") and opens and word.lemma not in CATENATIVES:
            return word.lemma in known["noun"] and words[0].text not in AUXILIARIES
        # Nor does "with" bring in a verb: "repel moths with rhubarb leaves".
        brought_in = any(earlier.text == "with" for earlier in words[max(at - 2, 0) : at])
        nominal = before is not None and (before.text == "with" or before.tag.startswith("NN"))
        return brought_in and nominal and word.lemma not in CATENATIVES
    # A phrase ends in a noun, unless the dictionary knows its last word for something else.
    ends_phrase = after is None or after in FUNCTION_WORDS
    described = word.lemma in known["adj"] or word.lemma in known["adv"]
    return ends_phrase and word.tag in ("JJ", "RB", "FW", "UH", "XX", "ADD") and not described


def is_verb(lemma: str) -> bool:
    return lemma in _english().known["verb"]


def is_in_dictionary(lemma: str) -> bool:
    return any(lemma in part for part in _english().known.values())


def verb_of_gerund(word: str) -> str | None:
    """The verb of a word such as "running", and None for one such as "spring"."""
    if not word.endswith("ing") or is_verb(word) or len(word) < 5:
        return None
    guesses = [*_english().lemma_of_verb.get(word, []), word[:-3] + "e", word[:-3]]
    return next(filter(is_verb, guesses), None)


def spellings(lemma: str, part: str) -> tuple[str, ...]:
    """The inflections of a "verb" or a "noun", so that it can be found in unparsed text."""
    root = lemma[:-1] + "i" if lemma.endswith("y") and lemma[-2:-1] not in "aeiou" else lemma
    hisses = root.endswith(("s", "x", "z", "ch", "sh", "o", "i"))
    found = {lemma, lemma + "s", root + ("es" if hisses else "s")}
    irregular = _english().irregular.get((part, lemma), [])
    if part == "verb" and not any(form.endswith("ing") for form in irregular):
        found.add((lemma if lemma.endswith("ee") else lemma.removesuffix("e")) + "ing")
        found.add(root.removesuffix("e") + "ed")
    return tuple(sorted(found.union(irregular)))
