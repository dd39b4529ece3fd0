"""An array or a pgvector column is a term for each of its elements."""
import pytest

from support.database import PARALLEL_SETTINGS
from support.reference import assert_close

# A type with pgvector's cast to real[], for servers without that extension.
MOCK_VECTOR = """CREATE TYPE vector AS (elements real[]);
    CREATE FUNCTION vector_to_float4(vector, int, boolean) RETURNS real[] IMMUTABLE STRICT
        RETURN $1.elements;
    CREATE FUNCTION array_to_vector(float8[]) RETURNS vector IMMUTABLE STRICT
        RETURN ROW($1::real[])::vector;
    CREATE CAST (vector AS real[]) WITH FUNCTION vector_to_float4 AS IMPLICIT;
    CREATE CAST (float8[] AS vector) WITH FUNCTION array_to_vector"""


@pytest.fixture(scope="module", autouse=True)
def create_table(db):
    has_pgvector = db.fetch_rows("SELECT FROM pg_available_extensions WHERE name = 'vector'")
    db.execute("CREATE EXTENSION vector" if has_pgvector else MOCK_VECTOR)
    db.execute("""CREATE DOMAIN scores AS float8[];
        CREATE TABLE t AS SELECT i, sin(i) + a - 2 * b AS y, 'g' || i % 3 AS g, a, b, c,
            CASE WHEN a IS NOT NULL THEN ARRAY[a, b, c] END AS f
        FROM generate_series(1, 400) i, LATERAL (SELECT
            CASE WHEN i > 3 AND i % 50 <> 0 THEN i % 7 END::float8 AS a,
            nullif(i * i % 11, 5)::float8 AS b, (i % 13)::float8 AS c) x""")


def fit_formula(db, formula, columns="y, g, f"):
    return db.fetch_model(f"SELECT linreg(%s, q.*) FROM (SELECT {columns} FROM t) q", [formula])


def assert_same_fit(actual, expected):
    assert_close(actual, {"coef": expected.coef, "n": expected.n, "n_skipped": expected.n_skipped})


@pytest.mark.parametrize("type_name", ["float8[]", "real[]", "numeric[]", "int2[]", "int[]",
                                       "int8[]", "scores", "vector"])
def test_each_element_is_a_term(db, type_name):
    rows = f"(SELECT y, a, b, c, CASE WHEN b IS NOT NULL THEN f END::{type_name} AS f FROM t) q"
    model = db.fetch_model(f"SELECT linreg('y ~ f', q.*) FROM {rows}")
    assert model.terms == ["(intercept)", "f[1]", "f[2]", "f[3]"]
    assert_same_fit(model, fit_formula(db, "y ~ a + b + c", "*"))
    assert_close(*zip(*db.fetch_rows(f"""SELECT linreg_predict(m, q.*), linreg_predict(e, q.*)
        FROM (SELECT linreg('y ~ f', t.*) m, linreg('y ~ a + b + c', t.*) e FROM t) fits,
            {rows}""")))
    fit = f"(SELECT linreg('y ~ f', q.*) FROM {rows})"
    sql = db.fetch_value(f"SELECT linreg_to_sql({fit})")
    assert_close(*zip(*db.fetch_rows(f"SELECT {sql}, linreg_predict({fit}, q.*) FROM {rows}")))


@pytest.mark.parametrize("formula, equivalent", [
    ("y ~ .", "y ~ g + a + b + c"), ("y ~ f * g", "y ~ (a + b + c) * g"),
    ("y ~ f^2", "y ~ (a + b + c)^2"), ("y ~ f - f[2]", "y ~ a + c"), ("y ~ . - f", "y ~ g"),
    ("y ~ f * g - f", "y ~ (a + b + c) * g - a - b - c"), ("f[1] ~ .", "a ~ y + g + b + c"),
    ("y ~ log1p(f[1]) + factor(f[2]) + poly(F[1], 2)", "y ~ log1p(a) + factor(b) + poly(a, 2)")])
def test_elements_in_other_terms(db, formula, equivalent):
    assert_same_fit(fit_formula(db, formula), fit_formula(db, equivalent, "*"))


