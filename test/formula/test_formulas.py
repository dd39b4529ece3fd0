"""Formulas give the same models and predictions as R, in every equivalent spelling."""
import re

import pytest

from support.database import create_database
from support.reference import assert_close, run_r

FORMULAS = {
    "carseats": [
        "sales ~ .", "sales ~ . + income:advertising + price:age", "sales ~ shelve_loc",
        "sales ~ shelve_loc - 1", "sales ~ 0 + shelve_loc + urban", "sales ~ price * shelve_loc",
        "sales ~ price:shelve_loc", "sales ~ shelve_loc:urban", "sales ~ shelve_loc * urban * us",
        "sales ~ shelve_loc + shelve_loc:urban", "sales ~ shelve_loc / price",
        "sales ~ 0 + price + price:us + urban", "sales ~ 0 + us:urban + shelve_loc:price",
        "sales ~ (price + us + shelve_loc)^2 - us:shelve_loc", "sales ~ us:price + price:urban:age",
        "sales ~ urban:us + us:shelve_loc", "sales ~ poly(price, 2):us + us",
        "log1p(sales) ~ factor(education) + sqrt(advertising)", "sales ~ 1", "sales ~ -1 + price",
        "sales ~ (price + age):(us + urban)", "sales ~ (us + urban) / age"],
    "credit": [
        "balance ~ .", "balance ~ limit + rating", "balance ~ income * student",
        "balance ~ . - ethnicity - gender", "balance ~ log(limit) + I(income^2) + ethnicity",
        "balance ~ I(limit/rating) + I(-age * (cards + 1))",
        "balance ~ gender * married * student - 1",
        "I(balance/limit) ~ poly(age, 3) + factor(cards)",
        "balance ~ (income + limit + age + cards)^3",
        "balance ~ income + I(2 * income) + age", "balance ~ poly(income, 2) * poly(age, 2)"],
    "auto": [
        "mpg ~ . - name", "mpg ~ poly(horsepower, 5)",
        "log(mpg) ~ log(weight) * factor(origin) + year",
        "mpg ~ factor(cylinders) * factor(origin)", "mpg ~ weight + name",
        "I(1/mpg) ~ log10(weight) + exp(acceleration/10)",
        "mpg ~ I(weight^-0.5) + I(year^2) + year",
        "mpg ~ year:factor(origin) + factor(origin) + 0"],
    "airquality": [
        "ozone ~ .", "ozone ~ solar_r * wind * temp", "sqrt(ozone) ~ factor(month) + temp",
        "ozone ~ (wind + temp + solar_r)^2", "temp ~ poly(day, 2) * factor(month)",
        "log(ozone) ~ poly(log(solar_r), 2) + abs(wind - 10)"],
}


def convert_r_term_name(term):
    """Converts R's name of a coefficient to linreg's name without the "=" before a level."""
    term = re.sub(r"poly\((.+?), \d, raw = TRUE\)(\d)", r"\1^\2", term)
    term = re.sub(r"\^1(?=:|$)", "", re.sub(r"factor\((\w+)\)", r"\1", term))
    return term.replace("(Intercept)", "(intercept)")


@pytest.mark.parametrize("name", FORMULAS)
def test_against_r(db, name):
    db.load_data_set(name)
    r_formulas = [
        re.sub(r"(poly\(.+?, \d)\)", r"\1, raw = TRUE)", formula) for formula in FORMULAS[name]
    ]
    expected = run_r(f"""lapply(formulas, function(f) {{
        fit <- lm(as.formula(f), {name})
        list(fields = lm_fields(fit), terms = I(names(coef(fit))),
             predicted = unname(suppressWarnings(predict(fit,
                 {name}))))}})""", name, formulas=r_formulas)
    for formula, expected_fit in zip(FORMULAS[name], expected, strict=True):
        fit = f"SELECT linreg(%s, {name}.*) FROM {name}"
        model = db.fetch_model(fit, [formula])
        assert [term.replace("=", "")
                for term in model.terms] == list(map(convert_r_term_name, expected_fit["terms"]))
        assert_close(model, expected_fit["fields"], rel=1e-7, absolute=1e-12, where=formula)
        predicted = db.fetch_column(f"SELECT linreg_predict(({fit}), t.*) FROM {name} t", [formula])
        assert_close(predicted, expected_fit["predicted"], absolute=1e-8, where=formula)


