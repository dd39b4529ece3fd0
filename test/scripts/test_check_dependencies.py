"""scripts/check-dependencies accepts a valid source tree, and reports a violation of each rule."""
import subprocess

import pytest

from support import REPOSITORY_ROOT

VALID_TREE = {
    "core/base/dd.h": "#include <math.h>\n#include <boost/math/tools/config.hpp>",
    "core/stats/gram.h": '#include "core/base/dd.h"',
    "core/stats/gram.c": '#include "core/stats/gram.h"',
    "core/stats/stats.h": '#include "core/stats/gram.h"',
    "core/estimators/ols/ols.h": "",
    "core/estimators/penalized/path.h": '#include "core/estimators/ols/ols.h"',
    "core/estimators/selection/sweep.h": '#include "core/estimators/ols/ols.h"',
    "formula/parser/ast.h": '/* PG_VERSION_NUM\n#include "postgres.h"\n*/ // PG_VERSION_NUM',
    "pg/compat/version.h": '#include "postgres.h"\n#if PG_VERSION_NUM >= 160000\n#endif',
    "scan/plan.h": '#include "nodes/plannodes.h"',
    "scan/planner/hook.h": '#include "scan/plan.h"',
    "module.c": '#include "scan/planner/hook.h"',
}


def run_checker(source_directory, files):
    """Writes files, a dict from path to text, and returns the violations that the script prints."""
    for name, text in files.items():
        path = source_directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    result = subprocess.run([REPOSITORY_ROOT / "scripts/check-dependencies", source_directory],
                            text=True, capture_output=True)
    violations = result.stderr.splitlines()
    assert result.returncode == (1 if violations else 0)
    return violations


def test_valid_tree_is_accepted(tmp_path):
    assert run_checker(tmp_path, VALID_TREE) == []


def test_empty_tree_is_rejected(tmp_path):
    assert run_checker(tmp_path, {}) == [f"{tmp_path}: expected source files, found none"]


@pytest.mark.parametrize("directory, header, target", [
    ("core/base", '"core/stats/gram.h"', "core/stats/gram.h"),
    ("core/base", "<core/stats/gram.h>", "core/stats/gram.h"),
    ("core/base", '"../stats/gram.h"', "core/stats/gram.h"),
    ("core/estimators/penalized", '"../selection/sweep.h"', "core/estimators/selection/sweep.h"),
    ("core/estimators/selection", '"../penalized/path.h"', "core/estimators/penalized/path.h"),
    ("formula/parser", '"pg/compat/version.h"', "pg/compat/version.h"),
    ("scan", '"scan/planner/hook.h"', "scan/planner/hook.h"),
])
def test_include_of_a_later_or_equal_layer_is_rejected(tmp_path, directory, header, target):
    files = VALID_TREE | {f"{directory}/new.c": f"/* Two\nlines. */\n#include {header}"}
    assert run_checker(tmp_path, files) == [
        f"{directory}/new.c:3: {directory} must not include {target}"]


@pytest.mark.parametrize("files, expected_cycle", [
    ({"core/stats/gram.c": '#include "core/stats/stats.h"'}, "gram stats gram"),
    ({"core/stats/gram.h": '#include "merge.h"', "core/stats/merge.h": "",
      "core/stats/merge.cpp": '#include "stats.h"'}, "gram merge stats gram"),
])
def test_include_cycle_is_rejected(tmp_path, files, expected_cycle):
    modules = [f"core/stats/{name}" for name in expected_cycle.split()]
    assert run_checker(tmp_path, VALID_TREE | files) == [f"include cycle: {' -> '.join(modules)}"]


@pytest.mark.parametrize("directory", ["tools", "core", "core/base/simd", "core/estimators/new"])
def test_unlisted_directory_is_rejected(tmp_path, directory):
    files = VALID_TREE | {f"{directory}/new.c": '#include "core/base/dd.h"'}
    assert run_checker(tmp_path, files) == [
        f"{directory}: directory is not listed in LAYERS of scripts/check-dependencies"]


@pytest.mark.parametrize("directory", ["core/base", "formula/parser"])
@pytest.mark.parametrize("header", ['"postgres.h"', "<postgres.h>", "<utils/array.h>"])
def test_postgresql_header_in_plain_c_is_rejected(tmp_path, directory, header):
    assert run_checker(tmp_path, VALID_TREE | {f"{directory}/new.c": f"#include {header}"}) == [
        f"{directory}/new.c:1: {directory.split('/')[0]} must not include the PostgreSQL or "
        f"unknown header {header[1:-1]}"]


@pytest.mark.parametrize("path", ["pg/support/new.c", "scan/new.h", "new.c"])
def test_version_macro_outside_compat_is_rejected(tmp_path, path):
    assert run_checker(tmp_path, VALID_TREE | {path: "#if PG_VERSION_NUM < 170000\n#endif"}) == [
        f"{path}:1: PG_VERSION_NUM is allowed only in pg/compat"]
