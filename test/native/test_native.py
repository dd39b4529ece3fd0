"""A short, seeded run of the fuzz targets under sanitizers. `make fuzz` runs them longer."""
import subprocess

import pytest

from support import REPOSITORY_ROOT
from support.modules import build_native_program

RUN_COUNT = 2000


@pytest.fixture(scope="module")
def fuzz_program():
    return build_native_program("fuzz")


@pytest.mark.parametrize("target", ["stats", "model", "formula", "contrast"])
def test_mutated_input_is_rejected_or_usable(fuzz_program, target):
    seed_files = sorted(REPOSITORY_ROOT.glob(f"test/data/fuzz/{target}/*"))
    result = subprocess.run([fuzz_program, target, str(RUN_COUNT), "1", *seed_files],
                            capture_output=True, text=True, errors="replace", timeout=300)
    assert result.returncode == 0, result.stderr
    assert RUN_COUNT / 50 < int(
        result.stdout) < RUN_COUNT * 0.95, "expected 2% to 95% accepted inputs"
