"""Rows that a scan passes in place behave as the copies that the executor would build."""
import uuid

import pytest

from support.database import PARALLEL_SETTINGS

# t has a dropped column, TOASTed values, and tuples from before a column was added.
SETUP = """CREATE TABLE t (i int PRIMARY KEY, unused text, y float8, g text, a numeric, note text);
    ALTER TABLE t ALTER g SET STORAGE external, ALTER note SET STORAGE external;
    INSERT INTO t SELECT i, 'x', sin(i * i), repeat(chr(97 + i % 3), 1 + 3000 * (i % 3 / 2)),
        nullif(i % 11, 0), repeat('n', 3000 * (i % 2)) FROM generate_series(1, 200) i;
    ALTER TABLE t DROP unused, ADD b float8 DEFAULT 2.5;
    UPDATE t SET b = cos(i) WHERE i % 4 > 0;
    CREATE TABLE p (LIKE t INCLUDING STORAGE) PARTITION BY RANGE (i);
    CREATE TABLE same_layout PARTITION OF p FOR VALUES FROM (1) TO (100);
    CREATE TABLE other_layout (b float8, i int NOT NULL, y float8, g text, a numeric, note text);
    ALTER TABLE p ATTACH PARTITION other_layout DEFAULT;
    INSERT INTO p TABLE t;
    CREATE TABLE f AS SELECT linreg('y ~ a + b + g', t.*) m FROM t;
    CREATE TABLE by_group AS SELECT i % 2 k, linreg('y ~ a + b', t.*) m FROM t GROUP BY 1;
    CREATE FUNCTION modify_row(r t) RETURNS t LANGUAGE plpgsql
        AS 'BEGIN r.b := r.b + 1; RETURN r; END';
    ANALYZE"""
PREDICTION = "linreg_predict((TABLE f), t.*)"
QUERIES = [
    "SELECT i, linreg_predict(m, t.*) FROM t, f ORDER BY i",
    "SELECT i, linreg_predict(m, p.*) FROM p, f ORDER BY i",
    "SELECT i, linreg_predict(m, t.*) FROM t JOIN by_group ON k = i % 2 ORDER BY i",
    "SELECT k, linreg_predict(m, t.*) FROM by_group LEFT JOIN t ON i = k ORDER BY k",
    "SELECT k, (linreg_check(m, t.*)).reset_f::real FROM t JOIN by_group ON k = i % 2"
    " GROUP BY k ORDER BY k",
    "SELECT (linreg_robust(m, p.*, 'HC3')).std_err::real[] FROM p, f",
    "SELECT i, o.* FROM t, f, linreg_influence(m, t.*) o ORDER BY i",
    f"SELECT i FROM t WHERE {PREDICTION} > 0 ORDER BY i",
    f"SELECT {PREDICTION}, t FROM t WHERE i BETWEEN 10 AND 30 ORDER BY t",
    f"SELECT {PREDICTION}, lag(t) OVER (ORDER BY i), row_to_json(t)::text FROM t ORDER BY i",
    f"SELECT max({PREDICTION}), array_agg(t ORDER BY i)::text FROM t",
    f"SELECT {PREDICTION}, generate_series(1, 2) FROM t ORDER BY i, 2",
    f"SELECT {PREDICTION}, (SELECT max(k) FROM by_group WHERE k < i) FROM t ORDER BY i",
    "SELECT linreg_predict(m, modify_row(t)), linreg_predict(m, t.*) FROM t, f ORDER BY i",
    "SELECT linreg_predict(m, t.*), linreg_predict(m, u.*) FROM t JOIN t u ON u.i = t.i + 1, f"
    " ORDER BY t.i",
    f"SELECT {PREDICTION} FROM t TABLESAMPLE bernoulli (50) REPEATABLE (1) ORDER BY i",
    f"SELECT {PREDICTION} FROM t WHERE ctid < '(1,1)' ORDER BY i FOR UPDATE"]
PLANS = ["SET enable_indexscan = off; SET enable_bitmapscan = off",
         "SET enable_seqscan = off; SET enable_hashjoin = off; SET enable_nestloop = off",
         "SET enable_seqscan = off; SET enable_indexscan = off; SET enable_nestloop = off",
         PARALLEL_SETTINGS]


