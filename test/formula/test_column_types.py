"""A model knows the types of its columns, and converts other types as SQL's casts do."""
import pytest

from support.database import create_database
from support.reference import assert_close

TYPES = ["date", "timestamp", "timestamptz"]


@pytest.fixture(scope="module", autouse=True)
def create_table(db):
    db.execute("""CREATE TABLE t AS SELECT i, date '2026-01-01' + i AS d, 100 + i + sin(i) AS y,
        cos(i * i) AS x FROM generate_series(0, 99) i""")


def build_fit(formula, type_name, aggregate="linreg", where="true"):
    return f"""(SELECT {aggregate}('{formula}', q.*)
        FROM (SELECT d::{type_name} AS d, y, x, i % 3 AS k FROM t WHERE {where}) q)"""


def fetch_prediction(db, model, value):
    return db.fetch_value(f"SELECT linreg_predict({model}, n.*) FROM (SELECT {value} AS d) n")


def test_a_timestamp_for_a_date(db):
    model = build_fit("y ~ d", "date")
    assert_close(fetch_prediction(db, model, "timestamp '2026-04-11'"), 199.96, rel=1e-4)


@pytest.mark.parametrize("formula", ["y ~ d", "y ~ poly(d, 2)", "y ~ log(d)", "y ~ factor(d)"])
@pytest.mark.parametrize("fitted_type", TYPES)
@pytest.mark.parametrize("input_type", TYPES)
def test_predictions_convert_as_a_cast_does(db, formula, fitted_type, input_type):
    db.execute("SET TimeZone = 'America/New_York'")
    model, value = build_fit(formula, fitted_type), f"'2026-03-20'::{input_type}"
    expected = fetch_prediction(db, model, f"{value}::{fitted_type}")
    assert expected is not None and fetch_prediction(db, model, value) == expected


@pytest.mark.parametrize("fitted_type, value, names", [
    ("date", "20000", ["date", "integer"]),
    ("timestamp", "interval '1 day'", ["timestamp", "interval"]),
    ("date", "time '10:00'", ["date", "time without"]),
    ("date - date '2026-01-01'", "date '2026-01-01'", ["date", "double precision"]),
])
def test_types_without_a_cast_are_named(db, fitted_type, value, names):
    error = db.expect_error(f"""SELECT linreg_predict({build_fit("y ~ d", fitted_type)}, n.*)
        FROM (SELECT {value} AS d) n""")
    assert error.sqlstate == "42804" and all(name in error.message_primary for name in names)


@pytest.mark.parametrize("formula", ["y ~ d", "d ~ y", "y ~ poly(d, 3) + x", "y ~ d * factor(k)"])
@pytest.mark.parametrize("type_names", [("date", "timestamp"), ("timestamp", "date")])
def test_dates_merge_with_timestamps(db, formula, type_names):
    first = build_fit(formula, type_names[0], "linreg_stats", "i < 40")
    second = build_fit(formula, type_names[1], "linreg_stats", "i >= 40")
    expected = db.fetch_model(f"SELECT {build_fit(formula, 'timestamp')}")
    parts = f"unnest(ARRAY[{first}, {second}]) s"
    for merged in f"{first} + {second}", f"(SELECT linreg_merge(s) FROM {parts})":
        assert_close(db.fetch_model(f"SELECT linreg_ols({merged})"),
                     {"coef": expected.coef, "sigma": expected.sigma, "status": "ok"})
    assert_close(db.fetch_model(f"SELECT linreg_clustered(s) FROM {parts}").coef, expected.coef)


@pytest.mark.parametrize("formula, type_name", [
    ("y ~ log(d)", "timestamp"), ("y ~ factor(d)", "timestamp"), ("y ~ d", "timestamptz"),
    ("y ~ d", "date - date '2026-01-01'")])
def test_inconvertible_statistics_are_rejected(db, formula, type_name):
    parts = [build_fit(formula, part_type, "linreg_stats") for part_type in ("date", type_name)]
    for left, right in parts, parts[::-1]:
        error = db.expect_error(f"SELECT {left} + {right}")
        assert error.sqlstate == "42804" and "type date" in error.message_primary


def test_subset_omits_the_types_of_dropped_columns(db):
    subset = f"linreg_subset({build_fit('y ~ d + x', 'date', 'linreg_stats')}, 'x')"
    assert db.fetch_value(
        f"SELECT (linreg_ols({subset} + {build_fit('y ~ x', 'date', 'linreg_stats')})).n") == 200


@pytest.mark.parametrize("expression", [
    "ts - d", "d - ts", "tz - d", "d - tz", "tz - ts", "d + span - ts", "span + d - tz",
    "ts - (d + 1)", "d + clock - ts", "ts - d + 2 * span"])