def test_advertising(db):
    db.load_data_set("advertising")
    model = db.fetch_model("SELECT linreg('sales ~ tv * radio', advertising.*) FROM advertising")
    assert [round(v, 4) for v in [*model.coef, model.r2]] == [6.7502, 0.0191, 0.0289, 0.0011,
                                                              0.9678]
    assert (model.terms, model.response) == (["(intercept)", "tv", "radio", "tv:radio"], "sales")


@pytest.fixture(scope="module")
def shop_db(db):
    db.execute("""CREATE TYPE size AS ENUM ('small', 'medium', 'large');
        CREATE DOMAIN price AS numeric CHECK (VALUE > 0);
        CREATE TABLE shop AS SELECT 0 AS gone, sin(i) + i / 9.0 AS "Sales",
            (i * 7 % 13)::int2 AS tv,
            (1 + i % 17 / 4.0)::price AS "Größe", i % 5 / 2::real AS "unit ""price",
                i % 3 = 0 AS promo,
            (enum_range(NULL::size))[1 + i % 7 % 3] AS size, date '2024-01-01' + i * i AS day,
            timestamptz '2024-01-01 00:00+02' + i * i * interval '1.5 s' AS at,
            i % 11 * interval '1 mon 2 days 1 s' AS age, (ARRAY['west', 'East',
                'north'])[1 + i % 4 % 3]
            AS region, inet '10.0.0.0' + i AS id
        FROM generate_series(1, 200) i; ALTER TABLE shop DROP gone""")
    return db


def fit_formula(db, formula, rows="shop"):
    return db.fetch_model(f"SELECT linreg(%s, t.*) FROM {rows} t", [formula])


@pytest.mark.parametrize("formula_variant", [
    'SALES~TV+LOG(größe)+`unit "price`:Region',
    '\n"Sales"\t~ tv +\r\n log( GRÖßE ) + "unit ""price" : factor(region)\u00a0',
    'sales ~ 1 + (tv + tv) + log("Größe") + id + `UNIT "PRICE`:`region` - id'])
def test_equivalent_spellings_give_the_same_model(shop_db, formula_variant):
    canonical = 'Sales ~ tv + log(Größe) + "unit ""price":region'
    model, expected = fit_formula(shop_db, formula_variant), fit_formula(shop_db, canonical)
    assert (model.terms, model.coef, model.response) == (expected.terms, expected.coef, "Sales")
    assert shop_db.fetch_value(
        "SELECT (linreg_ols(linreg_stats(%s, shop.*) + linreg_stats(%s, shop.*))).n "
        "FROM shop", [formula_variant, canonical]) == 400


def test_column_types(shop_db):
    model = fit_formula(shop_db, "sales ~ größe + promo + size + day + at + age + region")
    arrays = shop_db.fetch_model("""SELECT linreg("Sales", ARRAY["Größe", promo::int,
        (size = 'medium')::int,
        (size = 'large')::int, day - date '1970-01-01', extract(epoch FROM at), extract(epoch
            FROM age),
        (region = 'north')::int, (region = 'west')::int]::float8[]) FROM shop""")
    assert model.terms == ["(intercept)", "Größe", "promo=true", "size=medium", "size=large", "day",
                           "at", "age", "region=north", "region=west"]
    assert_close(model.coef, arrays.coef, rel=1e-13)


def test_references_and_the_order_of_levels(shop_db):
    model = fit_formula(shop_db, "sales ~ factor(region, ref = 'west')")
    assert model.terms[1:] == ["region=East", "region=north"]
    assert fit_formula(shop_db, "sales ~ factor(promo, ref = TRUE)").terms[1:] == ["promo=false"]
    assert fit_formula(shop_db,
                       "sales ~ factor(tv, ref = 2.0)").terms[1:4] == ["tv=0", "tv=1", "tv=3"]
    assert fit_formula(shop_db,
                       "sales ~ factor(tv)").terms[-4:] == ["tv=9", "tv=10", "tv=11", "tv=12"]
    assert fit_formula(shop_db, "sales ~ factor(region, ref = 'south')").status == "collinear"


