"""Open a file however it is compressed, and write one so that it is whole or absent."""

from __future__ import annotations

import bz2
import errno
import gzip
import io
import lzma
import os
import secrets
import sys
import zlib
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias

from svmopt.errors import FormatError, InvalidProblem

PathLike: TypeAlias = str | os.PathLike[str]

LONGEST_LINE = 2**28
MOST_BYTES = 2**34
FREE_BYTES, LARGEST_RATIO = 2**25, 250  # a file may unpack to the one, and the other times its size
_BLOCK = 2**18
_NOT_TEXT = {
    b"PK\x03\x04": "a zip archive, a workbook or a saved model",
    b"\xd0\xcf\x11\xe0": "a workbook",
    b"\x28\xb5\x2f\xfd": "compressed by Zstandard",
    b"PAR1\x15": "Parquet",
}
_OPENERS: dict[bytes, Any] = {b"BZh": bz2.open, b"\x1f\x8b": gzip.open, b"\xfd7zXZ": lzma.open}


def as_path(path: Any) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise InvalidProblem(f"path must be a file's name, not {type(path).__name__}.")
    return Path(path)


def name_of(path: PathLike) -> str:
    """How messages speak of an input."""
    return "standard input" if _is_stdin(path) else os.fspath(path)


def numbered_lines(path: PathLike) -> Iterator[tuple[int, str]]:
    with closing(text_blocks(path)) as blocks:
        yield from enumerate(chain.from_iterable(map(io.StringIO, blocks)), 1)


def text_blocks(path: PathLike) -> Generator[str, None, None]:
    """A text file, some whole lines at a time. Compression and encoding are told by content.

    Bytes that are not UTF-8 come as lone surrogates, so that a caller can still decode them.
    """
    name, number = name_of(path), 1
    with ExitStack() as stack:
        if not _is_stdin(path):
            file: Any = stack.enter_context(as_path(path).open("rb"))
            _require_size(os.fstat(file.fileno()).st_size, name)
        elif (file := getattr(sys.stdin, "buffer", None)) is None:
            raise FormatError("There is no standard input to read.")
        try:
            text = stack.enter_context(_as_text(file, name))
            while block := text.read(_BLOCK):
                number += block.count("\n")
                begun = len(block) - block.rfind("\n") - 1
                rest = text.readline(LONGEST_LINE)
                if begun + len(rest) >= LONGEST_LINE:
                    raise FormatError(
                        f"{name}, line {number}: longer than {LONGEST_LINE:,} characters."
                    )
                number += 1
                yield (block + rest).replace("\ufeff", "")  # joined files keep their marks
        except (EOFError, OSError, UnicodeError, lzma.LZMAError, zlib.error) as error:
            raise FormatError(f"{name} is damaged or cut short: {error}.") from None


class _Metered(io.RawIOBase):
    """A stream that shows its first bytes, even if it is a pipe, and keeps to the limits."""

    def __init__(self, stream: Any, name: str, packed: _Metered | None = None) -> None:
        self._stream, self._name, self._packed, self.count = stream, name, packed, 0
        self.head: bytes = stream.read(8)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self.head[self.count :][: len(buffer)] or self._stream.read1(len(buffer))
        buffer[: len(data)] = data
        self.count += len(data)
        _require_size(self.count, self._name)
        if self._packed and self.count > FREE_BYTES + LARGEST_RATIO * self._packed.count:
            raise FormatError(
                f"{self._name} unpacks to over {LARGEST_RATIO} times its size, as a compression "
                "bomb does. If you trust it, unpack it first."
            )
        return len(data)


def _as_text(file: Any, name: str) -> io.TextIOWrapper:
    stream = _Metered(file, name)
    for magic, opener in _OPENERS.items():
        if stream.head.startswith(magic):
            stream = _Metered(opener(io.BufferedReader(stream)), name, stream)
            break
    for magic, kind in _NOT_TEXT.items():
        if stream.head.startswith(magic):
            raise FormatError(f"{name} is {kind}, not a text file. Unpack it, or save it as CSV.")
    if stream.head[:2] in (b"\xff\xfe", b"\xfe\xff"):
        return io.TextIOWrapper(io.BufferedReader(stream), "utf-16")
    return io.TextIOWrapper(io.BufferedReader(stream), "utf-8-sig", "surrogateescape")


def _require_size(size: int, name: str) -> None:
    if size > MOST_BYTES:
        raise FormatError(f"{name} holds more than {MOST_BYTES:,} bytes, which is the limit.")


def _is_stdin(path: PathLike) -> bool:
    return as_path(path) == Path("-") and os.fspath(path) == "-"


@contextmanager
def replacing(path: PathLike) -> Iterator[BinaryIO]:
    """Write beside `path`, and take its place only once everything is safely on disk."""
    if as_path(path).exists() and not as_path(path).is_file():  # a pipe or a device
        with as_path(path).open("wb") as stream:
            yield stream
        return
    with _draft_of(path) as (draft, target):
        with draft.open("xb") as stream:
            if target.exists():  # before any content, since the old file may be private
                draft.chmod(target.stat().st_mode & 0o777)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(target)


def require_writable(path: PathLike) -> None:
    """Raise now the OSError that writing `path` would raise later. Nothing is changed."""
    path = as_path(path)
    if path.is_dir():
        raise OSError(errno.EISDIR, os.strerror(errno.EISDIR), os.fspath(path))
    if path.exists() and not os.access(path, os.W_OK):
        raise OSError(errno.EACCES, os.strerror(errno.EACCES), os.fspath(path))
    if path.is_file() or not path.exists():
        with _draft_of(path) as (draft, _):
            draft.touch(exist_ok=False)


@contextmanager
def _draft_of(path: PathLike) -> Iterator[tuple[Path, Path]]:
    """An unused name beside the real file, and that file. Errors name `path`, not the draft."""
    target = Path(os.path.realpath(path))  # write through a link, not over it
    draft = target.with_name(f".{secrets.token_hex(8)}.part")
    try:
        yield draft, target
    except OSError as error:
        if error.errno is None:
            raise
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        with suppress(OSError):  # it was never made, or has become the target
            draft.unlink()
