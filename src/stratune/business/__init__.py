"""Business surveys: the sample, its estimates and their release."""

from stratune.core.commands import Command

COMMANDS = {
    "estimate": Command(
        "business.api.estimation", "EstimateResult", "Estimate levels and changes from a panel sample."
    ),
    "rebenchmark": Command(
        "business.api.rebenchmarking", "RebenchmarkResult", "Align saved estimates with a later census."
    ),
    "publish": Command("business.publication.api", "PublishResult", "Make a release that is fit for the public."),
    "sample": Command("business.sampling.api", "SampleResult", "Draw a stratified sample of employers from a frame."),
}
