"""Date parts equal SQL's extract, and a model keeps the time zone of its fit."""
import pytest

from support.reference import assert_close

DATE_FIELDS = ["year", "isoyear", "quarter", "month", "week", "day", "dow", "isodow", "doy"]
TIME_FIELDS = ["hour", "minute"]
ZONES = ["UTC", "America/New_York", "Australia/Lord_Howe", "Asia/Kathmandu", "Pacific/Apia",
         "Europe/Dublin", "<-0330>+03:30"]


@pytest.fixture(scope="module", autouse=True)
def create_tables(db):
    """The instants surround changes of offset, year and era, both in order and shuffled."""
    db.execute("""SET TimeZone = 'UTC';
        CREATE TABLE ordered AS
            SELECT start + i * interval '30 min' - j * interval '1 microsecond' AS at
            FROM unnest('{2021-03-14, 2021-11-07, 2021-04-03, 2021-10-02, 2011-12-30, 1883-11-18,
                    1916-05-21, 1967-10-29, 1969-12-31, 2020-12-31, 1900-02-28, 2437-03-08,
                    9999-12-31, 0001-12-31 BC}'::timestamptz[]) start,
                generate_series(0, 60) i, generate_series(1, 0, -1) j
            UNION ALL SELECT '1970-01-01'::timestamptz + i * abs(i) * interval '17 days 1234.5 s'
            FROM generate_series(-300, 300) i;
        CREATE TABLE instants AS
            TABLE ordered UNION ALL (SELECT * FROM ordered ORDER BY md5(at::text));
        CREATE TABLE readings AS SELECT timestamptz '2021-03-01' + i * interval '97 min' AS at,
            sin(i) + i % 5 AS y FROM generate_series(1, 500) i""")


def check_fields(db, type_name, fields):
    """Each difference from extract must have a sum of squares of 0."""
    expected = ", ".join(f"extract({field} FROM t)::float8 AS {field}_part" for field in fields)
    db.execute(f"""BEGIN; CREATE TEMP TABLE parts AS SELECT t, {expected}
        FROM (SELECT at::{type_name} AS t FROM instants) q""")
    if type_name == "time":
        db.execute("INSERT INTO parts VALUES ('24:00', extract(hour FROM time '24:00'), 0)")
    differences = " + ".join(f"abs({field}(t) - {field}_part)" for field in fields)
    model = db.fetch_model(f"SELECT linreg('I({differences}) ~ 1', p.*) FROM parts p")
    assert (model.coef, model.n) == ([0], db.fetch_value("SELECT count(*) FROM parts"))


@pytest.mark.parametrize("zone", ZONES)
def test_parts_of_a_timestamptz(db, zone):
    db.execute(f"SET TimeZone = '{zone}'")
    check_fields(db, "timestamptz", DATE_FIELDS + TIME_FIELDS)


@pytest.mark.parametrize("type_name, fields", [
    ("date", DATE_FIELDS), ("timestamp", DATE_FIELDS + TIME_FIELDS), ("time", TIME_FIELDS)])
def test_parts_without_a_time_zone(db, type_name, fields):
    db.execute("SET TimeZone = 'Asia/Tokyo'")
    check_fields(db, type_name, fields)


@pytest.mark.parametrize("term", ["year(t)", "factor(hour(t))", "hour(t + 1e300)"])
def test_an_infinite_timestamp_is_not_finite_input(db, term):
    assert db.fetch_value(f"""SELECT (linreg('y ~ {term}', q.*)).status
        FROM (VALUES (1, now()), (2, 'infinity')) q (y, t)""") == "non-finite input"


def build_stats(terms, where="true"):
    return f"(SELECT linreg_stats($$y ~ {terms}$$, r.*) FROM readings r WHERE {where})"


def test_a_model_keeps_its_time_zone(db):
    db.execute("SET TimeZone = 'America/New_York'")
    stored = db.fetch_value(
        f"""SELECT linreg_ols({build_stats("factor(hour(at)) + I(at >= '2021-03-20')")})::text""")
    expected = db.fetch_column("""SELECT linreg_predict(linreg('y ~ factor(h) + is_late', q.*)
        OVER (), q.*) FROM (SELECT y, extract(hour FROM at) AS h, at >= '2021-03-20' AS is_late
        FROM readings) q""")
    db.execute("SET TimeZone = 'Asia/Tokyo'")
    assert_close(db.fetch_column("SELECT linreg_predict(%s::linreg_model, r.*) FROM readings r",
                                 [stored]), expected)


def test_an_explicit_time_zone(db):
    db.execute("SET TimeZone = 'Europe/Paris'")
    expected = db.fetch_model(f"SELECT linreg_ols({build_stats('hour(at)')})")
    db.execute("SET TimeZone = 'UTC'")
    stats = build_stats("hour(at, tz = 'europe/paris')")
    assert db.fetch_model(f"SELECT linreg_ols({stats})").coef == expected.coef


def test_statistics_merge_only_within_a_time_zone(db):
    stored = {}
    for zone in "UTC", "Etc/GMT", "Asia/Tokyo":
        db.execute(f"SET TimeZone = '{zone}'")
        stored[zone] = db.fetch_value(f"SELECT {build_stats('hour(at)')}::text")
    merge = "SELECT (linreg_ols(%s::linreg_stats + %s::linreg_stats)).n"
    assert db.fetch_value(merge, [stored["UTC"], stored["Etc/GMT"]]) == 1000
    error = db.expect_error(merge, [stored["UTC"], stored["Asia/Tokyo"]])
    assert "tz = 'UTC'" in error.message_detail and "tz = 'Asia/Tokyo'" in error.message_detail


def test_terms_are_found_by_the_names_that_were_written(db):
    stats = build_stats("factor(month(at)) + poly(hour(at), 2) + fourier(at, '1 day', 2)")
    model = db.fetch_model(f"""SELECT linreg_ols(linreg_subset({stats},
        ARRAY['factor(month(at))', 'poly(hour(at), 2)', $$fourier(at, '1 day', 2)$$]))""")
    assert model.terms[1:6] == ["month(at)=4", "hour(at)", "hour(at)^2",
                                "fourier(at, '1 day', 2)sin1", "fourier(at, '1 day', 2)cos1"]


@pytest.mark.parametrize("zone", ["America/New_York", "CET", "<-0330>+03:30"])
def test_exported_sql_keeps_the_time_zone(db, zone):
    db.execute(f"SET TimeZone = '{zone}'")
    model, sql = db.fetch_row(f"""SELECT m::text, linreg_to_sql(m)
        FROM linreg_ols({build_stats("hour(at) + doy(at)")}) m""")
    db.execute("SET TimeZone = 'Asia/Tokyo'")
    assert_close(*zip(*db.fetch_rows(
        f"SELECT {sql}, linreg_predict(%s::linreg_model, r.*) FROM readings r", [model])))
