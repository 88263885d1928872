import gc
import itertools
import os
import re
import socket
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# For the slow references in benchmarks/. Last, so that the checkout hides no installed package.
sys.path.append(str(Path(__file__).parents[1]))


def claim_domain(claim):
    """A domain that no other test process has. The claim lasts as long as its socket."""
    for offset in range(80):
        domain = 20 + (os.getpid() + offset) % 80
        with suppress(OSError):
            claim.bind(f"\0active_tactile_test_domain_{domain}")
            return domain
    raise RuntimeError("every ROS domain for tests is taken")


# Tests send nothing off this machine, and keep out of a running stack's domain.
os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
os.environ.pop("ROS_STATIC_PEERS", None)
_claim = socket.socket(socket.AF_UNIX)
os.environ["ROS_DOMAIN_ID"] = str(claim_domain(_claim))
os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=50,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")

_numbers = itertools.count()
_REAL_TIME = re.compile(
    r"active_tactile\.nodes|_emulator|emulated_hand|\"demo\"|\"replay\""
    r"|^from (browsing|commands|graph_probe|launching|robot_bench) ",
    re.MULTILINE,
)


@cache
def runs_in_real_time(module):
    return bool(_REAL_TIME.search(module.read_text()))


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """`make test` runs whatever starts nodes or emulators after the rest."""
    for item in items:
        if runs_in_real_time(item.path):
            item.add_marker(pytest.mark.realtime)


@pytest.fixture(autouse=True, scope="module")
def short_collections():
    """Emulators run in this process, where a long sweep of the heap looks like a pulled cable."""
    gc.unfreeze()
    gc.collect()
    gc.freeze()


@pytest.fixture
def namespace():
    return f"test_{os.getpid()}_{next(_numbers)}"


@pytest.fixture
def stack(namespace):
    from active_tactile.nodes.clients.stack import ISOLATION, open_stack

    with open_stack(namespace, remappings=ISOLATION) as nodes:
        yield nodes
