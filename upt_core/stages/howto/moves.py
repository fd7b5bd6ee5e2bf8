"""Knows a query file again under a new path, so that its counts replace its old ones."""

import hashlib
import os
from collections.abc import Callable
from pathlib import PurePath

from upt_core.files import File, limits
from upt_core.files.opening import STANDARD_INPUT
from upt_core.store import Connection
from upt_core.store.howto import sources

IsFile = Callable[[str], bool]
"""Whether there is still a file at a path in the inbox."""


def follow_move(connection: Connection, file: File, name: str, in_inbox: IsFile | None) -> None:
    """If the file begins with all that a vanished one held, that one's source takes its name.

    While both exist they are two files, which may yet grow apart.
    """
    if _is_piped(name):
        return
    sha, moved, read = hashlib.sha256(), None, 0
    with file.open() as stream:
        for content in sorted(sources.contents(connection, "queries")):
            while block := stream.read(min(content.size - read, limits.MIB)):
                sha.update(block)
                read += len(block)
            if read and sha.hexdigest() == content.digest and _is_gone(content.name, in_inbox):
                moved = content
    if moved:
        sources.move(connection, moved, name)


def note_size(connection: Connection, file: File, digest: str) -> None:
    with file.open() as stream:
        size = sum(map(len, iter(lambda: stream.read(limits.MIB), b"")))
    sources.note_size(connection, "queries", digest, size)


def _is_piped(name: str) -> bool:
    return name.startswith(f"{STANDARD_INPUT}/")


def _is_gone(name: str, in_inbox: IsFile | None) -> bool:
    """A member of an archive is there for as long as the archive is."""
    path = PurePath(name)
    is_file = os.path.isfile if path.is_absolute() else in_inbox
    if is_file is None or _is_piped(name):
        return False
    return not any(is_file(str(each)) for each in (path, *path.parents))
