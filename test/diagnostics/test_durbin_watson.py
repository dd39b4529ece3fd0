"""linreg_durbin_watson, and through it the ordering of spooled records."""
import pytest

from support.reference import assert_close, run_r

KEYS = ["i", "-i", "i * 7919 % 6007", "sin(i)", "sin(i)::numeric", "md5(i::text)",
        "lpad(i::text, 9)", "md5(i::text)::uuid", "md5(i::text)::name", "(i % 7, -i)",
        "ARRAY[i % 7, i]", "date '2000-01-01' + i * 7919 % 6007", "sin(i) * interval '1000 days'"]


def build_reference_query(key, source):
    return f"""SELECT sum((e - before) ^ 2) / sum(e ^ 2)
        FROM (SELECT e, lag(e) OVER (ORDER BY {key}) before FROM {source}) q"""


@pytest.fixture(scope="module", autouse=True)
def create_residuals(db):
    db.execute("CREATE TABLE t AS SELECT i, sin(i * i) e FROM generate_series(1, 6000) i")


def test_against_lmtest(db):
    db.load_data_set("nist/longley")
    assert_close(
        db.fetch_value("""SELECT linreg_durbin_watson(y - linreg_predict(m, l.*), x6)
        FROM (SELECT * FROM longley ORDER BY x3) l,
             (SELECT linreg('y ~ x1 + x2', longley.*) m FROM longley) fit"""),
        run_r(
            "unname(lmtest::dwtest(y ~ x1 + x2)$statistic)",
            **dict(zip(["y", "x1", "x2"],
                       zip(*db.fetch_rows("SELECT * FROM longley ORDER BY x6"))))))


@pytest.mark.parametrize("work_mem, rows", [("4MB", 50), ("4MB", 6000), ("64kB", 6000)])
def test_keys_of_any_type(db, work_mem, rows):
    db.execute(f"SET work_mem = '{work_mem}'")
    source = f"t WHERE i <= {rows}"
    for key in KEYS:
        assert_close(db.fetch_value(f"SELECT linreg_durbin_watson(e, {key}) FROM {source}"),
                     db.fetch_value(build_reference_query(key, source)), rel=1e-12, where=key)


@pytest.mark.parametrize("work_mem", ["4MB", "64kB"])
def test_toasted_keys_larger_than_a_chunk(db, work_mem):
    db.execute(f"""SET work_mem = '{work_mem}'; DROP TABLE IF EXISTS long; CREATE TABLE long AS
        SELECT e, repeat(md5(i::text), i * 7919 % 61 * i * 5) || i k FROM t WHERE i < 40""")
    assert_close(db.fetch_value("SELECT linreg_durbin_watson(e, k) FROM long"),
                 db.fetch_value(build_reference_query("k", "long")))


@pytest.mark.parametrize("rows", [50, 6000])
def test_collation(db, rows):
    db.skip_without_icu()
    keys = [f'translate(md5(i::text), \'ace\', \'ACE\') COLLATE "{name}"'
            for name in ["C", "en-x-icu"]]
    source = f"t WHERE i <= {rows}"
    actual = [
        db.fetch_value(f"SELECT linreg_durbin_watson(e, {key}) FROM {source}") for key in keys
    ]
    assert_close(actual, [db.fetch_value(build_reference_query(key, source)) for key in keys])
    assert actual[0] != actual[1]


def test_ties_give_null_and_one_warning(db):
    notices = []
    db.connection.add_notice_handler(lambda notice: notices.append(notice.message_primary))
    actual = db.fetch_column("""SELECT linreg_durbin_watson(e,
        CASE WHEN i % 3 = 0 THEN i ELSE -i / 9 END)
        FROM t GROUP BY i % 3 ORDER BY i % 3""")
    assert [value is None for value in actual] == [False, True, True]
    assert len(notices) == 1 and "same t" in notices[0]


@pytest.mark.parametrize("residuals, expected", [
    ("1, NULL, -1, 2", 13 / 6), ("1e300, -1e300, 2e300", 13 / 6), ("1e-320, -1e-320", 2),
    ("1", None), ("0, 0", None), ("1, NaN", None), ("1, Infinity", None), ("NULL", None),
    ("", None),
])
def test_degenerate_residuals(db, residuals, expected):
    assert_close(db.fetch_value("""SELECT linreg_durbin_watson(e, i)
        FROM unnest(%s::float8[]) WITH ORDINALITY u (e, i)""", [f"{{{residuals}}}"]), expected)


@pytest.mark.parametrize("key, sqlstate", [("nullif(i, 9)", "22004"), ("point(i, i)", "42883")])
def test_unsortable_keys_are_rejected(db, key, sqlstate):
    error = db.expect_error(f"SELECT linreg_durbin_watson(e, {key}) FROM t")
    assert error.sqlstate == sqlstate and error.message_hint
