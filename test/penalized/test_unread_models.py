"""linreg_path and linreg_cv build only the models that a query reads."""
import pytest

STATS = "(SELECT linreg_merge(s) FROM folds)"
CALLS = {"linreg_cv": "linreg_cv(ARRAY(SELECT s FROM folds), 0.5, n_lambdas => 12)",
         "linreg_path": f"linreg_path({STATS}, 0.5, n_lambdas => 12)"}


@pytest.fixture(scope="module", autouse=True)
def create_folds(db):
    db.execute("""SELECT setseed(0.5); CREATE TABLE folds AS
        SELECT linreg_stats(x[1] + random(), x) AS s
        FROM (SELECT i, ARRAY(SELECT random() + 0 * i FROM generate_series(1, 40)) AS x
            FROM generate_series(1, 90) i OFFSET 0) q GROUP BY i % 3""")
    for name, call in CALLS.items():
        db.execute(f"CREATE TABLE all_{name} AS SELECT * FROM {call}")


@pytest.mark.parametrize("query", [
    "SELECT model FROM {} r WHERE lambda < 0.05",
    "SELECT r FROM {} r WHERE lambda < 0.05",
    "SELECT lambda FROM {} r WHERE (model).rank > 3",
    "SELECT lambda FROM {} r WHERE lambda < 0.05 AND (model).rank > 3",
    "SELECT lambda FROM {} r WHERE lambda > 0.05 OR (model).rank > 9",
    "SELECT lambda FROM {} r WHERE r::text LIKE '%elastic%'",
    "SELECT lambda FROM {} r WHERE EXISTS (SELECT FROM folds WHERE s <> model::linreg_stats)",
    "SELECT lambda FROM {} r ORDER BY (model).rss LIMIT 3",
    """SELECT (SELECT max((model).rss) FROM {} r WHERE lambda < bound)
        FROM unnest('{{0.001, 0.05, 9}}'::float8[]) bound""",
    "SELECT a.model FROM {0} a, {0} b WHERE a.lambda = b.lambda AND b.lambda < 0.05"])
@pytest.mark.parametrize("name", CALLS)
def test_results_equal_those_of_all_rows(db, name, query):
    actual, expected = (
        db.fetch_column(f"SELECT q::text FROM ({query.format(source)}) q ORDER BY 1")
        for source in (CALLS[name], f"all_{name}"))
    assert actual == expected and len(expected) > 1


@pytest.mark.parametrize("query, spills", [
    ("SELECT mse FROM {}", False), ("SELECT model FROM {} WHERE is_best OR is_1se", False),
    ("SELECT model FROM {}", True), ("SELECT model FROM {} WITH ORDINALITY", True)])
def test_unread_models_are_not_stored(db, query, spills):
    db.execute("SET work_mem = '128kB'")
    [result] = db.fetch_value(
        f"EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) {query.format(CALLS['linreg_cv'])}")
    assert (result["Plan"]["Temp Written Blocks"] > 0) == spills
