"""Guides and queries into the store. Each file is loaded whole or not at all."""

import logging
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from upt_core import progress
from upt_core.errors import InputError
from upt_core.files import File, open_files
from upt_core.files.opening import STANDARD_INPUT
from upt_core.howto.model import Guide
from upt_core.howto.parsing import check_installed
from upt_core.howto.readers.guides import combined, is_article, may_hold_guides, read_guides
from upt_core.howto.readers.queries import may_hold_queries, read_queries
from upt_core.howto.screening import admitted
from upt_core.howto.text import task_text
from upt_core.logs import digest
from upt_core.settings import Settings
from upt_core.stages.howto import moves
from upt_core.stages.howto.knowledge import shelve_pending
from upt_core.store import Store
from upt_core.store.howto import changing, guides, queries, sources

if TYPE_CHECKING:
    from upt_core.inbox.folder import Folder
    from upt_core.stages.inbox import Receipt

logger = logging.getLogger(__name__)

_GUIDES_PER_BATCH = 1000
_TOTALS = ("new_guides", "edited_guides", "new_queries", "queries_left_out", "unchanged_files")

Paths = Sequence[str | Path]


def load(
    store: Store, settings: Settings, guide_paths: Paths, query_paths: Paths
) -> dict[str, int]:
    """Load what is new in some files and folders, and count it."""
    check_installed()
    with open_files(guide_paths) as guide_files, open_files(query_paths) as query_files:
        guide_files = _meant(guide_files, guide_paths, may_hold_guides)
        query_files = _meant(query_files, query_paths, may_hold_queries)
        if guide_paths and not guide_files:
            raise InputError(
                f"{guide_paths[0]}: found no guides. They must be Markdown, HTML, JSON or a table."
            )
        if query_paths and not query_files:
            raise InputError(
                f"{query_paths[0]}: found no queries. They must be a table, or one to a line."
            )
        totals = _load_files(store, settings, guide_files, query_files)
    shelve_pending(store, settings)
    return totals


def load_inbox(
    store: Store, settings: Settings, inbox: "Folder", kind: Literal["guides", "queries"]
) -> "Receipt":
    """Load the new and changed files in the inbox's `howto/guides` or `howto/queries`."""
    from upt_core.stages.inbox import load_new

    def load_one(file: File) -> None:
        as_guides = [file] if kind == "guides" and may_hold_guides(file) else []
        as_queries = [file] if kind == "queries" and may_hold_queries(file) else []
        totals = _load_files(store, settings, as_guides, as_queries, inbox.is_file)
        logger.info("%s: %s", file.name, totals)

    return load_new(store, settings, inbox, f"howto/{kind}", load_one)


def _load_files(
    store: Store,
    settings: Settings,
    guide_files: Sequence[File],
    query_files: Sequence[File],
    in_inbox: moves.IsFile | None = None,
) -> dict[str, int]:
    """A bad file is reported once the good ones are in."""
    totals, failures = Counter(dict.fromkeys(_TOTALS, 0)), []
    articles: dict[File, list[Guide]] = {}
    for at, file in enumerate([*guide_files, *query_files]):
        try:
            if at >= len(guide_files):
                totals.update(_load_queries(store, settings, file, in_inbox))
            elif is_article(file):
                articles[file] = list(read_guides(file, settings.encoding))
            else:
                totals.update(_load_guides(store, settings, file))
        except InputError as error:
            failures.append(str(error))
    if articles:
        totals.update(_load_articles(store, articles))
    if failures and len(failures) < len(guide_files) + len(query_files):
        failures.append("The other files were loaded.")
    if failures:
        raise InputError("\n".join(failures))
    return dict(totals)


def unload(store: Store, paths: Paths) -> dict[str, int]:
    """Take out what some files, or the files under some folders, brought. They need not exist."""
    with changing(store) as connection:
        loaded, ids = sources.names(connection), []
        for path in paths:
            places = Path(path).expanduser().resolve(), Path(path)
            found = [
                n
                for n, name in loaded.items()
                if {*places} & {Path(name), *Path(name).parents[:-1]}
            ]
            if not found:
                raise InputError(f"{path}: nothing was loaded from there. Check the path.")
            ids += found
        gone = queries.withdraw(connection, ids)
        return {"guides": sources.remove(connection, ids), "queries": gone}


def _meant(files: Sequence[File], paths: Paths, may_hold: Callable[[File], bool]) -> list[File]:
    """The files that were named, and those of a folder or an archive that are of the right kind."""
    named = {STANDARD_INPUT, *(str(Path(path).expanduser()) for path in paths)}
    return [file for file in files if file.name in named or may_hold(file)]


def _name(file: File) -> str:
    """Where a file is. What is piped has no place, so each content is a source of its own."""
    if file.name == STANDARD_INPUT or file.name.startswith(("/dev/fd/", "/dev/stdin")):
        return f"{STANDARD_INPUT}/{digest(file)}"
    if file.name.startswith(File(file.path).name):
        return File(file.path.resolve() / (file.member or "")).name
    return file.name  # as the inbox calls it


def _load_queries(
    store: Store, settings: Settings, file: File, in_inbox: moves.IsFile | None
) -> dict[str, int]:
    content, name, totals = digest(file), _name(file), Counter[str]()
    with changing(store) as connection, progress.step(f"Loading {file.name}") as advance:
        moves.follow_move(connection, file, name, in_inbox)
        if sources.has_loaded(connection, "queries", content):
            moves.note_size(connection, file, content)  # version 0.1 noted none
            return {"unchanged_files": 1}
        source = sources.source_id(connection, "queries", name)
        for batch in read_queries(file, settings.encoding):
            kept, left_out = admitted(batch)
            new = queries.add(connection, source, kept) if kept else 0
            totals.update(new_queries=new, queries_left_out=left_out)
            advance(len(batch))
        if not totals:
            logger.warning("%s holds no queries.", file.name)
        sources.note_loaded(connection, source, content, only=False)
        moves.note_size(connection, file, content)
    return totals


def _load_guides(store: Store, settings: Settings, file: File) -> dict[str, int]:
    content, name, totals = digest(file), _name(file), Counter[str]()
    with changing(store) as connection:
        if sources.has_loaded(connection, "guides", content, name):
            return {"unchanged_files": 1}
        source = sources.source_id(connection, "guides", name)
        found = read_guides(file, settings.encoding)
        while batch := list(islice(found, _GUIDES_PER_BATCH)):
            new, edited = guides.put(connection, {task_text(g.title): (source, g) for g in batch})
            totals.update(new_guides=new, edited_guides=edited)
        if not totals:
            logger.warning("%s holds no guides.", file.name)
        sources.note_loaded(connection, source, content, only=True)
    return totals


def _load_articles(store: Store, articles: dict[File, list[Guide]]) -> dict[str, int]:
    """Articles with one title are one guide. A retitled article leaves no old guide behind."""
    totals, source_of = Counter[str](), {}
    with changing(store) as connection:
        for file, found in articles.items():
            if not found:
                logger.warning("%s has no text under its title, so it is no guide.", file.name)
            source = sources.source_id(connection, "guides", _name(file))
            keys = [task_text(guide.title) for guide in found]
            guides.keep_only(connection, source, keys)
            source_of.update(dict.fromkeys(keys, source))
        for guide in combined(guide for found in articles.values() for guide in found):
            key = task_text(guide.title)
            new, edited = guides.put(connection, {key: (source_of[key], guide)})
            totals.update(new_guides=new, edited_guides=edited)
    return totals
