"""Business surveys: the sample, its estimates and their release."""

from stratune.core.commands import Command

COMMANDS = {
    "estimate": Command(
        "business.api.estimation", "EstimateResult", "Estimate levels and changes from a panel sample."
    ),
    "rebenchmark": Command(
        "business.api.rebenchmarking", "RebenchmarkResult", "Align saved estimates with a later census."
    ),
    "sample": Command("business.sampling.api", "SampleResult", "Draw a stratified sample of employers from a frame."),
}
