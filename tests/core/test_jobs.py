import os

import pytest

from stratune.core.jobs import worker_count


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs Linux")
def test_the_default_number_of_workers_follows_the_affinity():
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(allowed)})
    try:
        assert worker_count(None) == 1 and worker_count(3) == 3
    finally:
        os.sched_setaffinity(0, allowed)