def test_arithmetic_between_temporal_types(db, expression):
    db.execute("SET TimeZone = 'America/New_York'")
    rows = """(SELECT y, d, d + i * i * interval '1 min' AS ts, i * interval '7 min' AS span,
        (d + i * interval '11 min')::timestamptz AS tz, time '00:00' + i * interval '1 s' AS clock
        FROM t) q"""
    actual, expected = db.fetch_row(f"""SELECT linreg_coef('y ~ I({expression})', q.*),
        linreg_coef(y, extract(epoch FROM ({expression}))) FROM {rows}""")
    assert_close(actual, expected, rel=1e-9)


def test_citext_levels_are_case_insensitive(db):
    db.execute("""CREATE EXTENSION citext;
        CREATE TABLE regions AS SELECT (ARRAY['East', 'east', 'West', 'WEST'])[1 + i % 4]::citext g,
            y, x FROM t""")
    for formula, term in ("y ~ g", "g=west"), ("y ~ factor(g, ref = ''West'')", "g=east"):
        assert db.fetch_model(f"SELECT linreg('{formula}', r.*) FROM regions r").terms[1:] == [term]
    assert_close(*db.fetch_row("""SELECT linreg_predict((SELECT linreg('y ~ g', r.*)
        FROM regions r), n.*),
        (SELECT avg(y) FROM regions WHERE g = 'west') FROM (SELECT 'wEsT'::text g) n"""))


def test_nondeterministic_collation_is_rejected(db):
    db.skip_without_icu()
    db.execute("""CREATE COLLATION nocase (provider = icu, locale = 'und-u-ks-level2',
        deterministic = false);
        CREATE TABLE spellings AS
            SELECT (ARRAY['East', 'east', 'West'])[1 + i % 3] COLLATE nocase AS g,
            x, y FROM t""")
    assert "nocase" in db.expect_error(
        "SELECT linreg('y ~ g', s.*) FROM spellings s").message_primary
    assert db.fetch_value("SELECT (linreg('y ~ x', s.*)).n FROM spellings s") == 100
    assert db.fetch_value("""SELECT (linreg('y ~ g', s.*)).rank
        FROM (SELECT y, lower("g") COLLATE "C" AS g FROM spellings) s""") == 2


@pytest.mark.parametrize("value", ["ARRAY[d, d]", "point(x, y)", "numrange(i, 200)"])
def test_hint_does_not_suggest_a_cast_to_text(db, value):
    error = db.expect_error(
        f"SELECT linreg('y ~ features', q.*) FROM (SELECT y, {value} features FROM t) q")
    assert error.sqlstate == "42804" and "text" not in error.message_hint


@pytest.mark.parametrize("encoding", ["SQL_ASCII", "WIN1252"])
def test_an_unused_column_whose_name_is_not_utf8(encoding):
    with create_database(encoding=encoding) as db:
        db.execute(
            f"""DO $$ BEGIN EXECUTE format('CREATE TABLE t AS SELECT i AS x, 2 * i AS y, 0 AS %I
            FROM generate_series(1, 5) i', convert_from('\\x6181', '{encoding}')); END $$""")
        assert db.fetch_value("SELECT linreg_coef('y ~ x', t.*) FROM t") == [0, 2]
        assert db.expect_error("SELECT linreg('y ~ z', t.*) FROM t").sqlstate == "42703"
        assert "UTF-8" in db.expect_error("SELECT linreg('y ~ .', t.*) FROM t").message_primary


def test_uuid_is_a_category_and_money_a_number(db):
    rows = "(SELECT y, i::money AS cash, i, md5(mod(i, 2)::text)::uuid AS id, mod(i, 2) k FROM t) q"
    level = "C4CA4238-A0B9-2382-0DCC-509A6F75849B"
    for terms in f"cash + factor(id, ref = '{level}')", f"cash + I(id != '{level}')":
        assert_close(*db.fetch_row(f"""SELECT linreg_coef(%s, q.*),
            linreg_coef(y, ARRAY[i, 1 - k]) FROM {rows}""", [f"y ~ {terms}"]))


@pytest.mark.parametrize("type_name", ["varchar", "char(5)", "name", "direction", "citext"])
def test_a_condition_on_each_type_of_category(db, type_name):
    db.execute(f"""BEGIN; CREATE EXTENSION IF NOT EXISTS citext;
        CREATE TYPE direction AS ENUM ('Up', 'Down');
        CREATE TABLE moves AS SELECT y, (ARRAY['Up', 'Down', NULL])[1 + i % 3]::{type_name} AS g
        FROM t""")
    assert_close(db.fetch_value("SELECT linreg_coef($$y ~ I(g == 'Up')$$, m.*) FROM moves m"),
                 db.fetch_value("SELECT linreg_coef(y, (g = 'Up')::int) FROM moves"))
