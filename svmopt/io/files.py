"""Open a file however it is compressed, and write one so that it is whole or absent."""

from __future__ import annotations

import bz2
import gzip
import io
import lzma
import os
import secrets
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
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
    target = as_path(path).resolve()  # write through a link, not over it
    draft = target.with_name(f".{secrets.token_hex(8)}.part")
    try:
        with draft.open("xb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        if target.exists():
            draft.chmod(target.stat().st_mode & 0o777)
        draft.replace(target)
    except OSError as error:
        if error.errno is None:
            raise
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        if draft.exists():
            draft.unlink()
