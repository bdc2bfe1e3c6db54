import numpy as np
import polars as pl
import pytest

from stratune.business.history.regression import Regression
from stratune.core.periods import Calendar

PLAIN = {"method": "composite-without-frame"}
PARTS = ["observed", "season", "related_cells", "own_sample", "births"]


@pytest.mark.parametrize(
    "shape",
    [{}, {"past": 12}, {"past": 40}, {"ahead": 20}, {"calendar": Calendar.QUARTER}, {"calendar": Calendar.NUMBER}],
    ids=str,
)
def test_seasons_that_repeat_are_predicted(population, shape):
    survey = population(0, **shape)
    assert survey.change_error() < 0.5 * survey.change_error(**PLAIN)


@pytest.mark.parametrize("shape", [{"past": 4}, {"past": 3, "calendar": Calendar.YEAR}, {"per_cell": 30}], ids=str)
def test_a_history_that_predicts_nothing_costs_nothing(population, shape):
    surveys = [population(seed, swing=0, **shape) for seed in range(4)]
    assert sum(each.change_error() for each in surveys) < 1.02 * sum(each.change_error(**PLAIN) for each in surveys)


def test_nothing_after_the_benchmark_is_used_and_row_order_does_not_matter(population):
    survey = population(0, turnover=0.01)
    later = pl.col("period") > "2015-12"
    spoilt = survey.frame.with_columns(sales=pl.when(later).then(-1).otherwise("sales"))
    without_zeros = survey.frame.filter(~later, pl.col("sales") > 0).sample(fraction=1, shuffle=True, seed=0)
    assert (survey.levels(frame=spoilt) == survey.levels()).all()
    assert survey.levels(frame=without_zeros, benchmark_period=None) == pytest.approx(survey.levels(), rel=1e-9)


def test_the_unit_of_measure_does_not_matter(population):
    survey = population(0, turnover=0.01)
    levels = survey.levels()
    survey.true /= 1e6
    assert survey.levels() * 1e6 == pytest.approx(levels, rel=1e-6)


def test_a_population_that_never_changes_stays_as_it_is(population):
    survey = population(0)
    survey.true[:] = survey.true[:, :1]
    result = survey.run(stratum="weight", replicates=4)
    assert survey.grid(result) == pytest.approx(survey.truth) and result.estimates["level_se"].max() < 1


def test_the_parts_add_up_and_name_the_right_source(population):
    survey = population(0, turnover=0.01)
    result = survey.run()
    table = result.explanation
    assert table.select(pl.sum_horizontal(PARTS)).to_series().to_numpy() == pytest.approx(table["change"].to_numpy())
    whole, published = table.filter(total="all"), result.totals.filter(total="all")[1:]
    assert whole["change", "births"].to_numpy() == pytest.approx(published["change", "births"].to_numpy())
    assert whole["observed"].to_numpy() == pytest.approx(np.diff(np.nansum(survey.reports, axis=0)[12:]))
    cells = table.filter(total="cell")
    assert cells["season"].abs().mean() > 3 * cells["own_sample"].abs().mean()
    assert result.explanation_chart(0, 0) is not None


def test_intervals_hold_the_truth(population):
    held = []
    for seed in range(4):
        survey = population(seed, turnover=0.003)
        values = np.where(survey.rng.random(survey.true.shape) < 0.8, survey.reports, np.nan)
        result = survey.run(values, stratum="region,weight", replicates=8)
        for name, truth in (("level", survey.truth[1:]), ("change", np.diff(survey.truth, axis=0))):
            lower, upper = (survey.grid(result, f"{name}_{end}")[1:] for end in ("lower", "upper"))
            held.append(((lower <= truth) & (truth <= upper)).mean())
    assert 0.92 < np.mean(held) < 0.999


def test_the_slopes_are_those_of_the_textbook_mixed_model():
    rng = np.random.default_rng(0)
    domain, predictors = np.sort(rng.integers(0, 3, 90)), rng.normal(size=(4, 90))
    changes, precision, variances = rng.normal(size=90), rng.uniform(1, 9, 90), rng.uniform(0.01, 1, (2, 4))
    variances[0, 0] = 1
    design = np.vstack([predictors, *(predictors * (domain == each) for each in range(3))])
    prior = np.concatenate([variances[0], *[variances[1]] * 3])
    solution = np.linalg.solve(design * precision @ design.T + np.diag(1 / prior), design @ (precision * changes))
    slopes, _ = Regression(domain, 3, 4)._slopes(predictors, changes, precision, variances)
    assert slopes == pytest.approx(solution[:4] + solution[4:].reshape(3, 4))
