"""Open a file however it is compressed, and write one so that it is whole or absent."""

from __future__ import annotations

import bz2
import errno
import gzip
import io
import lzma
import os
import secrets
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias

from svmopt.errors import FormatError, InvalidProblem

PathLike: TypeAlias = str | os.PathLike[str]

LONGEST_LINE = 2**28
_OPENERS: dict[bytes, Any] = {b"BZh": bz2.open, b"\x1f\x8b": gzip.open, b"\xfd7zXZ": lzma.open}


def as_path(path: Any) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise InvalidProblem(f"path must be a file's name, not {type(path).__name__}.")
    return Path(path)


def numbered_lines(path: PathLike) -> Iterator[tuple[int, str]]:
    """The lines of a text file. Compression and encoding are told by content, not by name."""
    with ExitStack() as stack:
        stream: Any = stack.enter_context(as_path(path).open("rb"))
        try:
            for magic, opener in _OPENERS.items():
                if stream.peek(8).startswith(magic):
                    stream = stack.enter_context(opener(stream))
                    break
            head = stream.peek(4)
            if head.startswith(b"PK\x03\x04"):
                raise FormatError(f"{path} is a zip archive or a saved model, not a text file.")
            encoding = "utf-16" if head[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
            text = stack.enter_context(io.TextIOWrapper(stream, encoding, errors="replace"))
            for number, line in enumerate(iter(lambda: text.readline(LONGEST_LINE), ""), 1):
                if len(line) == LONGEST_LINE:
                    raise FormatError(
                        f"{path}, line {number}: longer than {LONGEST_LINE:,} characters."
                    )
                yield number, line
        except (EOFError, OSError, lzma.LZMAError, zlib.error) as error:
            raise FormatError(f"{path} is damaged or cut short: {error}.") from None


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
