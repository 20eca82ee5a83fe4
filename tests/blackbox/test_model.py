"""A quick set of the model's random histories. `make model` runs any number."""

import pytest

from tests.model.run import new_site, run_histories

HISTORIES_PER_LAKE = 5


@pytest.mark.parametrize("first_seed", range(0, 30, HISTORIES_PER_LAKE))
def test_every_snapshot_and_the_change_feed_equal_the_model(postgres, first_seed):
    with new_site(postgres) as site:
        outcome = run_histories(site, range(first_seed, first_seed + HISTORIES_PER_LAKE), 8, every_snapshot=True)
    assert not outcome.failures, "\n\n".join(f"seed {seed}\n{report}" for seed, report in outcome.failures.items())
    assert outcome.counts.total() >= 8 * HISTORIES_PER_LAKE
