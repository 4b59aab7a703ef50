import pytest


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    """A function that writes text or bytes to one file, and gives its path."""
    path = tmp_path_factory.mktemp("reading") / "data"

    def holding(content):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return holding
