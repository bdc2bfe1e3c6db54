"""The command `plan`."""

from itertools import product

import numpy as np
import polars as pl
import pytest

import stratune
from stratune.cli.main import main


def places(n=18, seed=0):
    """Two regions of PSUs whose sizes differ little, so that few are ever certain."""
    rng = np.random.default_rng(seed)
    return pl.DataFrame(
        {
            "id": [f"{place:03d}" for place in range(n)],
            "region": ["East", "West"] * (n // 2),
            "homes": rng.integers(4000, 6000, n),
            "rent": rng.normal(100, 10, n),
            "income": rng.normal(50, 4, n),
            "poor": rng.uniform(0.2, 0.3, n),
        }
    )


DESIGN = {"id": "id", "size": "homes", "variables": "rent", "by": "region", "tolerance": 1, "selection": "independent"}
DESIGN |= {"search_work": 0.03, "jobs": 1}
COSTS = {"psu_cost": 300, "interview_cost": {"East": 2, "West": 3}, "response_rate": 0.8}
PLAN = DESIGN | COSTS | {"targets": "income=3%;poor:region=0.12", "within_sd": "income=20", "proportions": "poor"}


def plan(**changes):
    return stratune.plan(**{"frame": places(), **PLAN} | changes)


def within_cv2(psus, variable, variances, rate):
    """The textbook's Σ N² S² (1 / m − 1 / N) / π, over the squared total."""
    homes, chances = psus["homes"].to_numpy(), psus["probability"].to_numpy()
    interviews = np.multiply.outer(0.8 * rate, homes / chances)
    return (1 / interviews - 1 / homes) @ (homes**2 * variances / chances) / (homes @ psus[variable].to_numpy()) ** 2


def test_the_plan_is_the_cheapest_of_all_designs_and_interviews():
    frame, interviews, options = places(), np.arange(1, 700), {"East": [], "West": []}
    for region, count in product(options, range(1, 8)):
        own = frame.filter(region=region)
        design = stratune.design(frame=own, **DESIGN, other_variables="income,poor", total_psus=count)
        between = dict(design.variance.select("variable", pl.col("cv") ** 2).iter_rows())
        psus, rates = design.psus, interviews / 0.8 / own["homes"].sum()
        poor = between["poor"] + within_cv2(psus, "poor", (psus["poor"] * (1 - psus["poor"])).to_numpy(), rates)
        share = own["homes"].cast(float).dot(own["income"]) / frame["homes"].cast(float).dot(frame["income"])
        income = (between["income"] + within_cv2(psus, "income", 400, rates)) * share**2
        costs = 300 * count + COSTS["interview_cost"][region] * interviews
        options[region].append(np.column_stack([costs, income])[poor <= 0.12**2])
    east, west = (np.vstack(rows) for rows in options.values())
    both = east[:, None] + west
    found = plan(frame_correlation=1)
    assert found.cost == both[both[..., 1] <= 0.03**2, 0].min()
    assert found.targets["met"].all() and found.targets["binding"].any()


def test_its_design_runs_and_samples_of_households_keep_the_promise(tmp_path):
    """The domain cuts across the PSUs and the groups, and its size is estimated too."""
    frame = places(32).with_columns(pair=pl.int_range(32) // 2 * 2 + 1000, coast=pl.int_range(32) % 3 == 0)
    frame = frame.with_columns(pl.col("coast").cast(pl.String), region=pl.col("pair") % 4)
    changes = {"psu": "pair", "selection": "balanced", "interview_cost": 2, "targets": "poor=5%;poor:coast=9%"}
    found = plan(frame=frame, **changes)
    design = stratune.design(found.save(tmp_path / "plan", report=False) / "design.toml", draws=4000, seed=1)
    assert design.n_selected == found.n_psus

    rng = np.random.default_rng(1)
    rows = design.draws.join(design.psus.select("psu", "within_rate", "weight"), "psu")
    rows = rows.join(design.members.select("id", "psu"), "psu").join(frame, "id").sort("draw", "id")
    first, second = rows.gather_every(2), rows.gather_every(2, 1)
    homes = (first["homes"] + second["homes"]).to_numpy()
    counts = np.rint(0.8 * first["within_rate"].to_numpy() * homes).astype(int)
    in_first = rng.hypergeometric(first["homes"], second["homes"], counts)
    taken = np.column_stack([in_first, counts - in_first]).ravel()
    n_poor = np.rint(rows["homes"] * rows["poor"]).to_numpy().astype(int)
    weights = (first["weight"].to_numpy() * homes / counts).repeat(2)
    rows = rows.with_columns(x=weights * taken, y=weights * rng.hypergeometric(n_poor, rows["homes"] - n_poor, taken))
    for domain, promised in found.targets.filter(added=False).select("domain", "frame_cv").iter_rows():
        inside = rows.filter(coast=domain) if domain else rows
        means = inside.group_by("draw").agg(pl.sum("y") / pl.sum("x"))["y"]
        assert means.std() / means.mean() == pytest.approx(promised, rel=0.05)


def test_a_fitted_variable_does_not_flatter_the_plan():
    target = {"targets": "rent=1.5%", "within_cv": "rent=0.2"}
    guarded, trusting = plan(**target), plan(**target, frame_correlation=1)
    assert guarded.cost > trusting.cost and guarded.targets["frame_cv"][0] < guarded.targets["cv"][0] <= 0.015
    copied = places().with_columns(copy="rent")
    assert plan(frame=copied, **target | {"targets": "copy=1.5%", "within_cv": "copy=0.2"}).cost > trusting.cost


def test_a_budget_buys_the_best_precision_and_says_what_the_targets_cost():
    cheapest = plan()
    poorer = plan(budget=0.7 * cheapest.cost)
    assert poorer.cost <= 0.7 * cheapest.cost and poorer.worst_ratio > 1.1 and not poorer.targets["met"].all()
    assert poorer.cost_of_targets == pytest.approx(cheapest.cost, rel=0.01)
    assert plan(budget=cheapest.cost).worst_ratio == pytest.approx(1, abs=0.005)
    assert cheapest.curve["cost"].is_sorted() and cheapest.curve["worst_ratio"].is_sorted(descending=True)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"targets": "income=0.01%"}, r"cannot all be met.*income \([\d.]+% at best.*Loosen that target to"),
        ({"max_psus": 2}, "with at most 2 PSUs.*leave out max_psus"),
        ({"max_psus": 1}, "the least for each group make 2"),
        ({"budget": 500}, "does not pay for the smallest sample.*costs 605"),
    ],
)
def test_no_plan_comes_with_the_cure(changes, message):
    with pytest.raises(stratune.InfeasibleError, match=message):
        plan(**changes)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"targets": "income=3"}, "such as 0.03 or 3%"),
        ({"targets": "rent=0.03"}, "how rent varies within a PSU"),
        ({"targets": "income:region:Wets=0.03"}, "Did you mean 'West'"),
        ({"within_sd": None, "proportions": "poor,income"}, "income, which is not from 0 to 1"),
        ({"proportions": [], "percentages": "poor"}, "never above 1"),
        ({"psu_cost": "East=3"}, "needs one value for West"),
        ({"previous": "folder"}, "cannot be planned for"),
    ],
)
def test_bad_settings_are_explained(changes, message):
    with pytest.raises(stratune.InputError, match=message):
        plan(**changes)


def test_the_planned_design_has_the_planned_psus_and_variance(in_demo):
    """Cheap PSUs make merged rural ones certain, which must not change how counties merge."""
    words = "plan demo/plan.toml --selection independent --workload population --search-work 0.001 --no-report --out p"
    assert main([*words.split(), "--psu-cost", "300"]) == 0
    found, design = stratune.load("p"), stratune.design("p/design.toml")
    promised = found.targets.filter(pl.col("by").is_null(), variable="poverty_rate")["between_cv"].item()
    assert design.variance.filter(variable="poverty_rate")["cv"].item() == pytest.approx(promised)
    assert design.psus["workload"].dot(design.psus["probability"]) == pytest.approx(found.n_interviews / 0.8, 0.01)
