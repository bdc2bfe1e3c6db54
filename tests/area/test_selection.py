"""The ways of drawing, and their tables, as a user meets them."""

import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import stratune
from stratune import InputError
from stratune.area.replicates import hadamard_signs
from stratune.area.saved import saved_frame, saved_sampler


def make_towns(seed=0, n=96):
    rng = np.random.default_rng(seed)
    people, income = rng.lognormal(9, 0.5, n).round(), rng.lognormal(6, 0.3, n)
    return pl.DataFrame(
        {
            "id": [f"T{number:03d}" for number in range(n)],
            "region": np.repeat(list("ABCDEFGH"), n // 8),
            "state": 10 + np.arange(n) // 4,
            "kind": rng.choice(["urban", "rural", "mixed"], n),
            "people": people,
            "homes": (people / rng.uniform(2, 3, n)).round(),
            "income": income,
            "rent": income * rng.lognormal(0, 0.1, n),
        }
    )


TOWNS = make_towns()


def design(**changes):
    """Groups of twelve, which are stratified by trying everything."""
    usual = {"frame": TOWNS, "id": "id", "size": "people", "variables": "income", "other_variables": "rent"}
    return stratune.design(**usual | {"by": "region", "n_strata": 16, "tolerance": 0.3, "seed": 1, "jobs": 1} | changes)


@pytest.fixture(scope="module")
def balanced():
    return design(balance="state,kind", domains="kind", draws=1500)


def drawn(result):
    return result.draws.join(result.psus, on="psu")


def assert_frequencies(result):
    n = result.draws["draw"].max()
    psus = result.psus.join(result.draws.group_by("psu").len(), on="psu", how="left").fill_null(0)
    chances = psus["probability"].to_numpy()
    assert (np.abs(psus["len"].to_numpy() / n - chances) <= 4.5 * np.sqrt(chances * (1 - chances) / n)).all()


def fay_variance(result, table, column):
    rows = result.sample.select("psu", "weight", y=pl.col(column) * pl.col("people")).join(table, on="psu")
    totals = rows["y"].to_numpy() @ rows.select("weight", "^replicate_.*$").to_numpy()
    return ((totals[1:] - totals[0]) ** 2).mean() / (1 - result.fay) ** 2


def test_every_draw_has_the_right_number_in_each_stratum_and_state(balanced):
    assert_frequencies(balanced)
    assert drawn(balanced).group_by("draw", "stratum").len()["len"].to_list() == [1] * 1500 * 16
    expected = balanced.psus.group_by("state").agg(pl.sum("probability"))
    counts = drawn(balanced).pivot("state", index="draw", values="psu", aggregate_function="len")
    for state, number in expected.iter_rows():
        assert (counts[state] - number).abs().max() < 1
    assert balanced.control.filter(column="state")["share_rounded"].min() == 1
    assert 0.8 < balanced.control.filter(column="kind")["share_rounded"].mean() <= 1
    assert "Each state has its expected number" in " ".join(balanced.conclusion())


def test_the_variances_are_those_of_the_trial_draws(balanced):
    rows = drawn(balanced).with_columns(y=pl.col("rent") * pl.col("people") * pl.col("weight"))
    truth = TOWNS["rent"] @ TOWNS["people"]
    errors = rows.group_by("draw").agg(pl.sum("y"))["y"] - truth
    assert balanced.variance["variance"][1] == pytest.approx((errors**2).mean())
    urban = balanced.domain_variance.row(
        by_predicate=(pl.col("domain") == "urban") & (pl.col("variable") == "rent"), named=True
    )
    sums = rows.filter(kind="urban").group_by("draw").agg(pl.sum("y"), size=(pl.col("people") * pl.col("weight")).sum())
    assert urban["variance"] == pytest.approx(((sums["y"] - urban["total"]) ** 2).mean())
    means = sums["y"] / sums["size"]
    assert urban["mean_cv"] == pytest.approx(means.std() / means.mean(), rel=0.1)


def test_balance_beats_independent_strata_and_trial_draws_do_not_move_the_sample():
    first, independent = design(), design(selection="independent")
    assert first.variance["cv"][0] < independent.variance["cv"][0] / 2
    assert (first.independent_strata, independent.independent_strata) == (False, True)
    assert_frame_equal(design(draws=3).sample, first.sample)
    assert_frame_equal(design(seed=2).variance, first.variance)


def test_replicates_give_the_collapsed_estimator_and_the_closer_ones_the_true_error_of_a_balanced_total(balanced):
    sizes = pl.col("people") * pl.col("weight")
    pairs = balanced.sample.group_by("variance_stratum").agg((sizes**2).sum() * pl.var("rent"))
    assert fay_variance(balanced, balanced.replicates, "rent") == pytest.approx(pairs["people"].sum())
    assert fay_variance(balanced, balanced.closer_replicates, "income") == pytest.approx(
        balanced.variance["variance"][0]
    )
    true, closer, plain = balanced.variance.select("cv", "closer_cv", "replicate_cv").row(1)
    assert 0.8 * true < closer < plain
    assert balanced.closer_replicates.drop("psu").min_horizontal().min() > 0


def test_two_independent_psus_a_stratum_have_joint_probabilities_and_unbiased_replicates():
    result = design(psus_per_stratum=2, n_strata=8, selection="independent", draws=1500)
    assert_frequencies(result)
    assert (result.n_selected, result.replicates_are_unbiased, result.degrees_of_freedom) == (16, True, 8)
    z = result.sample.select("psu", "probability", z=pl.col("rent") * pl.col("people") * pl.col("weight"))
    pairs = result.joint_probabilities.join(z, on="psu").join(z, left_on="other_psu", right_on="psu")
    factor = pl.col("probability") * pl.col("probability_right") / pl.col("joint_probability") - 1
    estimate = pairs.select((factor * (pl.col("z") - pl.col("z_right")) ** 2).sum() / 2).item()
    assert fay_variance(result, result.replicates, "rent") == pytest.approx(estimate)
    again = design(psus_per_stratum=2, n_strata=8, previous=result, frame=TOWNS.with_columns(make_towns(1)["people"]))
    assert_frequencies(again)
    assert again.expected_overlap > 2 * again.independent_overlap


def test_halves_give_the_variance_within_a_self_representing_psu():
    result = design(self_representing_psus="T000")
    own = result.half_factors.filter(psu="T000").drop("psu", "half").to_numpy()
    assert result.replicates.filter(psu="T000").drop("psu").to_numpy().tolist() == [[1] * result.n_replicates]
    assert (([30, 22] @ own - 52) ** 2).mean() / (1 - result.fay) ** 2 == pytest.approx((30 - 22) ** 2)
    assert (result.half_factors.filter(pl.col("psu") != "T000").drop("psu", "half").to_numpy() == 1).all()


@pytest.mark.parametrize("n", [0, 1, 3, 4, 23, 91, 499])
def test_the_signs_are_orthogonal_and_balanced(n):
    signs = hadamard_signs(n)
    np.testing.assert_array_equal(signs @ signs.T, signs.shape[1] * np.eye(n))
    assert not signs.sum(axis=1).any()


def test_a_psu_too_large_for_its_stratum_is_certain_and_the_count_holds():
    frame = TOWNS.with_columns(people=pl.when(id="T000").then(300_000).otherwise("people"))
    result = design(
        frame=frame,
        psus_per_stratum=3,
        n_strata=None,
        strata_per_group=dict.fromkeys("ABCDEFGH", 1),
        selection="independent",
    )
    assert (result.psus["probability"][0], result.n_selected, result.replicates_are_unbiased) == (1, 24, True)


def test_near_strata_keep_more_and_never_see_the_old_sample():
    later = TOWNS.with_columns(make_towns(1)["income"])
    free = design(frame=later, previous=design())
    near, other = (design(frame=later, previous=design(seed=seed), keep_strata=10) for seed in (1, 2))
    assert (free.expected_overlap < 13, near.expected_overlap) == (True, pytest.approx(16))
    assert_frame_equal(near.psus["stratum", "probability"], other.psus["stratum", "probability"])
    assert_frame_equal(near.variance, other.variance)
    assert (near.n_kept, near.n_new, near.n_dropped, near.optimal) == (16, 0, 0, False)
    statuses = dict(free.members["status"].drop_nulls().value_counts().iter_rows())
    assert statuses == {"kept": free.n_kept, "new": free.n_new, "dropped": free.n_dropped}
    assert_frequencies(free)
    settings = {name: free.settings[name] for name in ("id", "size", "variables", "other_variables", "by", "tolerance")}
    cases = stratune.tradeoff(later, **settings, n_strata=16, previous=design(), keep_strata="0,10").tradeoff
    assert cases["expected_overlap"].to_list() == pytest.approx([free.expected_overlap, 16])
    assert cases["variance_ratio"][1] == pytest.approx(near.variance["variance"][1] / free.variance["variance"][1])


@pytest.mark.parametrize("settings", [{}, {"psus_per_stratum": 2}, {"allocation": "even"}])
def test_a_total_number_of_psus_makes_the_largest_certain(settings):
    frame = TOWNS.with_columns(people=pl.when(id="T000").then(900_000).when(id="T050").then(70_000).otherwise("people"))
    result = design(frame=frame, n_strata=None, total_psus=21, tolerance=0.6, **settings)
    certain = result.psus.filter("self_representing")["psu"].to_list()
    assert (result.n_selected, {"T000", "T050"} <= set(certain), len(certain)) == (21, True, 2 + bool(settings))


def test_a_column_marks_certain_psus_and_each_group_has_its_rate():
    rates = {region: (number + 1) / 1000 for number, region in enumerate("ABCDEFGH")}
    result = design(
        frame=TOWNS.with_columns(capital=pl.col("id") == "T007"), self_representing_psus="capital", sampling_rate=rates
    )
    assert result.psus.filter("self_representing")["psu"].to_list() == ["T007"]
    np.testing.assert_allclose(
        result.psus["within_rate"] * result.psus["probability"], result.psus["region"].replace_strict(rates)
    )


def test_categories_and_logarithms_equal_columns_made_by_hand():
    frame = TOWNS.with_columns(log=pl.col("income").log(), city=pl.col("kind") == "urban")
    frame = frame.with_columns(
        flag=pl.col("city").cast(int), word=pl.when("city").then(pl.lit("city")).otherwise(pl.lit("other"))
    )
    by_hand = design(frame=frame, variables="log,flag")
    for settings in ({"variables": "income,word"}, {"variables": "income,flag", "categorical": "flag"}):
        result = design(frame=frame, logged="income", **settings)
        assert result.objective_value == pytest.approx(by_hand.objective_value)
        assert result.variance["total"][0] == pytest.approx(TOWNS["income"] @ TOWNS["people"])
    columns = {
        "id": "id",
        "size": "people",
        "by": "region",
        "n_strata": 16,
        "tolerance": 0.3,
        "objective": "between-psu",
    }
    alone = stratune.stratify(frame, **columns, variables="income,word", logged="income", variable_weights={"word": 1})
    assert alone.objective_value == pytest.approx(by_hand.objective_value)
    assert alone.profiles["variable"][:3].to_list() == ["log(income)", "word=city", "word=other"]


def test_a_saved_design_draws_as_it_did(balanced, tmp_path):
    loaded = stratune.load(balanced.save(tmp_path, report=False))
    assert saved_frame(loaded).variables.totals.sum(axis=0) == pytest.approx(balanced.variance["total"].to_numpy())
    first, second = (saved_sampler(result).draws(5, np.random.default_rng(0)) for result in (balanced, loaded))
    assert (first == second).all()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"balance": "state", "selection": "independent"}, "applies only with"),
        ({"balance": "stat"}, "Did you mean 'state'"),
        ({"total_psus": 20}, "cannot be combined"),
        ({"total_psus": 5, "n_strata": None}, "Give at least 8"),
        ({"total_psus": 96, "n_strata": None}, "must be less than the 96"),
        ({"sampling_rate": "A=0.1"}, "one value for B"),
        ({"sampling_rate": "A=2"}, "less than or equal to 1"),
        ({"self_representing_psus": "kind"}, "neither yes nor no"),
        ({"logged": "rent"}, "not in `variables`"),
        ({"variables": "kind", "logged": "kind"}, "holds categories"),
        ({"frame": TOWNS.with_columns(income=pl.col("income") - 400), "logged": "income"}, "has no logarithm"),
        ({"frame": TOWNS.with_columns(pl.col("state").cast(str).replace("12", "1O")), "variables": "state"}, "1O"),
        ({"other_variables": "homes"}, "grows in step with people"),
        ({"keep_strata": 1}, "applies only with `previous`"),
        ({"draws": 1_000_000, "n_strata": 60}, "pass the limit"),
        ({"previous": "x", "overlap": "ohlsson", "selection": "balanced"}, "cannot balance"),
    ],
)
def test_what_cannot_be_done_is_explained(settings, message):
    with pytest.raises(InputError, match=message):
        design(**settings)


