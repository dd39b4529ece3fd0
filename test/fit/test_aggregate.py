"""linreg_fit as an aggregate: plans, groups, spilling, column types and stored models."""
import json
import threading

import pytest

from support.database import PARALLEL_SETTINGS, Database, list_temporary_files
from support.fits import build_fit_query, fetch_fit, fetch_metrics, store_fit
from support.reference import assert_close

CALLS = [
    ("y ~ poly(x, 2) + c", {"weights": "w"}), ("y ~ x + c", {"vcov": "HC3"}),
    ("y ~ x | price ~ z + c", {}),
    ("y ~ poly(x, 2) | firm + c^period", {"cluster": ["firm", "day"]}),
    ("y ~ x | firm | price ~ z", {"vcov": "newey_west", "time": "day", "unit": "firm"}),
    ("y ~ x + c", {"vcov": "CR3", "cluster": "firm"}),
    ("y ~ ns(x, df = 3) + cut(z, c(-0.4, 0, 0.4)) | firm", {"cluster": "firm"}),
    ("b ~ x + c | period", {"family": "binomial", "cluster": "firm"})]
FIELDS = ["terms", "coef", "std_err", "n", "n_skipped", "df_resid", "rss", "status", "method"]
SERIAL_PLAN = "SET max_parallel_workers_per_gather = 0; SET linreg.enable_fused_scan = off"


@pytest.fixture(scope="module", autouse=True)
def panel(db):
    db.execute("""SELECT setseed(0.3);
        CREATE TABLE panel (i int, g int, firm text, period int, day date, c text,
            x float8, z float8,
            price float8, y float8, b boolean, w float8) PARTITION BY HASH (i);
        CREATE TABLE panel0 PARTITION OF panel FOR VALUES WITH (MODULUS 2, REMAINDER 0);
        CREATE TABLE panel1 PARTITION OF panel FOR VALUES WITH (MODULUS 2, REMAINDER 1);
        INSERT INTO panel SELECT i, i % 3, nullif('firm number ' || i * 7 % 211, 'firm number 5'),
            i % 13, date '2020-01-01' + i / 100, chr(97 + i * i % 7), x, z, z + e,
            x + e + sin(i % 211),
            random() < 0.3 + x / 3, i % 5
        FROM (SELECT i, random() x, random() - 0.5 z, random() e FROM generate_series(1, 9000) i) q;
        CREATE TABLE flat AS TABLE panel; ANALYZE panel, flat""")


@pytest.mark.parametrize("formula, options", CALLS)
def test_every_plan_gives_the_same_model(db, formula, options):
    db.execute(SERIAL_PLAN)
    expected, *expected_groups = (
        {name: getattr(model, name) for name in FIELDS}
        for model in (fetch_fit(db, formula, f"(SELECT * FROM flat WHERE {condition})", **options)
                      for condition in ["true", "g = 0", "g = 1", "g = 2"]))
    assert expected["status"] == "ok"
    for settings, table, node in [
            ("RESET ALL", "flat", "Custom Scan"),
            ("SET work_mem = '64kB'", "panel", "Custom Scan"),
            (f"{SERIAL_PLAN}; SET enable_partitionwise_aggregate = on", "panel", "Partial"),
            (PARALLEL_SETTINGS, "flat", "Gather"),
            (f"{PARALLEL_SETTINGS}; SET linreg.enable_fused_scan = off; SET work_mem = '64kB';"
             "SET parallel_leader_participation = off", "panel", "Partial")]:
        db.execute(f"RESET ALL; {settings}")
        query = build_fit_query(formula, table, **options)
        assert node in db.explain(query)
        assert_close(db.fetch_model(query), expected, 1e-8, where=settings)
        assert_close(db.fetch_models(f"{query} GROUP BY g ORDER BY g"),
                     expected_groups, 1e-8, where=settings)
    assert list_temporary_files() == []


def test_filter_joins_windows_and_grouping_sets(db):
    call = """linreg_fit('y ~ x | firm', t.*, '{"cluster": "firm"}')"""
    expected = db.fetch_model(f"SELECT {call} FROM (SELECT * FROM flat WHERE g = 0) t").std_err
    for query in [
            f"SELECT {call} FILTER (WHERE g = 0) FROM flat t",
            f"SELECT {call} FROM flat t JOIN (VALUES (0), (7)) v (g) USING (g)",
            f"SELECT {call} FROM flat t GROUP BY ROLLUP (g) ORDER BY g LIMIT 1",
            f"SELECT {call} OVER (ORDER BY g) FROM flat t ORDER BY g LIMIT 1"]:
        assert_close(db.fetch_model(query).std_err, expected, where=query)
    # The final function leaves the state intact for the next frame.
    assert_close(db.fetch_value(f"""SELECT (m).std_err FROM (SELECT g, {call} OVER (ORDER BY g) m
        FROM (SELECT * FROM flat WHERE i < 900) t) q WHERE g = 2 LIMIT 1"""),
                 db.fetch_model(f"SELECT {call} FROM flat t WHERE i < 900").std_err)


