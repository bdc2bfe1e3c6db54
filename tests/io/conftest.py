import re
import shlex

import pytest

from stratune.core.errors import InputError
from stratune.io import ReadOptions, read_table


@pytest.fixture
def write(tmp_path):
    """Write text or bytes to a file, and return its path."""

    def write(content, name="units.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def read(write):
    """Read text or bytes as a file."""
    return lambda content, name="units.csv", **options: read_table(
        write(content, name), "frame", ReadOptions(**options)
    )


@pytest.fixture
def cures():
    """Make a call that must fail with these words, and return each option that its message gives, as keywords."""

    def cures(call, words):
        with pytest.raises(InputError, match=re.escape(words)) as caught:
            call()
        given = re.findall(r'--([a-z-]+)[ =]("[^"]*"|\S*[^\s.,])', str(caught.value))
        return [{name.replace("-", "_"): shlex.split(value)[0].replace("NUMBER", "7")} for name, value in given]

    return cures
