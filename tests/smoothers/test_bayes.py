import numpy as np
import pytest
from scipy import stats

from stratune.smoothers import bayes_model
from stratune.smoothers.fast_math import fast_exp, fast_log
from stratune.smoothers.options import SmootherOptions


def brute_force(r, w, tau, nu, alpha, log_sigma):
    """Posterior means of the weights with μ = 0, by summing over a grid of the given values and of each weight."""
    edges = np.geomspace(1, max(100, *w), 501)
    omega, width = np.sqrt(edges[1:] * edges[:-1]), np.diff(edges)
    tau, alpha, log_sigma = (axis.reshape(-1, 1, 1) for axis in np.meshgrid(tau, alpha, log_sigma))
    prior = stats.norm.pdf(omega, np.c_[w], tau**-0.5) * width
    joint = stats.t.pdf(np.c_[r], nu, scale=np.sqrt(np.exp(log_sigma) / omega**alpha)) * prior
    log_posterior = np.log(joint.sum(axis=2) / prior.sum(axis=2)).sum(axis=1)
    log_posterior += (stats.invgamma.logpdf(np.exp(log_sigma), 0.01, scale=0.01) + log_sigma).ravel()
    return np.average(joint @ omega / joint.sum(axis=2), axis=0, weights=np.exp(log_posterior - log_posterior.max()))


@pytest.mark.parametrize("number", range(7))
def test_agrees_with_long_jags_runs(oracle, fit_one, number):
    """Within 1% and three Monte Carlo standard errors of JAGS."""
    case = oracle["bayes"][number]
    fit = fit_one("bayes", np.array(case["r"]), np.array(case["w"]))
    assert fit.accurate.all()
    expected, error = np.array(case["mean"]["omega"]), np.array(case["error"]["omega"])
    assert (abs(fit.weights - expected) <= 0.01 * expected + 3 * error).all()
    for name in ["tau", "nu", "alpha", "log_sigma"]:
        assert abs(fit.parameters[name][0] - case["mean"][name]) <= 0.02 * case["mean"][name] + 3 * case["error"][name]


def test_finds_the_mode_in_which_an_outlier_loses_its_weight(fit_one):
    """Either σ grows to hold the outlier, or its weight falls from 20 to 1; a chain rarely crosses between the two."""
    r, w = np.array([1e7, 50, 3.5, -18, -3, -29, -3.5, -13, -11, 2]), np.array([20, 1.5, 45, 4, 45, 4, 90, 45, 20, 90])
    fit = fit_one("bayes", r, w, prior_tau=(0.15, 0.15), prior_nu=(30, 30), prior_mu=(0, 1e12))
    expected = brute_force(r, w, [0.15], 30, 0.01 + 2.49 * (np.arange(40) + 0.5) / 40, np.arange(26, 42, 0.4))
    assert 3 < expected[0] < 15
    assert fit.weights == pytest.approx(expected, rel=0.01)


def test_priors_are_settings(fit_one):
    r, w = np.array([30, -4, 9, 0.5, -25, 2]), np.array([1, 6, 6, 14, 20, 99.0])
    fit = fit_one("bayes", r, w, prior_tau=(0.02, 0.3), prior_nu=(4, 4), prior_mu=(0, 1e12), prior_alpha=(1.5, 1.5))
    expected = brute_force(r, w, 0.02 + 0.28 * (np.arange(30) + 0.5) / 30, 4, [1.5], np.arange(2, 14, 0.4))
    assert fit.weights == pytest.approx(expected, rel=0.005)
    assert (fit.parameters["nu"], fit.parameters["alpha"]) == pytest.approx((4, 1.5))


def test_a_failed_fit_is_redone_and_flagged_if_it_fails_again(fit_one, monkeypatch):
    r, w = np.array([30, -4, 9, 0.5, -25, 2]), np.array([1, 6, 6, 14, 20, 99.0])
    fits = []
    for tolerances in [(1, 0), (0, 1), (0, 0)]:
        efforts = [
            bayes_model.Accuracy(draws, 1.6, tolerance) for draws, tolerance in zip((32, 256), tolerances, strict=True)
        ]
        monkeypatch.setattr(bayes_model, "_EFFORTS", efforts)
        fits.append(fit_one("bayes", r, w))
    assert [fit.accurate[0] for fit in fits] == [True, True, False]
    assert fits[0].parameters["effective_draws"] < 256 < fits[1].parameters["effective_draws"]
    assert fits[1].parameters["error"] < fits[0].parameters["error"]


def test_the_diagnostic_sees_a_coarse_quadrature(fit_one, monkeypatch):
    monkeypatch.setattr(bayes_model, "_EFFORTS", [bayes_model.Accuracy(512, 8.0, 0.003)])
    assert not fit_one("bayes", np.array([30, -4, 9, 0.5]), np.array([1, 4, 6, 14.0])).accurate[0]


def test_fast_exp_and_log():
    x = np.linspace(-60, 60, 1001, dtype=np.float32)
    assert [fast_exp(value) for value in x] == pytest.approx(np.exp(x.astype(float)), rel=1e-5, abs=0)
    assert [fast_log(value) for value in np.exp(x)] == pytest.approx(x, rel=3e-7, abs=3e-7)


def large_group(kind):
    random = np.random.default_rng(0)
    w = random.uniform(3, 4, 3000) if kind == "calibrated" else random.choice([1.0, 4, 14, 60, 150], 3000)
    return random.standard_t(3, 3000) * 400 / w * (random.random(3000) < (0.4 if kind == "tied" else 1)), w


@pytest.mark.parametrize("kind", ["classes", "tied", "calibrated"])
def test_pooling_a_large_group_moves_no_weight_by_more_than_the_tolerance(fit_one, monkeypatch, kind):
    r, w = large_group(kind)
    assert len(np.unique(bayes_model.pooled(r, w)[0])) < 0.7 * len(np.unique(r))
    fit = fit_one("bayes", r, w)
    monkeypatch.setattr(bayes_model, "MOST_UNPOOLED", len(w))
    assert fit.weights == pytest.approx(fit_one("bayes", r, w).weights, rel=0.003)


def test_a_large_groups_fit_depends_on_neither_the_row_order_nor_other_groups(fit_one):
    r, w = large_group("classes")
    order, starts = np.random.default_rng(1).permutation(len(w)), np.array([0, 9, 9 + len(w)])
    beside = bayes_model.fit_groups(np.r_[r[:9], r[order]], np.r_[w[:9], w[order]], starts, SmootherOptions())
    assert np.array_equal(beside.weights[9:], fit_one("bayes", r, w).weights[order])