def test_each_group_can_have_its_own_formula_and_options(db):
    db.create_table("calls", "id int, formula text, options jsonb",
                    [(i, formula, json.dumps(options))
                     for i, (formula, options) in enumerate(CALLS)])
    rows = "(SELECT * FROM flat WHERE i < 700)"
    actual = db.fetch_models(f"""SELECT linreg_fit(formula, t.*, options) FROM {rows} t, calls
        GROUP BY id ORDER BY id""")
    assert_close(actual, [{"std_err": fetch_fit(db, formula, rows, **options).std_err}
                          for formula, options in CALLS])
    error = db.expect_error(f"SELECT linreg_fit(formula, t.*, options) FROM {rows} t, calls")
    assert "differ between the rows of a group" in error.message_primary


def test_row_security_hides_rows(db):
    db.execute("""BEGIN; CREATE ROLE fit_reader; GRANT SELECT ON flat TO fit_reader;
        ALTER TABLE flat ENABLE ROW LEVEL SECURITY; CREATE POLICY own ON flat USING (g = 1)""")
    expected = fetch_fit(db, "y ~ x | firm", "(SELECT * FROM flat WHERE g = 1)")
    db.execute("SET ROLE fit_reader")
    assert_close(fetch_fit(db, "y ~ x | firm", "flat"), {"n": expected.n, "coef": expected.coef})


@pytest.mark.parametrize("formula, options", CALLS)
def test_a_bad_group_sets_only_its_status(db, formula, options):
    rows = """(SELECT i, firm, period, day, c, z, price, y, b, w, k,
        CASE WHEN k = 1 AND i % 50 = 1 THEN 'NaN' WHEN k = 2 THEN NULL ELSE x END AS x
        FROM flat, generate_series(0, 3) k WHERE i <= CASE k WHEN 3 THEN 1 ELSE 2000 END)"""
    models = db.fetch_models(f"{build_fit_query(formula, rows, **options)} GROUP BY k ORDER BY k")
    assert [model.status for model in models[:3]] == ["ok", "non-finite input", "no usable rows"]
    assert models[3].status != "ok" and models[3].std_err is None
    assert models[2].n_skipped == 2000


def test_null_rows_are_skipped(db):
    for options in ["{}", '{"vcov": "HC1"}']:
        query = f"""SELECT linreg_fit('y ~ x', t.*, '{options}')
            FROM generate_series(%s::int, 9003) k LEFT JOIN flat t ON t.i = k"""
        assert_close(db.fetch_model(query, [8991]), {"n": 10, "n_skipped": 3, "status": "ok"})
        assert_close(db.fetch_model(query, [9001]), {"n_skipped": 3, "status": "no usable rows"})
    assert db.fetch_value("SELECT linreg_fit('y ~ x', t.*) IS NULL FROM flat t WHERE false")


@pytest.mark.parametrize("settings", [SERIAL_PLAN, "RESET ALL", PARALLEL_SETTINGS])
def test_an_error_leaves_no_temporary_file(db, settings):
    db.execute(f"{settings}; SET work_mem = '64kB'")
    db.execute("SET temp_file_limit = 0")
    assert db.expect_error(build_fit_query("y ~ x | firm", "flat")).sqlstate == "53400"
    db.execute("RESET temp_file_limit")
    error = db.expect_error(build_fit_query("y ~ x | period", "flat", vcov="CR3", cluster="firm"))
    assert error.sqlstate == "0A000"
    assert db.expect_error(build_fit_query("y ~ x | firm", "flat") + " WHERE 1 / (i - 8999) < 9"
                           ).sqlstate == "22012"
    assert list_temporary_files() == []


def test_progress_is_reported_and_a_fit_can_be_canceled(db):
    """The first notice cancels the query, which would otherwise take minutes."""
    other = Database(db.name)
    notices = []

    def cancel_query(notice):
        notices.append(notice.message_primary)
        if len(notices) == 1:
            threading.Thread(target=other.connection.cancel).start()

    other.connection.add_notice_handler(cancel_query)
    other.execute("SET linreg.progress_interval = '1ms'; SET work_mem = '64kB'")
    error = other.expect_error("""SELECT count(m) FROM generate_series(1, 100000) k, LATERAL (SELECT
        linreg_fit('b ~ x | firm + period', t.*, '{"family": "binomial"}') m FROM flat t
        WHERE i <> k) q""")
    assert error.sqlstate == "57014" and ": " in notices[0]
    assert list_temporary_files() == []
    other.connection.close()


