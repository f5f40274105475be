"""The stated limits on input, under a memory cap. Just under one it works; far over, a quick refusal names it."""

from functools import partial

from drills import command_limits, gateway_limits
from drills.trial import Trial


def run(trial: Trial) -> str:
    parts = {"the gateway's limits": partial(gateway_limits.run, trial)}
    parts |= {limit.name: partial(command_limits.run, trial, limit) for limit in command_limits.LIMITS}
    trial.side_by_side(parts, 3)
    return f"{len(gateway_limits.LIMITS) + len(command_limits.LIMITS)} limits"
