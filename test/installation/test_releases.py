"""The version is the same everywhere, and every earlier release upgrades to a fresh install."""
import json
import re
import subprocess

import pytest

from support import REPOSITORY_ROOT
from support.database import create_database
from support.releases import (create_release_database, get_script_path, install_script,
                              read_release_script)

CURRENT_VERSION, *EARLIER_VERSIONS = re.findall(r"^## (\d+\.\d+\.\d+)",
                                                (REPOSITORY_ROOT / "CHANGELOG.md").read_text(),
                                                re.M)


def dump_definitions(version):
    """Installs version, updates it, and returns the pg_dump output of the extension's objects."""
    with create_database(install=False) as db:
        db.execute(f"CREATE EXTENSION linreg VERSION '{version}'; ALTER EXTENSION linreg UPDATE")
        # pg_dump omits an extension's members.
        db.execute("""DELETE FROM pg_depend WHERE deptype = 'e'
            AND refobjid = (SELECT oid FROM pg_extension WHERE extname = 'linreg')""")
        dump = subprocess.check_output(["pg_dump", "--schema-only", db.name], text=True)
    return [line for line in dump.splitlines() if not line.startswith("\\")]


def test_versions_agree(db):
    meta = json.loads((REPOSITORY_ROOT / "META.json").read_text())
    installed = db.fetch_value("SELECT extversion FROM pg_extension WHERE extname = 'linreg'")
    assert meta["version"] == meta["provides"]["linreg"]["version"] == installed == CURRENT_VERSION


def test_earlier_releases_upgrade_to_a_fresh_install():
    """upgrades/ keeps the install script of each release that the changelog lists."""
    expected = dump_definitions(CURRENT_VERSION)
    assert any(line.startswith("CREATE AGGREGATE public.linreg(") for line in expected)
    assert "1.0.0" in EARLIER_VERSIONS
    for version in EARLIER_VERSIONS:
        with install_script(version, read_release_script(version)):
            assert dump_definitions(version) == expected, version


@pytest.mark.parametrize("upgrade, complete", [("IMMUTABLE", True), ("STABLE", False)])
def test_incomplete_upgrade_is_detected(upgrade, complete):
    old = get_script_path(CURRENT_VERSION).read_text() + "ALTER FUNCTION linreg_ols VOLATILE;"
    with install_script("0.0.1", old), \
            install_script(f"0.0.1--{CURRENT_VERSION}", f"ALTER FUNCTION linreg_ols {upgrade};"):
        assert (dump_definitions("0.0.1") == dump_definitions(CURRENT_VERSION)) == complete


def test_second_scans_work_in_views_before_and_after_the_update():
    """1.0.0 declares their states as internal. Partitions exercise its serialization functions."""
    with create_release_database("1.0.0") as db:
        db.execute("""
            CREATE TABLE t (i int, y float8, x float8) PARTITION BY HASH (i);
            CREATE TABLE t0 PARTITION OF t FOR VALUES WITH (MODULUS 2, REMAINDER 0);
            CREATE TABLE t1 PARTITION OF t FOR VALUES WITH (MODULUS 2, REMAINDER 1);
            INSERT INTO t SELECT i, sin(i), cos(i * i) FROM generate_series(1, 50) i;
            CREATE TABLE f AS SELECT linreg(y, x) m FROM t;
            CREATE VIEW v AS SELECT linreg_robust((TABLE f), y, x, 'HC3'),
                linreg_check((TABLE f), y, x), linreg_plot((TABLE f), y, x) FROM t;
            SET enable_partitionwise_aggregate = on; SET cpu_tuple_cost = 10""")
        assert "Partial Aggregate" in db.explain("TABLE v")
        before = db.fetch_row("TABLE v")
        db.execute("ALTER EXTENSION linreg UPDATE")
        assert None not in before and db.fetch_row("TABLE v") == before
