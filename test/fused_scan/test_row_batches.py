"""Results do not depend on how rows are divided into batches, or on which source they come from."""
import pytest

from support.reference import assert_close


@pytest.fixture(autouse=True)
def reset_session(db):
    db.execute("DROP TABLE IF EXISTS t; RESET ALL")


@pytest.mark.parametrize("label", [
    "repeat(md5((i % 5)::text), 20)",
    "repeat((i % 5)::text, 9000)",
    "(i % 5 * 1.5)::numeric",
    "date '2020-01-01' + i % 5",
], ids=["inline_text", "compressed_text", "numeric", "date"])
def test_labels_stay_valid_until_their_batch_is_flushed(db, label):
    """The filters make the aggregates' batches fill at different rows."""
    db.execute(f"""CREATE TABLE t AS SELECT i, i % 3 AS g, {label} AS c, 2 + sin(i) AS x,
                       CASE WHEN i % 11 > 0 THEN cos(i * i) END AS y
                   FROM generate_series(1, 3000) i; ANALYZE t""")
    query = """SELECT linreg_stats('y ~ log(x) * factor(c)', t.*)::text,
                      (linreg_stats('y ~ factor(c) + factor(abs(g - 1))', t.*)
                           FILTER (WHERE i % 7 < 2))::text
               FROM t GROUP BY g ORDER BY g"""
    assert "Custom Scan (linreg)" in db.explain(query)
    batched = db.fetch_rows(query)
    db.execute("SET linreg.enable_fused_scan = off")
    assert len(batched) == 3 and batched == db.fetch_rows(query)


@pytest.mark.parametrize("fused", ["on", "off"])
def test_groups_with_different_array_lengths_alternate(db, fused):
    """Consecutive rows change the source, also after each group has a block buffer."""
    db.execute(f"""SET linreg.enable_fused_scan = {fused}; SET enable_sort = off;
        CREATE TABLE t AS SELECT i % 2 AS g, 1 + 2 * sin(i) + 3 * cos(i) * (i % 2) AS y,
            CASE WHEN i % 10 < 2 THEN NULL WHEN i % 2 = 0 THEN ARRAY[sin(i)]
                 ELSE ARRAY[sin(i), cos(i)] END AS x
        FROM generate_series(1, 2000) i; ANALYZE t""")
    first, second = db.fetch_models("SELECT linreg(y, x) FROM t GROUP BY g ORDER BY g")
    assert_close(first.coef, [1, 2])
    assert_close(second.coef, [1, 2, 3])
    assert [(model.n, model.n_skipped) for model in (first, second)] == [(800, 200)] * 2


KEY_LEVELS = {
    "text": ["", "a", "ab", "aab", "abb", "abcd", "abcdabcd", "abcdabce", "abcdabcda", "é" * 8,
             "x" * 17, "x" * 8 + "y" + "x" * 8, "x" * 200, "x" * 100 + "y" + "x" * 99],
    "char(5)": ["a", "ab", "abcde"],
    "name": ["a", "a_long_identifier"],
    '"char"': ["a", "b"],
    "boolean": ["false", "true"],
    "smallint": ["-32768", "0", "7"],
    "integer": ["-1", "0", "2147483647"],
    "bigint": ["-1", "4294967295", "9007199254740992", "9007199254740993"],
    "real": ["-0.1", "0", "0.1"],
    "float8": ["-0.1", "0", "1e+300"],
    "numeric": ["-2.5", "0", "0.0001", "0.00001", "1", "10000", "999999999999.9999",
                "1000000000000"],
    "date": ["1999-12-31", "2000-01-01"],
    "timestamp": ["1999-12-31T23:59:59.999999", "2000-01-01T00:00:00"],
    "uuid": [f"{first}0000000-0000-0000-0000-00000000000{last}"
             for first in "0f" for last in "01"],
    "grade": ["low", "high"],
}


