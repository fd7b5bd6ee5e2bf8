"""Listing and reading a folder through any fsspec file system."""

import logging
import posixpath
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from upt_core.errors import InputError
from upt_core.files import File, open_files
from upt_core.inbox.names import is_data
from upt_core.outputs import replacing

logger = logging.getLogger(__name__)

# Local disks and SFTP, S3, Google Cloud Storage, Azure.
_TIME_KEYS = ("mtime", "LastModified", "updated", "last_modified")


@dataclass(frozen=True)
class Entry:
    """A file as it was listed. Its time tells only whether it changed, never what day it holds."""

    name: str
    """Its path from the root."""
    size: int
    modified: float


@dataclass(frozen=True)
class Folder:
    files: Any
    """An fsspec file system."""
    root: str
    """The folder's path in it."""

    def path(self, name: str) -> str:
        return posixpath.join(self.root, name).rstrip("/")

    def name_of(self, other: "Folder") -> str | None:
        """Another folder's path from this one, if it lies within."""
        inside = self.files == other.files and f"{other.root}/".startswith(f"{self.root}/")
        return other.root.removeprefix(self.root).lstrip("/") if inside else None

    def has(self, name: str = "") -> bool:
        return bool(self.files.exists(self.path(name)))

    def entries(self, under: str = "") -> list[Entry]:
        """The data files in a subfolder and below it, or the one file of that name."""
        self.files.invalidate_cache()
        if not self.has(under):
            return []
        # By default, a local folder that may not be read would look empty.
        strict = {"on_error": "raise"} if self.is_local and self.is_folder(under) else {}
        entries = []
        for path, info in self.files.find(self.path(under), detail=True, **strict).items():
            name = posixpath.relpath(path, self.root)
            if not path.endswith("/") and is_data(name):
                # A listing may give no details, or those of a link in place of its file.
                plain = info and not info.get("islink")
                entry = _entry(name, info) if plain else self._current(name)
                entries += [entry] if entry else []
        return sorted(entries, key=lambda entry: entry.name)

    def whole(self, entries: Sequence[Entry], settle_seconds: float) -> list[Entry]:
        """Those that nobody is writing. Waits for the youngest, so a new file loses no night."""
        now = time.time()
        young = {entry for entry in entries if now - entry.modified < settle_seconds}
        if not young:
            return list(entries)
        age = max(now - max(entry.modified for entry in young), 0)  # another clock may be ahead
        logger.info("Waiting %.0f s to see whether new files still grow.", settle_seconds - age)
        time.sleep(settle_seconds - age)
        growing = {entry for entry in young if self.changed(entry)}
        for name in sorted(entry.name for entry in growing):
            logger.warning("%s is still being written. The next run takes it.", name)
        return [entry for entry in entries if entry not in growing]

    def changed(self, entry: Entry) -> bool:
        self.files.invalidate_cache()
        return self._current(entry.name) != entry

    @contextmanager
    def opened(self, entry: Entry) -> Iterator[list[File]]:
        """The file, or the members of an archive, on this machine and named as in the folder."""
        with self._on_disk(entry) as path:
            try:
                with open_files([path]) as files:
                    whole = File(path).name
                    yield [replace(f, name=entry.name + f.name.removeprefix(whole)) for f in files]
            except InputError as error:
                raise InputError(str(error).replace(str(path), entry.name)) from None

    def put(self, source: Path, name: str) -> None:
        """Copy a file here. Readers see the old one until the new one is whole."""
        if not self.is_local:
            self.files.put_file(str(source), self.path(name))
            return
        Path(self.root).mkdir(parents=True, exist_ok=True)
        with replacing(Path(self.path(name))) as file:
            file.write(source.read_bytes())

    @contextmanager
    def _on_disk(self, entry: Entry) -> Iterator[Path]:
        if self.is_local:
            yield Path(self.path(entry.name))
            return
        with tempfile.TemporaryDirectory(prefix="upt-") as folder:
            copy = Path(folder, posixpath.basename(entry.name))
            self.files.get_file(self.path(entry.name), str(copy))
            yield copy

    @property
    def is_local(self) -> bool:
        return bool(getattr(self.files, "local_file", False))

    def is_file(self, name: str) -> bool:
        return bool(self.files.isfile(self.path(name)))

    def is_folder(self, name: str = "") -> bool:
        return bool(self.files.isdir(self.path(name)))

    def _current(self, name: str) -> Entry | None:
        try:
            return _entry(name, self.files.info(self.path(name)))
        except FileNotFoundError:
            return None


def _entry(name: str, info: dict[str, Any]) -> Entry:
    modified = next((info[key] for key in _TIME_KEYS if info.get(key)), 0)
    if isinstance(modified, str):
        modified = datetime.fromisoformat(modified)
    seconds = modified.timestamp() if isinstance(modified, datetime) else modified
    return Entry(name, int(info["size"]), float(seconds))
