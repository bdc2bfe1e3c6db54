"""The time that five variables take in one run, against one."""

from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import release_samples
from benchmarks.measuring import markdown_table, run_command, timed

VARIABLES = ["liquids", "oil", "water", "gas", "days"]


def run(data):
    population = release_samples.wells(data, 2017)
    sample, census, rows = population.sample(0), population.census(VARIABLES), []
    runs = {"One": {"value": "liquids"}, "Five": {"value": ",".join(VARIABLES), "sums": "liquids=oil+water"}}
    with TemporaryDirectory() as name:
        folder = Path(name)
        sample.write_csv(folder / "sample.csv")
        census.write_csv(folder / "census.csv")
        common = [folder / "sample.csv", "--census", folder / "census.csv", "--benchmark-period", "2016-12"]
        common += ["--id", "unit", "--cells", "region,category", "--fit-by", "category", "--stratum", "stratum"]
        for label, options in runs.items():
            calls = [timed(population.estimate, sample, census, stratum="stratum", **options)[1] for _ in range(4)]
            typed = [word for key, value in options.items() for word in (f"--{key}", value)]
            rows.append([min(calls), run_command("estimate", *common, *typed, "--out", folder / label).seconds])
    rows.append([five / one for one, five in zip(*rows, strict=True)])
    table = [[label, *(f"{each:.2f}" for each in row)] for label, row in zip([*runs, "Ratio"], rows, strict=True)]
    return (
        f"A sample of {sample['unit'].n_unique():,} wells over 13 months, with standard errors.\n\n"
        + markdown_table(["Variables", "Python (s)", "Command line (s)"], table)
    )