# Two spellings of the value for each period.
@pytest.mark.parametrize("first, second", [
    ("period::bigint", None), ("period * 0.5", "period * 0.500"), ("period::real / 10", None),
    ("md5(period::text)::uuid", None), ("date '1960-01-01' + period", None),
    ("to_timestamp(period * 3600.5)", None),
    ("period * interval '1 day'", "period * interval '24h'"),
    ("period::text::char(5)", None), ("inet '10.0.0.0' + period", None), ("ARRAY[period, 1]", None),
    ("to_jsonb(period * 1.0)", "to_jsonb(period * 1.00)"), ("period::text::xid", None),
    ("tstzrange(to_timestamp(0), to_timestamp(period + 1))", None), ("int4send(period)", None),
    ("daterange(date '2020-01-01', date '2020-03-01' + period)", None),
    ("chr(97 + period) COLLATE caseless", "chr(65 + period)")])
def test_any_type_that_can_be_grouped_serves(db, first, second):
    if "caseless" in first:
        db.skip_without_icu()
        db.execute("""CREATE COLLATION caseless
            (provider = icu, locale = 'und-u-ks-level2', deterministic = false)""")
    rows = f"""(SELECT i, y, x, c, period,
        CASE WHEN i % 2 = 0 THEN {first} ELSE {second or first} END
        AS e FROM flat WHERE i < 400)"""
    query = f"SELECT linreg_predict(m, t.*) FROM fit, {rows} t ORDER BY i"
    expected = store_fit(db, "y ~ x | period^c", rows, cluster="period")
    predictions = db.fetch_column(query)
    db.execute("SET DateStyle = 'SQL, DMY'")
    model = store_fit(db, "y ~ x | e^c", rows, cluster="e")
    assert_close(model, {"std_err": expected.std_err, "df_resid": 12})
    db.execute("SET TimeZone = 'Asia/Tokyo'; SET DateStyle = 'SQL, MDY'")
    assert_close(db.fetch_column(query), predictions)
    assert None not in predictions


@pytest.mark.parametrize("formula, options", CALLS)
def test_a_model_survives_its_text_form(db, formula, options):
    store_fit(db, formula, "flat", **options)
    query = """SELECT linreg_summary(m), ARRAY(SELECT e::text FROM linreg_fixed_effects(m) e),
        ARRAY(SELECT linreg_predict(m, t.*) FROM flat t WHERE i < 50 ORDER BY i) FROM fit"""
    expected, metrics = db.fetch_row(query), fetch_metrics(db)
    db.execute("UPDATE fit SET m = m::text::linreg_model")
    assert (db.fetch_row(query), fetch_metrics(db)) == (expected, metrics)


def test_the_model_remembers_its_weight_column(db):
    store_fit(db, "y ~ x + c", "flat", weights="w")
    for call, weighted_call in [
            ("linreg_robust(m, t.*, 'HC1')", "linreg_robust(m, t.*, 'HC1', w)"),
            ("sum((linreg_influence(m, t.*)).cooks_d)",
             "sum((linreg_influence(m, t.*, w)).cooks_d)"),
            ("sum((linreg_interval(m, t.*)).pred_low) FILTER (WHERE w > 0)",
             "sum((linreg_interval(m, t.*, weight => w)).pred_low) FILTER (WHERE w > 0)")]:
        actual, expected = db.fetch_row(
            f"SELECT ({call})::text, ({weighted_call})::text FROM fit, flat t")
        assert actual == expected and actual is not None
    actual, expected = db.fetch_row("""SELECT to_jsonb(linreg_check(m, t.*)),
        to_jsonb(linreg_check(m, t.*, w)) FROM fit, flat t""")
    assert expected is not None
    assert_close(actual, expected, rel=1e-11, absolute=1e-13)
    assert db.fetch_value("""SELECT linreg_predict(m, t.*) = (linreg_interval(m, t.*)).fit
        FROM fit, (SELECT 0.5 AS x, 'a' AS c) t""")


def test_the_summary_shows_effects_clusters_removed_rows_and_instruments(db):
    store_fit(db, "y ~ x | firm + period | price ~ z + c",
              "(SELECT * FROM flat WHERE i < 400 AND period < 12)", cluster=["firm", "period"])
    metrics = fetch_metrics(db)
    lines = db.fetch_value("SELECT linreg_summary(m) FROM fit").splitlines()
    counts = f"firm ({metrics['levels', 'firm']:.0f}), period (12)"
    assert {f"Singleton rows removed: {metrics['singleton_rows']:.0f}", f"Fixed effects: {counts}",
            f"Clusters: {counts}", "Instruments: z, c"} <= set(lines)
    assert [line.split(":")[0] for line in lines[-4:]] == [
        "Overall R-squared", "First-stage F of price", "Wu-Hausman F", "Sargan statistic"]