def test_views_subqueries_and_toasted_values(shop_db):
    shop_db.execute("""CREATE VIEW seen AS SELECT region, tv, "Sales" FROM shop;
        CREATE TABLE toasted (note text, region text, tv int, sales float8);
        ALTER TABLE toasted ALTER note SET STORAGE external;
        INSERT INTO toasted SELECT repeat('x', 9000), repeat(region, 3000), tv, "Sales"
            FROM shop""")
    expected = fit_formula(shop_db, "sales ~ tv * region").coef
    for fused in "on", "off":
        shop_db.execute(f"SET linreg.enable_fused_scan = {fused}")
        for rows in "seen", "toasted", "(SELECT tv, region::char(9), \"Sales\" FROM shop OFFSET 0)":
            assert fit_formula(shop_db, "sales ~ tv * region", rows).coef == expected


def test_row_with_a_cstring_column(shop_db):
    rows = '(SELECT textout(region) AS note, tv, "Sales" FROM shop OFFSET 0)'
    assert fit_formula(shop_db, "sales ~ tv", rows).coef == fit_formula(shop_db, "sales ~ tv").coef


def test_predicting_on_another_table(shop_db):
    model = fit_formula(shop_db, "sales ~ tv + region")
    predicted = shop_db.fetch_column("""SELECT linreg_predict((SELECT linreg('sales ~ tv + region',
        shop.*)
        FROM shop), t.*) FROM (VALUES ('west', 2.5), ('south', 1), ('East', NULL)) t ("REGION",
            tv)""")
    assert_close(predicted, [model.coef[0] + 2.5 * model.coef[1] + model.coef[3], None, None])


def test_a_table_altered_between_two_calls(shop_db):
    shop_db.execute("""CREATE TABLE changing AS SELECT 1::int2 AS pad, 2::float8 AS tv;
        CREATE FUNCTION predict_row(m linreg_model, r record) RETURNS float8 LANGUAGE plpgsql
        AS 'BEGIN RETURN linreg_predict(m, r); END'; BEGIN""")
    query = """SELECT predict_row((SELECT linreg('sales ~ tv', shop.*) FROM shop), changing)
        FROM changing"""
    before = shop_db.fetch_value(query)
    shop_db.execute("ALTER TABLE changing ALTER pad TYPE text, ALTER tv TYPE numeric")
    assert before is not None and shop_db.fetch_value(query) == before


@pytest.mark.parametrize("call", [
    "linreg_coef('y ~ x', old)", "linreg_coef('y ~ x', CASE WHEN i < 500 THEN new ELSE old END)",
    "linreg_coef('y ~ x', old) OVER (ROWS 2 PRECEDING)", "linreg_quantile('y ~ x', old, 0.5)",
    "linreg_predict(linreg('y ~ x', new) OVER (), old)"])
def test_a_row_from_before_its_type_changed(db, call):
    if not db.fetch_rows("SELECT FROM pg_settings WHERE name = 'composite_type_mismatch'"):
        pytest.skip("this minor release does not detect a row of an altered type")

    def build_do_block(change, expression):
        return f"""BEGIN; CREATE TYPE pair AS (y float8, x bigint); DO $$
            DECLARE kept pair[] := ARRAY(SELECT (i % 7, i)::pair FROM generate_series(1, 600) i);
            BEGIN ALTER TYPE pair {change};
                PERFORM {expression} FROM (SELECT i, kept[i] AS old,
                    json_populate_record(NULL::pair, json_build_object('y', i % 5, 'x', i)) AS new
                    FROM generate_series(1, 600) i) r;
            END $$"""

    def get_sqlstate(expression):
        error = db.expect_error(build_do_block("ALTER ATTRIBUTE x TYPE float8", expression))
        db.execute("ROLLBACK")
        return error.sqlstate

    assert get_sqlstate(call) == get_sqlstate("(old).x")
    db.execute(build_do_block("ADD ATTRIBUTE z text", call) + "; ROLLBACK")