def test_a_count_is_stratified_as_its_rate_and_the_workload_is_one():
    counted = design(variables="homes", workload="homes", sampling_rate=0.01, selection="independent")
    rate = design(
        frame=TOWNS.with_columns(pl.col("homes") / pl.col("people")), variables="homes", selection="independent"
    )
    assert counted.variance.row(0)[2:] == pytest.approx(rate.variance.row(0)[2:])
    assert counted.variance["total"][0] == TOWNS["homes"].sum()
    assert design(other_variables="homes", averaged="homes").variance["total"][1] == TOWNS["homes"] @ TOWNS["people"]


def test_each_group_may_have_a_total_of_its_own():
    totals = dict.fromkeys("BCDEFGH", 2) | {"A": 12}
    result = design(n_strata=None, total_psus=totals, selection="independent")
    assert dict(result.sample["region"].value_counts().iter_rows()) == totals
    with pytest.raises(InputError, match="In group A"):
        design(n_strata=None, total_psus=totals | {"A": 13})


def test_the_stratum_that_the_manual_works_through():
    page = (Path(__file__).parents[2] / "docs" / "methods" / "design.md").read_text(encoding="utf-8")
    rows = [line.replace(",", "").split("|")[1:-1] for line in re.findall(r"^\| [A-D] \|.*", page, re.MULTILINE)]
    people, income, *stated = np.array([row[1:] for row in rows], dtype=float).T
    frame = {"id": list("ABCD"), "people": people, "income": income}
    result = design(frame=frame, other_variables=None, by=None, n_strata=1, sampling_rate=0.01, selection="independent")
    found = result.psus.select("probability", "weight", "within_rate", z=pl.col("weight") * people * income)
    np.testing.assert_allclose(found.to_numpy().T, stated, rtol=2e-3)
    total, variance, cv = result.variance.select("total", "variance", "cv").row(0)
    assert all(f"**{figure}**" in page for figure in (f"{total:,.0f}", f"{variance:,.0f}", f"{cv:.1%}"))
    assert result.psus["workload"].to_list() == pytest.approx([100] * 4)
