from contextlib import ExitStack

import pytest

from tests.drivers.rigs import connect, peer_for


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def rig(stack):
    def build(dialect, peer=None, **settings):
        return stack.enter_context(connect(dialect, peer or peer_for(dialect), **settings))

    return build


@pytest.fixture
def micromanager(require):
    require("mm_test_adapters")
    return require("pycromanager")
