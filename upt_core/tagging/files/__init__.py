"""The user's own tag files, read as votes. Of a URL only the site is kept."""

import hashlib
import logging
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from io import BufferedReader
from itertools import islice
from pathlib import Path
from typing import Any, cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from upt_core.errors import InputError
from upt_core.files import File, open_files
from upt_core.files.columns import matches
from upt_core.files.tables import Rows, read_frame, read_table, table_format
from upt_core.files.text import read_start
from upt_core.progress import step
from upt_core.tagging.files import curlie, netscape, tables
from upt_core.tagging.votes import by_person, votes_of

logger = logging.getLogger(__name__)

TagFile = Any
"""A path, a `File`, a pandas frame or an Arrow table."""

_BATCH_URLS = 50_000
_UNUSABLE = "the site is not a host or URL, or the tag is empty or too long"


def open_tag_files(given: Sequence[TagFile]) -> Iterator["Reading"]:
    """Folders, globs and zip archives stand for the files in them."""
    for each in given:
        if isinstance(each, str | os.PathLike):
            with open_files([Path(each)]) as files:
                yield from (Reading(file, alone=len(given) == len(files) == 1) for file in files)
        else:
            yield Reading(each, each.name if isinstance(each, File) else None, len(given) == 1)


def stored_name(path: str | Path) -> str:
    """The same from any folder. A link keeps its own name: pointing it elsewhere is an edit."""
    path = Path(path).expanduser()
    return File(path.parent.resolve() / path.name).name


class Reading:
    """One tag file. `format` and `skipped` are known once its votes have been read."""

    def __init__(self, source: TagFile, name: str | None = None, alone: bool = False) -> None:
        self.alone = alone
        """No other file was given with it."""
        self._source = source
        self._given_name = name
        self._shown = source.name if isinstance(source, File) else "the frame of tags"
        self._first_fault = ""
        self.format = "frame"
        self.skipped = 0

    @cached_property
    def name(self) -> str:
        """A file of this name is an edit of this one. What has no path is named by its contents."""
        file = self._source
        if isinstance(file, File) and file.name.startswith(File(file.path).name):
            return stored_name(file.path) + file.name.removeprefix(File(file.path).name)
        return self._given_name or f"unnamed-{self.digest[:12]}"

    @cached_property
    def digest(self) -> str:
        if isinstance(self._source, File):
            with self._source.open() as stream:
                return hashlib.file_digest(cast(BufferedReader, stream), "sha256").hexdigest()
        digest = hashlib.sha256()
        for rows in read_frame(self._source, tables.LAYOUT, self._shown):
            for column in rows.columns.columns:
                texts = pa.ListArray.from_arrays([0, len(column)], column.fill_null(""))
                digest.update(pc.binary_join(texts, "\0")[0].as_buffer())
        return digest.hexdigest()

    def votes(self) -> Iterator[pa.Table]:
        """VOTE_SCHEMA, in batches."""
        notes: list[str] = []
        count = 0
        with step(f"Reading the tags in {self._shown}") as advance:

            def counted(votes: pa.Table) -> pa.Table:
                advance(votes.num_rows)
                return votes

            for votes in by_person(map(counted, self._read(notes))):
                count += votes.num_rows
                yield votes
        if self._first_fault and not count:
            raise InputError(
                f"{self._shown}, {self._first_fault}, and no other row gives a site a tag. "
                f"{tables.LAYOUT.advice}"
            )
        if self._first_fault:
            notes.append(f"Rows left out: {self.skipped:,}. The first is {self._first_fault}.")
        if not count:
            notes.append("It gives no site a tag.")
        for note in notes:
            logger.warning("%s: %s", self._shown, note)

    def _read(self, notes: list[str]) -> Iterator[pa.Table]:
        file = self._source
        if not isinstance(file, File):
            return self._from_table(read_frame(file, tables.LAYOUT, self._shown), notes)
        if curlie.is_tar(file):
            self.format = "curlie"
            return self._from_urls(curlie.listings(file))
        if re.search(r"\brdf-[^/]*-[cs]\.tsv$", file.name):
            raise InputError(f"{file.name}: it is part of the Curlie dump. Pass the whole tar.gz.")
        self.format = table_format(file)
        if self.format == "csv":
            start = read_start(file)
            if not start.strip():
                raise InputError(f"{file.name}: it is empty. {tables.LAYOUT.advice}")
            if netscape.is_netscape(start):
                self.format = "netscape"
                return self._from_urls(netscape.bookmarks(file, notes))
        return self._from_table(
            read_table(file, tables.LAYOUT, format=self.format, notes=notes), notes
        )

    def _from_urls(self, entries: Iterator[tuple[str, Sequence[str]]]) -> Iterator[pa.Table]:
        position = 0
        while batch := list(islice(entries, _BATCH_URLS)):
            urls, lists = zip(*batch, strict=True)
            sites, tags = pa.array(urls, pa.string()), pa.array(lists, pa.list_(pa.string()))
            # Notes and bookmarklets have no site, though "?a1b" or "notes" might pass for one.
            sites = pc.if_else(matches(sites, r"^\s*\w+://"), sites, None)
            if self.format == "curlie":
                # The category of a site's home page outvotes those of any pages deep inside it.
                home = matches(sites, r"//[^/]*/?$").astype(np.int64)
                votes, used = votes_of(sites, tags, position, people=home)
            else:
                votes, used = votes_of(sites, tags, position, person=pa.repeat("", len(batch)))
            self.skipped += int((~used).sum())
            position += len(tags.values)
            yield votes

    def _from_table(self, stretches: Iterable[Rows], notes: list[str]) -> Iterator[pa.Table]:
        position, spaced = 0, None
        for rows in stretches:
            faults = list(rows.bad)
            if len(rows.lines):
                more: dict[str, Any] = {}
                if tables.is_pinboard(rows):
                    self.format, spaced = "pinboard", True
                if "user" in rows.headers or self.format == "pinboard":
                    more["person"] = rows.columns["user"].fill_null("")
                elif "count" in rows.headers:
                    more["people"] = tables.numbers(self._shown, rows, "count").fill_null(1)
                if "rank" in rows.headers and tables.one_tag_a_row(rows):
                    more["rank"] = tables.numbers(self._shown, rows, "rank").fill_null(10**12)
                if spaced is None and (spaced := tables.parted_by_spaces(rows)):
                    notes.append("Each word is taken as a tag. Commas would keep words together.")
                tags = tables.tag_lists(rows, bool(spaced))
                votes, used = votes_of(rows.columns["site"], tags, position, **more)
                position += len(tags.values)
                yield votes
                if tables.one_tag_a_row(rows):
                    faults += [(line, _UNUSABLE) for line in rows.lines[~used][:1]]
                self.skipped += int((~used).sum())
            self.skipped += len(rows.bad)
            if faults and not self._first_fault:
                self._first_fault = "line {}: {}".format(*min(faults))
