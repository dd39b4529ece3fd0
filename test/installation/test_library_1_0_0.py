"""Tables and indexes that the library of 1.0.0 wrote to disk work with the current library.

scripts/check-upgrade builds that library and runs this test. UPDATE_SAMPLES=1 rewrites the dump and
the results in test/data/database-1.0.0 with it.
"""
import contextlib
import json
import os
import pathlib
import re
import shutil
import subprocess

import pytest

from support.database import create_database
from support.database_1_0_0 import (DIRECTORY, assert_results_of_1_0_0, collect_results,
                                    restore_dump)
from support.releases import UPDATE_STATEMENT, create_release_database, get_server_directory


@contextlib.contextmanager
def install_library(path):
    """Replaces the server's linreg.so with path, for the sessions that load it in this context."""
    library = get_server_directory("--pkglibdir") / "linreg.so"
    backup = library.rename(library.with_suffix(".backup"))
    try:
        shutil.copyfile(path, library)
        library.chmod(0o755)
        yield
    finally:
        backup.replace(library)


def run_script(db, script):
    """Runs script in a new session, which loads the library that is installed now."""
    result = db.run_psql(script, "--no-align", "--tuples-only")
    assert result.returncode == 0, result.stderr
    return result.stdout


def write_samples(dump, results):
    # Remove comments, blank lines, and \restrict, which older psql versions lack.
    statements = re.sub(r"^(--.*|\\(un)?restrict .*|)\n", "", dump, flags=re.M)
    (DIRECTORY / "dump.sql").write_text(statements)
    views = (f"{json.dumps(view)}: [\n" + ",\n".join(map(json.dumps, rows)) + "]"
             for view, rows in results.items())
    (DIRECTORY / "results.json").write_text("{" + ",\n".join(views) + "}\n")


def check_indexes(db):
    """Verifies that each btree index, expression indexes too, has an entry for every row."""
    assert run_script(db, """BEGIN; CREATE EXTENSION amcheck;
        SELECT count(bt_index_check(c.oid, heapallindexed => true)) FROM pg_class c, pg_am a
        WHERE a.oid = relam AND amname = 'btree'
            AND relnamespace::regnamespace IN ('public', 'live');
        ROLLBACK""") == "8\n"


def test_library_is_replaced_under_an_existing_database():
    if "LINREG_LIBRARY_1_0_0" not in os.environ:
        pytest.skip("scripts/check-upgrade builds the library of 1.0.0 and runs this test")
    with contextlib.ExitStack() as stack:
        with install_library(pathlib.Path(os.environ["LINREG_LIBRARY_1_0_0"])):
            db = stack.enter_context(create_release_database("1.0.0"))
            run_script(db, (DIRECTORY / "create.sql").read_text())
            assert run_script(
                db, "SELECT DISTINCT get_byte(linreg_stats_send(s), 1) FROM statistics") == "1\n"
            dump = subprocess.check_output(["pg_dump", "--no-owner", db.name], text=True)
            if os.environ.get("UPDATE_SAMPLES"):
                write_samples(dump, collect_results(db.name))
            assert_results_of_1_0_0(db.name)

        assert run_script(db, "SELECT get_byte(linreg_stats_send(linreg_stats(1, 1)), 1)") == "2\n"
        assert_results_of_1_0_0(db.name)
        check_indexes(db)
        run_script(db, UPDATE_STATEMENT)
        assert_results_of_1_0_0(db.name)
        check_indexes(db)

    with create_database(install=False) as restored:
        restore_dump(restored, dump)
        assert_results_of_1_0_0(restored.name)