@pytest.mark.parametrize("term", ["log(tv)", "sqrt(tv - 3)", "I(1 / tv)", "factor(log(tv))"])
def test_transform_argument_outside_its_domain(shop_db, term):
    assert fit_formula(shop_db, f"sales ~ {term}").status == "non-finite input"


@pytest.mark.parametrize("formula, sqlstate, position, expected_text", [
    ("sales ~ größe + regoin", "42703", 17, '"region"'),
    ("sales ~ tv + id", "42804", 14, '"id"::text'),
    ("sales ~ .", "42804", 9, '"id"::text'),
    ("region ~ tv", "42804", 1, "::float8"),
    ("sales ~ log(region)", "42804", 13, "::float8"),
    ("sales ~ tv +", "42601", 13, "expected a column"),
    ("sales tv", "42601", 7, '"~"'),
    ("sales ~ (tv", "42601", 12, '")"'),
    ("sales ~ tv; DROP TABLE shop", "42601", 11, '";"'),
    ('sales ~ "tv', "42601", 9, "never closed"),
    ("sales ~ 2 * tv", "42601", 9, "I(2 * x)"),
    ("sales ~ gamma(tv)", "42601", 9, "gamma()"),
    ("sales ~ poly(tv, 0.5)", "42601", 18, "whole degree"),
    ("sales ~ tv + sales", "42601", 1, "also a term"),
    ("sales ~ " + "(" * 101 + "tv" + ")" * 101, "54000", 110, "100 levels"),
    ("sales ~ " + "*".join(f"I(tv + {i})" for i in range(11)), "54000", None, "2000 terms"),
    ("sales ~ poly(tv, 100):poly(day, 100)", "54000", None, "2000"),
    ("sales ~ tv" + " " * 110000, "54000", None, "limit"),
], ids=lambda value: str(value)[:30])
def test_errors(shop_db, formula, sqlstate, position, expected_text):
    error = shop_db.expect_error("SELECT linreg(%s, shop.*) FROM shop", [formula])
    assert error.sqlstate == sqlstate and error.message_hint
    assert expected_text in f"{error.message_primary} {error.message_hint}"
    assert position is None or int(error.internal_position) == position


def test_names_that_differ_only_in_case(db):
    rows = '(SELECT mod(i, 5) AS y, i AS "Ab", mod(i, 3) AS "aB" FROM generate_series(1, 9) i)'
    assert fit_formula(db, "y ~ aB", rows).terms[1] == "aB"
    assert db.expect_error(f"SELECT linreg('y ~ ab', t.*) FROM {rows} t").sqlstate == "42702"


def test_too_many_levels(db):
    error = db.expect_error("""SELECT linreg('y ~ g + firm', t.*)
        FROM (SELECT i AS y, i > 5 AS g, 'f' || i AS firm FROM generate_series(1, 5000) i) t""")
    assert '"firm"' in error.message_primary and "linreg_fit" in error.message_hint


def test_model_text_is_independent_of_the_encoding(db):
    rows = "(SELECT i % 4 AS y, (ARRAY['é', 'ü'])[1 + i % 2] AS größe FROM generate_series(1, 9) i)"
    stored = db.fetch_value(f"SELECT linreg('y ~ größe', t.*)::text FROM {rows} t")
    with create_database(encoding="LATIN1") as latin:
        assert latin.fetch_value(f"SELECT linreg('y ~ größe', t.*)::text FROM {rows} t") == stored


@pytest.mark.parametrize("terms", ["x + x^2", "x**3", "(x)^2", "log(x)^2", "x:x", "x * x"])
def test_self_interaction_is_rejected(db, terms):
    error = db.expect_error(f"SELECT linreg('y ~ {terms}', t.*) FROM (SELECT 1 x, 2 y) t")
    assert error.sqlstate == "42601"
    assert "write I(" in error.message_hint and "write poly(" in error.message_hint


def test_a_power_of_the_dot_may_have_one_column(db):
    assert db.fetch_value("SELECT (linreg('y ~ .^2', t.*)).terms FROM (SELECT 1 x, 2 y) t")[1:] == [
        "x"
    ]
