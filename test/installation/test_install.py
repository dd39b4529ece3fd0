"""Installation privileges, relocation, dumps, and the catalog properties of the functions."""
import re
import subprocess
import uuid

import pytest

from support.calls import CALLS, FITS_QUERY, ROWS, build_standalone_query, qualify_names
from support.database import create_database

MEMBERS = """pg_depend d JOIN pg_extension e ON e.oid = d.refobjid AND e.extname = 'linreg'
    AND d.refclassid = 'pg_extension'::regclass AND d.deptype = 'e'"""
FUNCTIONS = f"{MEMBERS} JOIN pg_proc p ON d.classid = 'pg_proc'::regclass AND p.oid = d.objid"

FIT_FORMS = ["y, x float8[]", "y, x", "y, x text", "formula text, data record"]
OBSERVATION_FORMS = ["y, x float8[]", "y, x", "y, x text", "data record"]
PREDICTOR_FORMS = ["x float8[]", "x", "x text", "data record"]
WEIGHTS = ["", ", weight"]
INTERCEPT = "intercept boolean = true"
PENALTY = ("standardize boolean = true, lower float8[] = NULL, upper float8[] = NULL, "
           f"penalty_factor float8[] = NULL, {INTERCEPT}")
GRID = "l1_ratio = 1, lambdas float8[] = NULL, n_lambdas integer = 100"
SCOPE = f"keep anycompatible = NULL, max_terms integer = NULL, {INTERCEPT}"
STEPWISE = ("stats, direction text = 'mixed', criterion text = 'aic', p_enter = 0.05, "
            f"p_remove = 0.10, {SCOPE}")
TEST = "f_stat, df, df_resid, p_value"

# The public interface. A type is omitted if it is float8 or the parameter is `stats` or `model`.
SIGNATURES = [
    *(f"{name}({form}{weight}) {result}" for form in FIT_FORMS for weight in WEIGHTS
      for name, result in [("linreg", "model"), ("linreg_stats", "stats"),
                           ("linreg_coef", "float8[]")]),
    *(f"linreg_multi(y float8[], x float8[]{weight}) model[]" for weight in WEIGHTS),
    "linreg_merge(stats) stats",
    "linreg_named(stats, VARIADIC names text[]) stats",
    "linreg_named(model, VARIADIC names text[]) model",
    "linreg_frequency(stats) stats",
    "linreg_subset(stats, terms text[], response text = NULL) stats",
    "linreg_within(stats) stats",
    "linreg_correlation(stats) term_a, term_b, correlation",
    f"linreg_ols(stats, {INTERCEPT}) model",
    f"linreg_ridge(stats, lambda, {PENALTY}) model",
    f"linreg_lasso(stats, lambda, {PENALTY}) model",
    f"linreg_elastic_net(stats, lambda, l1_ratio, {PENALTY}) model",
    f"linreg_path(stats, {GRID}, {PENALTY}) lambda, n_terms, model",
    f"linreg_cv(folds stats[], {GRID}, fold_order bigint[] = NULL, {PENALTY}) "
    "lambda, mse, mse_se, is_best, is_1se, model",
    f"linreg_stepwise({STEPWISE}) model",
    f"linreg_stepwise_trace({STEPWISE}) step, action, term, rss, criterion_value, p_value",
    f"linreg_best_subsets(stats, {SCOPE}) n_terms, terms, rss, adj_r2, cp, aic, bic, model",
    *(f"linreg_quantile({form}, tau{weight}) model" for form in FIT_FORMS for weight in WEIGHTS),
    *(f"linreg_minimax({form}) model" for form in FIT_FORMS),
    "linreg_coefficients(model, level = 0.95) "
    "term, estimate, std_err, t_stat, p_value, conf_low, conf_high",
    "linreg_summary(model) text",
    *(f"linreg_predict(model, {form}) float8" for form in PREDICTOR_FORMS),
    *(f"linreg_interval(model, {form}, level = 0.95, weight = '-Infinity') "
      "fit, std_err, conf_low, conf_high, pred_low, pred_high" for form in PREDICTOR_FORMS),
    "linreg_vcov(model) float8[]",
    f"linreg_test(model, terms text[]) {TEST}",
    f"linreg_test(model, terms text) {TEST}",
    f"linreg_test(model, matrix float8[], rhs float8[] = '{{}}') {TEST}",
    "linreg_vif(model) term, vif",
    "linreg_condition_number(model) float8",
    *(f"linreg_influence(model, {form}, weight = '-Infinity') fitted, residual, leverage, "
      "std_residual, student_residual, cooks_d" for form in OBSERVATION_FORMS),
    *(f"linreg_score(y, predicted{weight}) n, mse, rmse, mae, max_error, r2, sign_loss"
      for weight in WEIGHTS),
    *(f"{name}(model, {form}{options}{weight}) {result}"
      for form in OBSERVATION_FORMS for weight in WEIGHTS for name, options, result in [
          ("linreg_robust", ", kind text", "model"),
          ("linreg_newey_west", ", t anyelement, lags integer", "model"),
          ("linreg_plot", "", "text"),
          ("linreg_check", "", "reset_f, reset_p, breusch_pagan, breusch_pagan_p, jarque_bera, "
           "jarque_bera_p, n_outliers, n_high_leverage, max_vif")]),
    "linreg_clustered(stats) model",
    "linreg_clustered(stats, intercept boolean) model",
    "linreg_durbin_watson(residual, t anyelement) float8",
]
PUBLIC_NAMES = {signature.split("(")[0] for signature in SIGNATURES}


