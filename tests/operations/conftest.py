import pytest

from tests.operations.stack import NAMES, Stack


@pytest.fixture(scope="package")
def stack(tmp_path_factory):
    stack = Stack(tmp_path_factory.mktemp("stack"))
    try:
        stack.start(*NAMES)
        yield stack
    finally:
        stack.kill(*list(stack.processes))
