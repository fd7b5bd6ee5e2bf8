"""Names, places, people and conditions, told by example from the things that get a task done.

Queries have no capitals, so the parser misses most names and places.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from upt_core.howto.lexicon import FUNCTION_WORDS
from upt_core.howto.model import Embed, Query, Vectors
from upt_core.howto.parsing import is_in_dictionary
from upt_core.howto.screening import names_a_person
from upt_core.howto.shelf import unit


def _examples(text: str) -> tuple[str, ...]:
    return tuple(example.strip() for example in text.split(","))


_MEANS = _examples(
    """lemon, soap, honey, hammer, duct tape, coconut oil, yoga, green tea, paypal, photoshop,
    excel, google maps, credit card, coupon, spreadsheet, vitamins, aspirin, lawyer, plumber, sage,
    home depot, python, air fryer, meditation, backup code, clorox, calorie counting, voucher"""
)
_TREATMENTS = _examples("therapy, medication, surgery, injections, massage, antibiotics, diet")
_NAMES = _examples(
    """james brown, mary johnson, wei chen, carlos lopez, fatima khan, anna schmidt, raj gupta,
    emily clark, tom baker, yuki tanaka, michael, jessica, peter, linda, ahmed, dr jones"""
)
_PLACES = _examples(
    """chicago, reno, houston, california, ohio, texas, london, toronto, sydney, mumbai, italy,
    canada, india, mexico, china, germany, uk, usa, europe, city, state"""
)
_PEOPLE = _examples(
    """kids, toddlers, teenagers, women, men, seniors, students, family, boyfriend, husband, wife,
    parents, mother, friends, baby, neighbor, coworker"""
)
_ILLNESSES = _examples(
    """diabetes, cancer, arthritis, depression, anxiety, asthma, adhd, pcos, hypothyroidism,
    menopause, pregnancy, disability, injury, back pain, disease"""
)
_TROUBLES = _examples(
    "felony, criminal record, bankruptcy, debt, divorce, unemployment, busy schedule"
)

_SAME_THING = 0.66
_OF_A_KIND = 0.1
"""How much nearer to a kind's examples than to those of means a phrase of that kind is."""
_FULL_NAME = 0.15


def are_no_means(phrases: Sequence[str], embed: Embed) -> NDArray[np.bool_]:
    vectors = embed(phrases)
    means, treatment = _leaning(vectors, _MEANS, embed), _leaning(vectors, _TREATMENTS, embed)
    kinds = [_leaning(vectors, kind, embed) for kind in (_NAMES, _PLACES, _PEOPLE, _ILLNESSES)]
    nearest = (vectors @ embed(_PLACES + _PEOPLE + _ILLNESSES + _TROUBLES).T).max(axis=1)
    of_a_kind = np.max(kinds, axis=0) - np.maximum(means, treatment) >= _OF_A_KIND
    found: NDArray[np.bool_] = of_a_kind | (nearest >= _SAME_THING)
    return found


def is_personal(query: Query, embed: Embed) -> bool:
    """Whether the query has someone's full name in it."""
    if names_a_person(query):
        return True
    pairs = [
        f"{first.text} {second.text}"
        for first, second in pairwise(query.words)
        if first.tag == "NNP" and second.tag.startswith("NN")
    ]
    # The parser often takes a name in lower case for a common noun, but the dictionary lacks it.
    strange = [
        f"{first.text} {second.text}"
        for first, second in pairwise(query.words)
        if all(word.text.isalpha() and word.text not in FUNCTION_WORDS for word in (first, second))
        and not (is_in_dictionary(first.lemma) and is_in_dictionary(second.lemma))
    ]
    return _any_name(pairs, _FULL_NAME, embed) or has_full_name(strange, embed)


def has_full_name(phrases: Sequence[str], embed: Embed) -> bool:
    """Whether one of several words is a name, by the mark at which `are_no_means` drops names."""
    return _any_name([phrase for phrase in phrases if " " in phrase], _OF_A_KIND, embed)


def _any_name(phrases: Sequence[str], least: float, embed: Embed) -> bool:
    if not phrases:
        return False
    vectors = embed(phrases)
    lead = _leaning(vectors, _NAMES, embed) - _leaning(vectors, _MEANS, embed)
    return bool((lead >= least).any())


def _leaning(vectors: Vectors, examples: Sequence[str], embed: Embed) -> Vectors:
    return vectors @ unit(embed(examples).sum(axis=0))
