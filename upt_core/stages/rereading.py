"""Whether a stored dump would come out otherwise if it were read under today's settings.

The ledger keeps a *reading* for each dump: a keyed hash of the settings for logs, and then one of
each exclusion rule, since a rule may name a person.
"""

import json
import logging
from collections.abc import Callable

from upt_core.settings import Settings
from upt_core.settings.logs import LogSettings
from upt_core.settings.selection import ExclusionSettings
from upt_core.store.ledger import Dump

logger = logging.getLogger(__name__)

Hasher = Callable[[str], str]


def reading_of(settings: Settings, hashed: Hasher) -> str:
    kinds = settings.part(ExclusionSettings)
    rules = {hashed(json.dumps([kind, rule])) for kind in kinds for rule in kinds[kind]}
    without_rules = settings.model_copy(update=dict.fromkeys(kinds, ()))
    return " ".join([_whole(without_rules, hashed), *sorted(rules)])


def tell_if_read_otherwise(name: str, dump: Dump, settings: Settings, hashed: Hasher) -> None:
    if dump.reading == _whole(settings, hashed):  # as version 0.1 wrote it, with the rules inside
        return
    (then, *old_rules), (now, *rules) = dump.reading.split(), reading_of(settings, hashed).split()
    rows_excluded = any(reason.startswith("excluded") for reason in dump.skipped)
    if then != now or (rows_excluded and {*old_rules} - {*rules}):
        logger.warning(
            "%s was ingested before with %s, and stays as it was read then. "
            "To read it again, first run `upt dumps remove %d`.",
            name,
            "other settings" if then != now else "an exclusion that is now lifted",
            dump.id,
        )
    elif {*rules} - {*old_rules}:
        logger.info(
            "%s was stored before an exclusion was added. Runs and exports under that rule leave "
            "out any rows that it matches, but these are not erased.",
            name,
        )


def _whole(settings: Settings, hashed: Hasher) -> str:
    return hashed(json.dumps(settings.part(LogSettings, ExclusionSettings)))