@pytest.mark.parametrize("fused", ["on", "off"])
@pytest.mark.parametrize("type_name", KEY_LEVELS)
def test_each_raw_value_finds_its_own_level(db, type_name, fused):
    """Each level has enough rows to be looked up by its raw value, and its index as its mean."""
    levels = KEY_LEVELS[type_name]
    db.execute(f"""SET linreg.enable_fused_scan = {fused};
        DROP TYPE IF EXISTS grade; CREATE TYPE grade AS ENUM ('low', 'high')""")
    db.execute(f"CREATE TABLE t (y float8, c {type_name})")
    db.execute(f"""INSERT INTO t SELECT y + i %% 2 - 0.5, c::{type_name}
        FROM generate_series(1, 200) i,
            unnest(%s::text[]) WITH ORDINALITY l (c, y) ORDER BY i, y""", [levels])
    model, = db.fetch_models("SELECT linreg('y ~ 0 + factor(c)', t.*) FROM t")
    means = dict(zip(model.terms, model.coef))
    assert len(means) == len(levels)
    assert_close([means[f"c={level}"] for level in levels], [*range(1, len(levels) + 1)])


@pytest.mark.parametrize("spellings", [
    "ARRAY[1.5, 1.50, round(1.5, 100)]", "ARRAY[1e-9, round(1e-9, 100)]",
    "ARRAY[0, 0.000, round(0, 100)]", "ARRAY['0', '-0']::float8[]", "ARRAY['a', 'a  ']::bpchar[]"])
def test_equal_values_with_different_bytes_are_one_level(db, spellings):
    db.execute(f"""CREATE TABLE t AS SELECT sin(i) AS y, c
                   FROM generate_series(1, 200) i, unnest({spellings}) c""")
    model, = db.fetch_models("SELECT linreg('y ~ 0 + factor(c)', t.*) FROM t")
    assert len(model.terms) == 1


@pytest.mark.parametrize("weight", ["1", "1 + i % 3 / 7.0"])
@pytest.mark.parametrize("group", ["0", "i % 3", "i / 700"])
def test_buffered_categories_match_explicit_indicator_columns(db, group, weight):
    """Levels appear late, and rows are skipped, not finite, or zero in an interaction."""
    db.execute(f"""CREATE TABLE t AS SELECT {group} AS g, ({weight})::float8 AS w,
            i * i % 7 % 3 AS a, CASE WHEN i % 700 > 500 THEN i % 5 % 3 ELSE i % 5 % 2 END AS b,
            CASE WHEN i % 13 > 0 THEN sin(i) ELSE 0 END AS x,
            CASE WHEN i % 401 = 0 THEN 'NaN' WHEN i % 11 > 0 THEN cos(i * i) END AS y
        FROM generate_series(0, 2099) i; ANALYZE t""")
    from_formula = """SELECT linreg('y ~ x + factor(a) + factor(b) + x:factor(b)', t.*, w)
                      FROM t GROUP BY g ORDER BY g"""
    from_array = """SELECT linreg(y, ARRAY[x, (a = 1)::int, (a = 2)::int, (b = 1)::int,
        (b = 2)::int, x * (b = 1)::int, x * (b = 2)::int], w) FROM t GROUP BY g ORDER BY g"""
    stats_query = from_formula.replace("linreg(", "linreg_stats(").replace("w)", "w)::text")
    db.execute("DELETE FROM t WHERE y = 'NaN' AND g > 0")
    batched = db.fetch_rows(stats_query)
    db.execute("SET linreg.enable_fused_scan = off")
    assert batched == db.fetch_rows(stats_query)
    db.execute("RESET ALL; DELETE FROM t WHERE y = 'NaN'")
    for actual, expected in zip(db.fetch_models(from_formula), db.fetch_models(from_array),
                                strict=True):
        assert (actual.n, actual.n_skipped) == (expected.n, expected.n_skipped)
        assert_close(actual.coef, expected.coef)
        assert_close(actual.std_err, expected.std_err)
