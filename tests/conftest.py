import shutil
import signal
from pathlib import Path

import pytest
from hypothesis import settings

from stratune.cli.main import main

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
signal.signal(signal.SIGINT, signal.default_int_handler)  # a run in the background starts with Ctrl-C ignored


def pytest_runtest_setup(item):
    if item.get_closest_marker("reference") and not DATA.is_dir():
        pytest.skip("the real data is not beside the checkout, in ../shared/data")


@pytest.fixture(scope="session")
def data():
    """The folder of real data, for tests marked `reference`."""
    return DATA


@pytest.fixture(scope="session")
def demo_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shared") / "demo"
    assert main(["demo", "--out", str(folder)]) == 0
    return folder


@pytest.fixture
def in_demo(demo_folder, tmp_path, monkeypatch):
    """Work in an empty folder that holds the demo, as the manual's reader does."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(demo_folder, "demo")