def abbreviate_declaration(declaration):
    for pattern, replacement in [("double precision", "float8"), (r", OUT \w+ float8", ""),
                                 (r"::\w+(\[\])?", ""), (" DEFAULT ", " = "),
                                 (r"\b(\w+) linreg_\1\b", r"\1"),
                                 (r" linreg_(stats|model)", r" \1"), (r"(\w) float8(?!\[)", r"\1")]:
        declaration = re.sub(pattern, replacement, declaration)
    return declaration


def test_every_signature_exists(db):
    declared = db.fetch_column(f"""
        SELECT format('%s(%s) %s', proname, pg_get_function_arguments(p.oid), coalesce(
            (SELECT string_agg(name, ', ') FROM unnest(proargnames, proargmodes) a (name, mode)
             WHERE mode IN ('o', 't')),
            (SELECT string_agg(attname, ', ' ORDER BY attnum) FROM pg_type t, pg_attribute
             WHERE t.oid = prorettype AND attrelid = typrelid AND typname <> 'linreg_model'),
            prorettype::regtype::text)) FROM {FUNCTIONS}""")
    assert set(SIGNATURES) - set(map(abbreviate_declaration, declared)) == set()


def test_the_calls_cover_the_interface():
    assert PUBLIC_NAMES - set(re.findall(r"(linreg\w*)\(", " ".join(CALLS))) == set()


def test_every_object_has_a_comment(db):
    objects = db.fetch_rows(f"""SELECT pg_describe_object(d.classid, d.objid, 0) AS name,
        obj_description(d.objid, d.classid::regclass::name) AS comment FROM {MEMBERS}""")
    assert len(objects) > len(SIGNATURES)
    assert [name for name, comment in objects if not comment] == []


@pytest.fixture(scope="module")
def expected(db):
    return [db.fetch_value(build_standalone_query(call)) for call in CALLS]


def run_all_calls(db, schema="public"):
    return [db.fetch_value(qualify_names(build_standalone_query(call), schema)) for call in CALLS]


def create_views(db, schema):
    db.execute(
        qualify_names(f"CREATE TABLE t AS {ROWS.format(shift=0)}; CREATE TABLE f AS {FITS_QUERY}",
                      schema))
    for index, call in enumerate(CALLS):
        db.execute(f"""CREATE VIEW v{index} AS SELECT array_agg(v::text)::text
            FROM ({qualify_names(call, schema)}) q""")


def read_views(db):
    return [db.fetch_value(f"TABLE public.v{index}") for index in range(len(CALLS))]


@pytest.fixture
def owner(db):
    """A role without privileges."""
    role = f"owner_{uuid.uuid4().hex[:12]}"
    db.execute(f"CREATE ROLE {role}")
    yield role
    db.execute(f"DROP ROLE {role}")


def test_unprivileged_user_can_install_in_any_schema(owner, expected):
    schema = '"Odd; schema"'
    with create_database(install=False) as db:
        db.execute(f"ALTER DATABASE {db.name} OWNER TO {owner}; SET SESSION AUTHORIZATION {owner}")
        db.execute(f"CREATE SCHEMA {schema}; CREATE EXTENSION linreg SCHEMA {schema}")
        db.execute("SET search_path = ''; BEGIN READ ONLY")
        assert run_all_calls(db, schema) == expected
        db.execute(f"COMMIT; DROP EXTENSION linreg; DROP SCHEMA {schema} RESTRICT")


def test_extension_is_relocatable(expected):
    with create_database() as db:
        create_views(db, "public")
        db.execute(f"PREPARE early AS {build_standalone_query(CALLS[0])}; EXECUTE early")
        db.execute("CREATE SCHEMA moved; ALTER EXTENSION linreg SET SCHEMA moved")
        db.execute("CREATE TYPE public.linreg_model AS (decoy int)")
        assert read_views(db) == run_all_calls(db, "moved") == expected
        db.execute("SET search_path = moved")
        assert db.fetch_value("EXECUTE early") == expected[0]


