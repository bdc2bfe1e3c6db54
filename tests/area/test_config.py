import pytest

import stratune
from stratune import InputError
from stratune.cli.main import main

SETTINGS = 'id = "fips"\r\nsize = "people"\r\nvariables = ["income"]\r\npsu = "metro"\r\nn_strata = 1\r\nseed = 5\r\n'


@pytest.fixture
def config(tmp_path, counties):
    (tmp_path / "new").mkdir()
    counties.write_csv(tmp_path / "new" / "frame.csv")

    def write(text, encoding="utf-8"):
        (tmp_path / "design.toml").write_bytes((SETTINGS + text).encode(encoding))
        return tmp_path / "design.toml"

    return write


@pytest.mark.parametrize(
    "text",
    [
        'frame = "new/frame.csv"',
        r"frame = 'new\frame.csv'",
        r'frame = ["new\\frame.csv"]',
        '[[frame]]\nfile = "new/frame.csv"',
    ],
)
def test_paths_are_relative_to_a_file_as_windows_saves_it(config, text):
    assert stratune.design(config(text, "utf-8-sig")).n_psus == 8


def test_keywords_override_the_file(config):
    assert stratune.design(config=config('frame = "new/frame.csv"'), seed=6).seed == 6


@pytest.mark.parametrize(
    ("text", "encoding", "message"),
    [
        (r'frame = "new\frame.csv"', "utf-8", "control character.*forward slashes"),
        (r'frame = "C:\Users\frame.csv"', "utf-8", "not valid TOML.*forward slashes"),
        ('frame = "new/frame.csv"', "utf-16", "Save it as UTF-8"),
        ("frame = 3", "utf-8", "needs a path"),
        ("overwrite = true", "utf-8", "may not set overwrite"),
        ("tolerence = 0.1", "utf-8", "Did you mean 'tolerance'"),
    ],
)
def test_a_bad_file_is_explained(config, text, encoding, message):
    with pytest.raises(InputError, match=message):
        stratune.design(config(text, encoding))


def test_the_command_insists_on_a_record(config, capsys):
    assert main(["design", str(config('frame = "new/frame.csv"'))]) == 2
    assert "--out" in capsys.readouterr().err


def test_the_example_runs_through_a_redesign(example):
    first, second = str(example / "first"), str(example / "second")
    quick = ["--no-report", "--method", "friedman-rubin", "--restarts", "1"]
    assert main(["design", str(example / "design.toml"), *quick, "--out", first]) == 0
    assert main(["design", str(example / "redesign.toml"), *quick, "--previous", first, "--out", second]) == 0
    result = stratune.load(second)
    assert result.expected_overlap > 1.5 * result.independent_overlap
    assert result.psu_changes["changed"] > 0
