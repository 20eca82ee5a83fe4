"""Timing several sides of one piece of work in turns, for engines whose speed drifts as they warm up."""

import itertools
import time
from collections.abc import Callable, Mapping

from bench.measure import Timing
from bench.report import Figure, median

# The harness keeps one connection, which is idle while an engine is timed.
PATIENT = ("--client-timeout", "3600")

# Does a piece of work once, checks its outcome, and returns the seconds that the work alone took.
Turn = Callable[[], float]


def take_turns(turns: Mapping[str, Turn], fewest_rounds: int, seconds: float) -> dict[str, Figure]:
    """The median of each side after a warm-up. The sides go through all of their orders, one in each round."""
    orders = itertools.cycle(itertools.permutations(turns))

    def stage(rounds: int) -> dict[str, list[float]]:
        samples: dict[str, list[float]] = {side: [] for side in turns}
        end = time.monotonic() + seconds
        for done in itertools.count():
            if done >= rounds and time.monotonic() >= end:
                break
            for side in next(orders):
                samples[side].append(turns[side]())
        return samples

    stage(1)
    return {side: median(side, Timing.of(times)) for side, times in stage(fewest_rounds).items()}
