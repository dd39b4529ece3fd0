"""The fused scan runs aggregates that are not linreg's as PostgreSQL's Agg node does."""
import pytest

from support.database import PARALLEL_SETTINGS
from support.fused_scan import assert_same_error, assert_same_results

FIT = "(linreg(y, x)).n"


@pytest.fixture(scope="module", autouse=True)
def create_objects(db):
    db.execute("""CREATE TABLE t AS SELECT i AS id, i % 7 AS g, sin(i) AS x, cos(i) AS y,
            CASE WHEN i % 7 > 0 AND i % 5 > 0 THEN i / 8.0 END AS amount,
            CASE WHEN i % 7 > 0 THEN repeat(md5(i::text), 1 + 200 * (i % 50 = 0)::int) END AS label
        FROM generate_series(1, 2000) i; ANALYZE t;

        CREATE FUNCTION count_null(int8, anyelement) RETURNS int8 LANGUAGE plpgsql IMMUTABLE
            PARALLEL SAFE AS 'BEGIN RETURN $1 + ($2 IS NULL)::int; END';
        CREATE AGGREGATE null_count(anyelement) (
            SFUNC = count_null, STYPE = int8, INITCOND = 0, COMBINEFUNC = int8pl, PARALLEL = SAFE);

        CREATE AGGREGATE row_count(*) (
            SFUNC = int8inc, STYPE = int8, INITCOND = 0, COMBINEFUNC = int8pl, PARALLEL = SAFE);

        CREATE FUNCTION widen_range(bounds anyarray, item anyelement) RETURNS anyarray
            LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE AS 'BEGIN bounds[1] = least(bounds[1], item);
                bounds[2] = greatest(bounds[2], item); RETURN bounds; END';
        CREATE FUNCTION merge_ranges(anyarray, anyarray) RETURNS anyarray LANGUAGE sql IMMUTABLE
            STRICT PARALLEL SAFE AS 'SELECT widen_range(widen_range($1, $2[1]), $2[2])';
        CREATE AGGREGATE value_range(anyelement) (
            SFUNC = widen_range, STYPE = anyarray, COMBINEFUNC = merge_ranges, PARALLEL = SAFE);

        CREATE AGGREGATE collect(anycompatible) (SFUNC = array_append, STYPE = anycompatiblearray,
            INITCOND = '{}', COMBINEFUNC = array_cat, PARALLEL = SAFE)""")


@pytest.mark.parametrize("settings", ["", PARALLEL_SETTINGS], ids=["serial", "parallel"])
@pytest.mark.parametrize("calls", [
    "avg(amount), sum(amount), stddev(amount), avg(id::int8), avg(id * interval '1 second')",
    "min(label), max(label COLLATE \"C\"), count(label), max(amount), max(ARRAY[g, id])",
    "avg(id::float8), regr_sxy(id, 0), bit_or(id), bool_and(amount > 1)",
    "sum(amount) FILTER (WHERE g = 3), min(label) FILTER (WHERE id < 0)",
    "null_count(label), null_count(amount), row_count(*)",
    "value_range(label), value_range(amount), cardinality(collect(label))",
], ids=["internal", "strict", "initial values", "filter", "user-defined", "expanded"])
def test_same_results(db, calls, settings):
    db.execute(settings)
    for suffix in "", "WHERE id + 0 < 0", "GROUP BY g ORDER BY min(id)":
        assert_same_results(db, f"SELECT {FIT}, {calls} FROM t {suffix}")


def test_having_and_rescans(db):
    assert_same_results(db, f"""SELECT k, s.* FROM generate_series(1, 3) k, LATERAL (
        SELECT g, {FIT}, sum(amount * k) FROM t GROUP BY g HAVING max(id) % 3 < k) s
        ORDER BY 1, 2""")


def test_stored_statistics_are_merged_beside_a_fit(db):
    db.execute("""CREATE TABLE stored AS SELECT g, avg(x) AS x, avg(y) AS y,
        linreg_stats('y ~ x + factor(id)', t.*) AS stats FROM t WHERE id < 60 GROUP BY g, id % 2""")
    assert_same_results(db, f"SELECT {FIT}, (linreg_ols(linreg_merge(stats))).n FROM stored")


def test_a_strict_function_that_returns_null_is_not_called_again(db):
    db.execute("""CREATE FUNCTION add_until_100(int, int) RETURNS int LANGUAGE sql STRICT
            RETURN CASE WHEN $2 <> 100 THEN $1 + $2 END;
        CREATE AGGREGATE sum_until_100(int) (
            SFUNC = add_until_100, STYPE = int, COMBINEFUNC = int4pl)""")
    rows = assert_same_results(db, f"SELECT sum_until_100(id), {FIT} FROM t GROUP BY g ORDER BY g")
    assert [row[0] is None for row in rows] == [g == 100 % 7 for g in range(7)]


def test_a_function_that_was_made_strict_is_rejected(db):
    db.execute("""CREATE FUNCTION append_number(text, int) RETURNS text LANGUAGE sql
            RETURN $1 || $2;
        CREATE AGGREGATE numbers(int) (SFUNC = append_number, STYPE = text, COMBINEFUNC = textcat);
        ALTER FUNCTION append_number STRICT""")
    assert_same_error(db, f"SELECT {FIT}, numbers(id) FROM t", "42P13")


def test_errors_in_functions_and_arguments(db):
    assert_same_error(db, f"SELECT {FIT}, sum(1 / g) FROM t", "22012")
    assert_same_error(db, f"SELECT {FIT}, sum(1e308::float8 + x) FROM t", "22003")
    assert_same_results(db, f"SELECT {FIT}, sum(10 / g) FILTER (WHERE g > 0) FROM t")


@pytest.mark.parametrize("function", ["owned_sum(numeric)", "numeric_avg_accum", "abs(numeric)",
                                      "numeric_avg_serialize"])
def test_execute_privileges(db, function):
    """The caller needs the aggregate and its arguments, and its owner the support functions."""
    role = f"{db.name}_{function.split('(')[0]}"
    db.execute(f"""DROP AGGREGATE IF EXISTS owned_sum(numeric); CREATE ROLE {role};
        CREATE AGGREGATE owned_sum(numeric) (SFUNC = numeric_avg_accum, STYPE = internal,
            COMBINEFUNC = numeric_avg_combine, SERIALFUNC = numeric_avg_serialize,
            DESERIALFUNC = numeric_avg_deserialize, FINALFUNC = numeric_sum, PARALLEL = SAFE);
        ALTER AGGREGATE owned_sum(numeric) OWNER TO {role}; GRANT SELECT ON t TO {role};
        {PARALLEL_SETTINGS}; SET ROLE {role}""")
    query = f"SELECT {FIT}, owned_sum(abs(amount)) FROM t"
    assert_same_results(db, query)
    db.execute(f"""RESET ROLE; REVOKE EXECUTE ON FUNCTION {function} FROM PUBLIC, {role};
        SET ROLE {role}""")
    try:
        assert_same_error(db, query, "42501")
    finally:
        db.execute(f"RESET ROLE; GRANT EXECUTE ON FUNCTION {function} TO PUBLIC")
