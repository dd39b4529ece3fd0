"""The pg_regress suite, which `make installcheck` runs too."""
import pathlib
import subprocess

import pytest

from support import REPOSITORY_ROOT
from support.database import run_pg_config


@pytest.mark.parametrize("name",
                         sorted(path.stem for path in (REPOSITORY_ROOT / "sql").glob("*.sql")))
def test_regress(name, tmp_path):
    pg_regress = pathlib.Path(run_pg_config("--pgxs")).parents[1] / "test/regress/pg_regress"
    result = subprocess.run([
        pg_regress, f"--inputdir={REPOSITORY_ROOT}", f"--outputdir={tmp_path}",
        f"--bindir={run_pg_config('--bindir')}", "--load-extension=linreg", "--encoding=UTF8",
        "--no-locale", name
    ], text=True, capture_output=True)
    differences = tmp_path / "regression.diffs"
    assert result.returncode == 0, differences.read_text() if differences.exists(
    ) else result.stderr
