"""The methods' order of accuracy, on the synthetic population."""

import stratune


def test_the_composite_beats_the_guards_which_beat_the_baselines():
    methods = ["design-weights", "robust", "loess", "composite-without-frame"]
    study = stratune.simulate(units=10_000, samples=6, coverage_samples=0, methods=methods, jobs=1)
    error = dict(study.methods.select("method", "change_error").rows())
    assert error["composite-without-frame"] < 0.98 * error["loess"]
    assert error["loess"] < 0.9 * error["robust"] < 0.9 * error["design-weights"]


def test_strong_seasons_are_not_trimmed_away():
    methods = ["design-weights", "robust", "loess"]
    study = stratune.simulate(scenario="seasonality", methods=methods, samples=4, coverage_samples=0, seed=3, jobs=1)
    *baselines, guarded = study.methods["rmse"]
    assert guarded < min(baselines)
