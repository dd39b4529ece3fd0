"""A dump made by release 1.0.0 restores, and gives that release's results.

test_library_1_0_0.py creates the dump and the expected results with the library of 1.0.0.
"""
from support.database import create_database
from support.database_1_0_0 import DIRECTORY, assert_results_of_1_0_0, restore_dump
from support.releases import UPDATE_STATEMENT, create_release_database

DUMP = (DIRECTORY / "dump.sql").read_text()


def test_dump_restores_into_the_current_version():
    with create_database(install=False) as db:
        restore_dump(db, DUMP)
        assert_results_of_1_0_0(db.name)


def test_results_are_the_same_before_and_after_the_update():
    with create_release_database("1.0.0") as db:
        restore_dump(db, DUMP)
        assert db.fetch_value(
            "SELECT extversion FROM pg_extension WHERE extname = 'linreg'") == "1.0.0"
        assert_results_of_1_0_0(db.name)
        db.execute(UPDATE_STATEMENT)
        assert_results_of_1_0_0(db.name)
