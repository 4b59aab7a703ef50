import bz2
import gzip
import io
import lzma
import os
import zipfile
from itertools import product

import pytest

from svmopt import FormatError, InvalidProblem
from svmopt.io import files
from svmopt.io.files import numbered_lines, read_text, replacing, require_writable

PACKERS = [bz2.compress, gzip.compress, lzma.compress]
posix = pytest.mark.skipif(os.name != "posix", reason="needs links, modes and pipes")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "file"


@pytest.mark.parametrize("pack", [bytes, *PACKERS])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_compression_and_encoding_are_told_by_content(path, pack, encoding):
    path.write_bytes(pack("é\r\nb\rc\n\nd".encode(encoding)))
    assert list(numbered_lines(path)) == [(1, "é\n"), (2, "b\n"), (3, "c\n"), (4, "\n"), (5, "d")]


@pytest.mark.parametrize("ending", ["", ".gz", ".bz2", ".csv"])
@pytest.mark.parametrize("pack", [bytes, *PACKERS])
def test_a_misleading_name_and_joined_parts_change_nothing(tmp_path, pack, ending):
    (path := tmp_path / f"file{ending}").write_bytes(pack(b"a\n") + pack(b"b\n"))
    assert read_text(path) == ("a\nb\n", "utf-8")


@pytest.mark.parametrize("encoding", ["utf-8", "windows-1252"])
def test_a_short_western_text_is_never_taken_for_another(path, encoding):
    for letters in product("éÉßµ°€±²ñÅœ’a", repeat=2):
        text = "x,label\n1,{}\n2,{}\n".format(*letters)
        path.write_bytes(text.encode(encoding))
        assert read_text(path)[0] == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_empty_file_is_read_in_silence(path, encoding, caplog):
    path.write_bytes("".encode(encoding))
    assert (read_text(path)[0], caplog.text) == ("", "")


def test_bytes_that_windows_1252_lacks_stay_distinct(path):
    """Or labels that differ only in them, as Shift-JIS ones may, would become one class."""
    path.write_bytes(b"\x81\x8d")
    assert read_text(path) == ("\x81\x8d", "latin-1")


def test_a_marked_file_may_be_joined_to_one_in_windows_1252(path):
    path.write_bytes("é\n".encode("cp1252") + "1\n".encode("utf-8-sig"))
    assert read_text(path)[0] == "é\n1\n"


@pytest.mark.parametrize("pack", PACKERS)
def test_a_download_that_was_cut_short_or_damaged_is_refused(path, pack):
    packed = pack("".join(f"{i}\n" for i in range(1000)).encode())
    for content in (packed[:-5], packed[:50] + bytes(20) + packed[70:]):
        path.write_bytes(content)
        with pytest.raises(FormatError, match="damaged or cut short"):
            list(numbered_lines(path))


def test_a_zip_archive_is_named_as_one(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("data", "1 1:1\n")
    with pytest.raises(FormatError, match="zip archive"):
        list(numbered_lines(path))


def test_an_endless_line_is_refused(path, monkeypatch):
    monkeypatch.setattr(files, "LONGEST_LINE", 10)
    path.write_text("short\n" + "x" * 100)
    with pytest.raises(FormatError, match="line 2: longer"):
        list(numbered_lines(path))


@pytest.mark.parametrize("pack", PACKERS)
def test_a_compression_bomb_is_refused(path, pack, monkeypatch):
    monkeypatch.setattr(files, "FREE_BYTES", 1000)
    path.write_bytes(pack(b"1 1:1\n" * 50_000))
    with pytest.raises(FormatError, match="compression bomb"):
        next(numbered_lines(path))


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_file_past_the_limit_is_refused(path, pack, monkeypatch):
    monkeypatch.setattr(files, "MOST_BYTES", 100)
    path.write_bytes(pack(b"1\n" * 51))
    with pytest.raises(FormatError, match="more than 100 bytes"):
        next(numbered_lines(path))


@pytest.mark.parametrize("pack", [bytes, *PACKERS])
def test_standard_input_may_come_a_byte_at_a_time(pack, monkeypatch):
    class Trickle(io.RawIOBase):
        source = io.BytesIO(pack("é\nb".encode("utf-16")))

        def readable(self):
            return True

        def readinto(self, buffer):
            return self.source.readinto(memoryview(buffer)[:1])

    monkeypatch.setattr("sys.stdin", stdin := io.TextIOWrapper(io.BufferedReader(Trickle())))
    assert list(numbered_lines("-")) == [(1, "é\n"), (2, "b")]
    assert not stdin.closed


def test_a_number_is_not_taken_for_a_file_descriptor():
    with pytest.raises(InvalidProblem, match="path"):
        list(numbered_lines(0))


def test_the_old_file_stands_until_the_new_one_is_whole(path):
    path.write_bytes(b"old")
    with replacing(path) as stream:
        stream.write(b"new")
        stream.flush()
        assert path.read_bytes() == b"old"
    assert path.read_bytes() == b"new"
    assert list(path.parent.iterdir()) == [path]


def test_an_interrupted_write_changes_nothing(path):
    path.write_bytes(b"old")
    with pytest.raises(KeyboardInterrupt), replacing(path):
        raise KeyboardInterrupt
    assert path.read_bytes() == b"old"
    assert list(path.parent.iterdir()) == [path]


@posix
def test_a_link_and_a_private_mode_survive(path, tmp_path):
    path.touch(0o600)
    (link := tmp_path / "link").symlink_to(path)
    with replacing(link) as stream:
        assert os.fstat(stream.fileno()).st_mode & 0o777 == 0o600
        stream.write(b"new")
    assert link.is_symlink()
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (b"new", 0o600)


@posix
def test_a_pipe_is_written_to_and_not_replaced(path):
    os.mkfifo(path)
    require_writable(path)
    with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        with replacing(path) as stream:
            stream.write(b"new")
        assert reader.read() == b"new"
    assert path.is_fifo()


def test_errors_name_the_users_path(path):
    with pytest.raises(FileNotFoundError) as early:
        require_writable(path / "model")
    with pytest.raises(FileNotFoundError) as late, replacing(path / "model"):
        pass
    assert early.value.filename == late.value.filename == str(path / "model")
    with pytest.raises(IsADirectoryError):
        require_writable(path.parent)


def test_asking_whether_a_file_is_writable_leaves_no_trace(path):
    require_writable(path)
    assert list(path.parent.iterdir()) == []


@pytest.mark.skipif(os.name != "posix" or os.geteuid() == 0, reason="root may write anything")
def test_a_read_only_file_is_not_writable(path):
    path.touch(0o444)
    with pytest.raises(PermissionError):
        require_writable(path)
