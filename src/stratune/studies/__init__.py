"""Testing the methods: evaluation, the synthetic population, simulation and the demo."""

from stratune.core.commands import Command

COMMANDS = {
    "evaluate": Command("studies.api.evaluation", "EvaluateResult", "Score estimators against a census."),
    "simulate": Command(
        "studies.api.simulation", "SimulateResult", "Compare estimators over many samples from a population."
    ),
    "demo": Command("studies.api.demonstration", "DemoResult", "Run both papers' methods on built-in data."),
}