@pytest.mark.parametrize("terms", [". - f", ". - (g + f) + g", "(. - f)^2"])
def test_a_removed_array_can_exceed_the_term_limit(db, terms):
    model = fit_formula(db, f"y ~ {terms}", "y, g, array_fill(1, ARRAY[5000]) AS f")
    assert model.terms == ["(intercept)", "g=g1", "g=g2"]


def test_groups_windows_and_parallel_plans(db):
    db.execute(PARALLEL_SETTINGS)
    for call in ("linreg_coef({}, t.*) FROM t", "linreg_coef({}, t.*) FROM t GROUP BY g ORDER BY g",
                 "linreg_coef({}, t.*) OVER (ORDER BY i ROWS 30 PRECEDING) FROM t",
                 "(linreg_quantile({}, t.*, 0.5)).coef FROM t",
                 "(linreg_fit({}, t.*)).coef FROM t", "(linreg_fit({}, t.*)).n_skipped FROM t",
                 "(linreg_fit({} || '| g', t.*)).std_err FROM t GROUP BY i % 2 ORDER BY i % 2",
                 "(linreg({}, t.*)).n_skipped FROM t WHERE i < 3"):
        actual, expected = (db.fetch_column("SELECT " + call.format(formula))
                            for formula in ("'y ~ f'", "'y ~ a + b + c'"))
        assert_close(actual, expected, absolute=1e-12, where=call)


def test_an_unused_array_keeps_the_fused_scan(db):
    assert "Custom Scan" in db.explain("SELECT linreg('y ~ a', t.*) FROM t")


def test_a_subset_of_the_elements_predicts(db):
    assert_close(*db.fetch_row("""SELECT
        linreg_predict(linreg_ols(linreg_subset(s, ARRAY['f[3]'])), n.*), linreg_predict(e, n.*)
        FROM (SELECT linreg_stats('y ~ f', t.*) s, linreg('y ~ c', t.*) e
              FROM t WHERE a + b >= 0) m,
            (SELECT ARRAY[NULL, 2, 3] AS f, 3 AS c) n"""))


@pytest.mark.parametrize("formula, value, sqlstate, expected_text", [
    ("y ~ f", "array_fill(1, ARRAY[2 + i / 300])", "22023", "has 3 elements, but the model has 2"),
    ("y ~ f", "'{}'::int[]", "22023", "without elements"),
    ("y ~ f", "ARRAY[[1, 2], [3, 4]]", "2202E", "one dimension"),
    ("y ~ f", "'[0:1]={1,2}'::int[]", "2202E", "start at 0"),
    ("y ~ f", "array_fill(1, ARRAY[100000])", "54000", "2000 terms"),
    ("y ~ log(f)", "f", "42804", "log(features[1])"),
    ("y ~ f[1]", "a", "42804", "not an array"),
    ("y ~ f[0]", "f", "42601", "positive integer")])
def test_errors(db, formula, value, sqlstate, expected_text):
    error = db.expect_error(f"SELECT linreg(%s, q.*) FROM (SELECT y, {value} AS f FROM t) q",
                            [formula])
    assert error.sqlstate == sqlstate
    assert expected_text in f"{error.message_primary} {error.message_hint}"


def test_a_prediction_needs_the_length_of_the_fit(db):
    error = db.expect_error("""SELECT linreg_predict((SELECT linreg('y ~ f', t.*) FROM t), n.*)
        FROM (SELECT ARRAY[1, 2, 3, 4] AS f) n""")
    assert "has 4 elements, but the model has 3" in error.message_primary


def test_the_cast_of_a_vector_needs_its_privilege(db):
    db.execute("""BEGIN; CREATE TABLE v AS SELECT y, c, ARRAY[c]::vector AS f FROM t;
        CREATE ROLE vector_reader; GRANT SELECT ON v TO vector_reader;
        REVOKE EXECUTE ON FUNCTION vector_to_float4 FROM public; SET LOCAL ROLE vector_reader""")
    assert db.fetch_value("SELECT (linreg('y ~ . - f', v.*)).n FROM v") > 0
    assert db.expect_error("SELECT linreg('y ~ f', v.*) FROM v").sqlstate == "42501"
