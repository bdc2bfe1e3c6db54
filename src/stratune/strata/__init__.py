"""Homogeneous strata of nearly equal size: the problem, its constraints, solvers and proofs."""

from stratune.core.commands import Command

COMMANDS = {
    "stratify": Command("strata.api", "StratifyResult", "Group PSUs into homogeneous strata of near equal size."),
}
