"""The C unit tests of test/unit, which run under sanitizers and without PostgreSQL."""
import re
import subprocess

import pytest

from support import REPOSITORY_ROOT
from support.modules import build_native_program

TEST_NAMES = [name for path in sorted((REPOSITORY_ROOT / "test/unit").glob("*.c"))
              for name in re.findall(r"^UNIT_TEST\((\w+)\)", path.read_text(), re.MULTILINE)]
assert TEST_NAMES, "no UNIT_TEST was found in test/unit"


@pytest.fixture(scope="module")
def unit_program():
    return build_native_program("unit")


@pytest.mark.parametrize("name", TEST_NAMES)
def test_unit(unit_program, name):
    result = subprocess.run([unit_program, name], capture_output=True, text=True, timeout=300)
    assert result.returncode == 0, result.stderr
