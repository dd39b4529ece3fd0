"""Restores, reads and checks the database of test/data/database-1.0.0."""
import contextlib
import json

from support import REPOSITORY_ROOT
from support.database import Database
from support.reference import assert_close

DIRECTORY = REPOSITORY_ROOT / "test/data/database-1.0.0"


def read_views(db, schema):
    """Returns the rows of each view and materialized view, without the models' detail fields."""
    def parse_row(text):
        return json.loads(text, object_hook=lambda row: {
            key: value for key, value in row.items() if key != "detail"})

    views = db.fetch_column("""SELECT oid::regclass::text FROM pg_class
        WHERE relnamespace = %s::regnamespace AND relkind IN ('v', 'm') ORDER BY 1""", [schema])
    # The first two columns of a view identify its rows.
    return {view: [parse_row(text) for text in db.fetch_column(
        f"SELECT to_json(v)::text FROM (SELECT * FROM {view} ORDER BY 1, 2) v")] for view in views}


def collect_results(database_name):
    """Reads the views before and after modify.sql, in a new session, and commits nothing."""
    db = Database(database_name, client_encoding="UTF8")
    with contextlib.closing(db.connection):
        db.execute("BEGIN; SET enable_seqscan = off; SET jit = off")
        results = read_views(db, "public") | read_views(db, "live")
        db.execute((DIRECTORY / "modify.sql").read_text())
        return results | {f"modified {view}": rows for view, rows in read_views(db, "live").items()}


def assert_results_of_1_0_0(database_name):
    expected = json.loads((DIRECTORY / "results.json").read_text())
    # CHANGELOG.md lists the fix of a clustered model's prediction limits.
    [clustered] = (row for row in expected["array_predictions"] if row["name"] == "clustered")
    del clustered["pred_low"], clustered["pred_high"]
    actual = collect_results(database_name)
    assert actual.keys() == expected.keys() and all(expected.values())
    assert_close(actual, expected, rel=1e-10, absolute=1e-20)


def restore_dump(db, dump):
    result = db.run_psql(dump)
    assert result.returncode == 0, result.stderr