@pytest.fixture(scope="module", autouse=True)
def create_tables(db):
    db.execute(SETUP)


@pytest.fixture(autouse=True)
def reset_session(db):
    db.execute("RESET ROLE; RESET ALL; SET jit = off")


def run_on_and_off(db, action):
    """Returns the results of action with linreg.enable_in_place_rows on and off."""
    results = []
    for setting in "on", "off":
        db.execute(f"SET linreg.enable_in_place_rows = {setting}")
        results.append(action())
    return results


@pytest.mark.parametrize("settings", PLANS)
def test_results_are_equal(db, settings):
    db.execute(settings)
    for query in QUERIES:
        actual, expected = run_on_and_off(db, lambda: db.fetch_rows(query))
        assert actual == expected != [], query


@pytest.mark.parametrize("query", [
    "SELECT linreg_predict(m, t.*) FROM same_layout t, by_group WHERE k = 0",
    "SELECT linreg_predict(m, p.*) FROM p, by_group WHERE k = 0 AND i < 100",
    "SELECT FROM same_layout t WHERE linreg_predict((SELECT m FROM by_group LIMIT 1), t.*) > 0"])
def test_unused_toasted_columns_are_not_read(db, query):
    def count_blocks():
        db.execute(query)
        [result] = db.fetch_value(f"EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) {query}")
        return result["Plan"]["Shared Hit Blocks"] + result["Plan"]["Shared Read Blocks"]

    db.execute("SET enable_material = off")
    in_place, copied = run_on_and_off(db, count_blocks)
    assert in_place < 20 and copied > 100


def test_stored_rows_are_complete(db):
    db.execute("BEGIN")
    db.execute("CREATE TABLE saved AS SELECT t AS r, linreg_predict(m, t.*) FROM t, f")
    expected = db.fetch_column("SELECT t::text FROM t ORDER BY i")
    db.execute("ALTER TABLE t ALTER b DROP DEFAULT; TRUNCATE t")
    actual = db.fetch_column("SELECT r::text FROM saved ORDER BY (r).i")
    db.execute("ROLLBACK")
    assert actual == expected


def test_update_and_scrolling_cursor(db):
    def run_statements():
        db.execute(f"BEGIN; DECLARE c SCROLL CURSOR FOR SELECT t, {PREDICTION} FROM t")
        rows = db.fetch_rows("FETCH 9 c") + db.fetch_rows("FETCH BACKWARD 5 c")
        rows += db.fetch_rows("UPDATE t SET y = linreg_predict(m, t.*) FROM f RETURNING i, y")
        db.execute("ROLLBACK")
        return rows

    actual, expected = run_on_and_off(db, run_statements)
    assert actual == expected and len(actual) == 214


def test_privileges_and_row_security(db):
    role = f"reader_{uuid.uuid4().hex[:12]}"
    query = f"SELECT i, {PREDICTION} FROM t WHERE {PREDICTION} > -9 ORDER BY i"
    expected = [row for row in db.fetch_rows(query) if row.i % 5 == 0]
    db.execute(f"""CREATE ROLE {role}; GRANT SELECT ON f TO {role};
        GRANT SELECT (i, y, a, b, g) ON t TO {role}""")
    try:
        db.execute(f"SET ROLE {role}")
        assert run_on_and_off(db, lambda: db.expect_error(query).sqlstate) == ["42501"] * 2
        db.execute(f"""RESET ROLE; GRANT SELECT ON t TO {role};
            ALTER TABLE t ENABLE ROW LEVEL SECURITY;
            CREATE POLICY fifths ON t TO {role} USING (i % 5 = 0); SET ROLE {role}""")
        assert run_on_and_off(db, lambda: db.fetch_rows(query)) == [expected] * 2
        db.execute(f"""RESET ROLE;
            REVOKE EXECUTE ON FUNCTION linreg_predict(linreg_model, record) FROM PUBLIC;
            SET ROLE {role}""")
        assert run_on_and_off(db, lambda: db.expect_error(query).sqlstate) == ["42501"] * 2
    finally:
        db.execute(f"""RESET ROLE; DROP OWNED BY {role}; DROP ROLE {role};
            GRANT EXECUTE ON FUNCTION linreg_predict(linreg_model, record) TO PUBLIC""")