def test_views_and_tables_restore_from_a_dump(expected):
    with create_database(install=False) as source, create_database(install=False) as target:
        source.execute("CREATE SCHEMA stat; CREATE EXTENSION linreg SCHEMA stat")
        create_views(source, "stat")
        source.execute("""SET search_path = public, stat;
            CREATE MATERIALIZED VIEW kept AS SELECT s + part - part AS s, m = fm AS same FROM f;
            CREATE INDEX ON f (s, m); CREATE INDEX ON f (linreg_condition_number(m));
            ALTER TABLE f ADD slope float8 GENERATED ALWAYS AS ((linreg_ols(s)).coef[2]) STORED""")
        dump = subprocess.check_output(["pg_dump", "--format=custom", source.name])
        subprocess.run(["pg_restore", "--exit-on-error", "-d", target.name], input=dump, check=True)
        assert read_views(target) == expected
        assert target.fetch_rows("SELECT * FROM kept, f") == source.fetch_rows(
            "SELECT * FROM kept, f")


def test_only_functions_of_rows_are_not_immutable(db):
    assert db.fetch_column(f"""SELECT p.oid::regprocedure FROM {FUNCTIONS} WHERE prokind = 'f' AND
        provolatile <> CASE WHEN 'record'::regtype = ANY (proargtypes) OR 'data' = ANY (proargnames)
            OR proname = 'linreg_fit_final'
            THEN 's' ELSE 'i' END""") == []


def test_no_setting_changes_a_result(db, expected):
    db.execute(
        f"CREATE TEMP TABLE t AS {ROWS.format(shift=0)}; CREATE TEMP TABLE f AS {FITS_QUERY}")
    queries = [f"SELECT md5(record_send(q)) FROM ({call}) q" for call in CALLS]
    default_digests = [db.fetch_column(query) for query in queries]
    db.execute("""SET TimeZone = 'Asia/Kathmandu'; SET DateStyle = 'German'; SET work_mem = '64kB';
        SET IntervalStyle = 'iso_8601'; SET extra_float_digits = -5; SET bytea_output = 'escape';
        SET array_nulls = off; SET linreg.kernel = 'portable'""")
    assert [call for call, query, digest in zip(CALLS, queries, default_digests)
            if db.fetch_column(query) != digest] == []
    db.execute("DROP TABLE t, f")


def test_every_function_runs_in_a_parallel_worker(expected):
    with create_database() as db:
        assert db.fetch_column(f"SELECT proname FROM {FUNCTIONS} WHERE proparallel <> 's'") == []
        create_views(db, "public")
        is_before_16 = db.connection.info.server_version < 160000
        db.execute(f"SET {'force_parallel_mode' if is_before_16 else 'debug_parallel_query'} = on")
        for index, call in enumerate(CALLS):
            # PostgreSQL keeps every window function in the leader.
            assert "OVER" in call or "Single Copy" in db.explain(f"TABLE v{index}"), call
        assert read_views(db) == expected


def test_functions_are_strict_unless_they_accept_null(db):
    """A function is non-strict only if an overload has a NULL default, or it counts NULLs."""
    functions = db.fetch_rows(f"""SELECT proname, proisstrict,
            bool_or(pg_get_function_arguments(p.oid) LIKE '%DEFAULT NULL%')
                OVER (PARTITION BY proname)
            OR provariadic = '"any"'::regtype OR EXISTS (
                SELECT FROM pg_aggregate WHERE p.oid IN (aggtransfn, aggmtransfn, aggminvtransfn)
                    OR p.oid = aggcombinefn AND aggtranstype = 'internal'::regtype) AS takes_null
        FROM {FUNCTIONS} WHERE prokind = 'f'""")
    assert [name for name, strict, takes_null in functions if strict == takes_null] == []


def test_function_costs_and_row_estimates(db):
    costs = db.fetch_rows(f"SELECT proname, procost, prorows FROM {FUNCTIONS} WHERE prokind = 'f'")
    assert [f for f in costs if f.proname in PUBLIC_NAMES and f.procost <= 1] == []
    assert [f for f in costs if f.prorows == 1000] == []
    cost = {f.proname: f.procost for f in costs}
    assert (cost["linreg_predict"] < cost["linreg_ols"] < cost["linreg_stepwise"]
            < cost["linreg_path"] < cost["linreg_cv"])
    db.execute("CREATE TEMP TABLE daily (s linreg_stats, store text)")
    plan = db.explain("SELECT FROM daily WHERE (linreg_ols(s)).r2 > 0.5 AND lower(store) = 'a'")
    assert plan.index("lower(") < plan.index("linreg_ols(")
