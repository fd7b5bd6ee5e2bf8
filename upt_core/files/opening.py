"""Turns arguments into files, and files into their unpacked bytes."""

import bz2
import glob
import gzip
import io
import lzma
import os
import re
import shutil
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import IO, Any, BinaryIO, cast

from upt_core.errors import InputError
from upt_core.files import limits

STANDARD_INPUT = "standard input"
ZIP_MAGIC = (b"PK\x03\x04", b"PK\x05\x06")

_PACKED = re.compile(
    rb"(?P<gzip>\x1f\x8b)|(?P<bz2>BZh[1-9](?:1AY&SY|\x17rE8P))|(?P<xz>\xfd7zXZ\x00)"
    rb"|(?P<zstd>\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18)"
)
# What systems, office programs, downloads and SQLite leave beside the files that people mean.
LITTER = re.compile(
    r"^(\.|~\$)|^(__MACOSX|Thumbs\.db|desktop\.ini|_SUCCESS)$"
    r"|(-wal|-shm|-journal|\.crdownload|\.part|\.tmp)$"
)
# zipfile raises RuntimeError for a password or an unknown method, and ValueError for a bad offset.
_DAMAGE = (
    OSError,
    EOFError,
    RuntimeError,
    ValueError,
    zlib.error,
    lzma.LZMAError,
    zipfile.BadZipFile,
)


@dataclass(frozen=True)
class File:
    """A file on disk or in a zip archive, which can be read any number of times."""

    path: Path
    name: str = ""
    """What messages and the ledger call it; by default its path."""
    member: str | None = None
    """Where it is in the archive at `path`."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "path", Path(self.path))
        # A name on disk need not be valid text, but this one is printed and stored.
        name = os.fsencode(self.name or self.path).decode(errors="replace")
        object.__setattr__(self, "name", name)

    def open(self, buffer: int = 256 << 10) -> BinaryIO:
        """The unpacked bytes. Reading raises InputError for damage and past the size limit."""
        with _reading(self.name), ExitStack() as stack:
            disk = stack.enter_context(self.path.open("rb"))
            stream: Any = disk
            start = 0
            if self.member is not None:
                archive = stack.enter_context(zipfile.ZipFile(disk))
                stream = stack.enter_context(archive.open(self.member))
                start = disk.tell()
            if packing := _PACKED.match(stream.peek(16)):
                stream = stack.enter_context(_unpack(stream, str(packing.lastgroup)))
            guarded = _Guarded(self.name, stream, disk, start, stack.pop_all())
            return io.BufferedReader(guarded, buffer)

    def head(self, size: int = 32) -> bytes:
        with self.open(io.DEFAULT_BUFFER_SIZE) as stream:
            return stream.read(size)

    @contextmanager
    def on_disk(self) -> Iterator[Path]:
        """A path to the unpacked bytes, for formats that are not read from front to back."""
        with _reading(self.name), self.path.open("rb") as disk:
            plain = self.member is None and not _PACKED.match(disk.read(16))
        if plain:
            yield self.path
            return
        with tempfile.TemporaryDirectory(prefix="upt-") as folder:
            yield self.copy_to(Path(folder, "unpacked"))

    def copy_to(self, path: Path) -> Path:
        with self.open() as stream:
            return _spool(stream, path, self.name)

    def beside(self, suffix: str) -> "File | None":
        """The file whose name is this one's followed by `suffix`, if there is one."""
        if self.member is None:
            path = Path(f"{self.path.resolve()}{suffix}")
            return File(path, self.name + suffix) if path.is_file() else None
        with _reading(self.name), zipfile.ZipFile(self.path) as archive:
            found = self.member + suffix in archive.namelist()
        return replace(self, member=self.member + suffix) if found else None


@contextmanager
def open_files(arguments: Iterable[str | Path]) -> Iterator[list[File]]:
    """The files that the arguments name, in their order; folders, globs and archives by name.

    Standard input (`-`) and pipes are copied to a private folder, which lasts as long as the block.
    """
    with ExitStack() as stack:

        def spooled(stream: IO[bytes], name: str) -> File:
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="upt-"))
            return File(_spool(stream, Path(folder, "spool"), name), name)

        files = []
        for argument in dict.fromkeys(map(str, arguments)):
            if argument == "-":
                if sys.stdin is None or sys.stdin.isatty():
                    raise InputError("Nothing is piped to standard input. Pass a file instead.")
                files.append(spooled(sys.stdin.buffer, STANDARD_INPUT))
                continue
            with _reading(argument):
                for path in _paths(argument):
                    if path.is_fifo():
                        files.append(spooled(stack.enter_context(path.open("rb")), str(path)))
                    else:
                        files.append(File(path))
        yield [member for file in dict.fromkeys(files) for member in _members(file)]


def _paths(argument: str) -> list[Path]:
    path = Path(os.path.expanduser(argument))  # noqa: PTH111 (Path's raises for "~$book.xlsx")
    if argument and path.exists():
        named = [path]
    else:
        matches = glob.glob(str(path), recursive=True) if argument else []  # noqa: PTH207
        named = [match for match in sorted(map(Path, matches)) if not LITTER.search(match.name)]
        if not named:
            raise InputError(f"{argument}: there is no such file or folder. Check the path.")
    paths = [found for path in named for found in (_walk(path) if path.is_dir() else [path])]
    if not paths:
        raise InputError(f"{argument}: the folder holds no files. Check the path.")
    return paths


def _walk(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if LITTER.search(path.name):
            continue
        if path.is_file():
            yield path
        elif path.is_dir() and not path.is_symlink():
            yield from _walk(path)


def _members(file: File) -> list[File]:
    with _reading(file.name):
        with file.path.open("rb") as disk:
            if not disk.read(4).startswith(ZIP_MAGIC):
                return [file]
        with zipfile.ZipFile(file.path) as archive:
            entries = archive.infolist()
    names = sorted({entry.filename for entry in entries if not entry.filename.endswith("/")})
    if "[Content_Types].xml" in names or "mimetype" in names:  # an office document
        return [file]
    if len(entries) > limits.ARCHIVE_MEMBERS:
        raise InputError(
            f"{file.name}: it holds more than {limits.ARCHIVE_MEMBERS:,} files, which is past the "
            "limit. Unpack it and pass the folder."
        )
    limits.check_unpacked(file.name, sum(e.file_size for e in entries), file.path.stat().st_size)
    if any(entry.flag_bits & 1 for entry in entries):
        raise InputError(f"{file.name}: it has a password. Unpack it and pass the folder.")
    names = [name for name in names if not any(map(LITTER.search, PurePosixPath(name).parts))]
    if not names:
        raise InputError(f"{file.name}: the archive holds no files. Check that it is complete.")
    return [File(file.path, f"{file.name}/{name}", name) for name in names]


def _unpack(stream: BinaryIO, packing: str) -> Any:
    if packing == "zstd":
        import pyarrow as pa

        return pa.CompressedInputStream(stream, "zstd")
    modules: dict[str, Any] = {"gzip": gzip, "bz2": bz2, "xz": lzma}
    return modules[packing].open(stream)


def _spool(stream: IO[bytes], path: Path, name: str) -> Path:
    try:
        with path.open("wb") as copy:
            shutil.copyfileobj(stream, copy, limits.MIB)
    except OSError as error:
        raise InputError(
            f"{name}: no working copy could be made in {path.parent.parent} ({error.strerror}). "
            "Free some space there, or set TMPDIR to another folder."
        ) from None
    return path


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except _DAMAGE as error:
        if isinstance(error, OSError) and error.filename:
            cause = f"it cannot be read ({error.strerror}). Check the path and its permissions."
        else:
            cause = "it is cut short or damaged, and cannot be unpacked. Copy it again."
        raise InputError(f"{name}: {cause}") from None


class _Guarded(io.RawIOBase):
    """Gives an unpacking stream clear errors and a limit."""

    def __init__(self, name: str, stream: Any, disk: BinaryIO, start: int, opened: ExitStack):
        self._name, self._stream, self._opened = name, stream, opened
        self._disk, self._start = disk, start
        self._unpacked = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with _reading(self._name):
            size = cast(int, self._stream.readinto(buffer))
            self._unpacked += size
            limits.check_unpacked(self._name, self._unpacked, self._disk.tell() - self._start)
        return size

    def close(self) -> None:
        self._opened.close()
        super().close()
