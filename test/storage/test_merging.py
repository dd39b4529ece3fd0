"""Merging, subtracting, subsetting and naming statistics."""
import random

import pytest

from support.reference import assert_close

COMPARED_FIELDS = ("terms", "coef", "std_err", "r2", "log_lik", "n", "n_skipped", "sum_weights",
                   "status")
FORMS = ["y, ARRAY[x, t]", "y, ARRAY[x, t], w", "'y ~ x * c + t', d.*",
         "'y ~ poly(x, 2):c', d.*, w"]


def fetch_compared_fields(db, query):
    model = db.fetch_model(query)
    return {field: getattr(model, field) for field in COMPARED_FIELDS}


def create_random_rows(db, seed, part_count):
    rng = random.Random(seed)
    db.create_table("d", "part int, y float8, x float8, t float8, w float8, c text", [
        (int(part_count * rng.random() ** 2), rng.choice([None] + [rng.gauss(5, 1)] * 20),
         rng.gauss(0, 1),
         1.7e9 + rng.uniform(0, 1e5), rng.uniform(0.1, 3), rng.choice("abcd"))
        for _ in range(rng.choice([90, 900]))])
    return rng


@pytest.mark.parametrize("seed", range(24))
def test_any_split_merged_in_any_order(db, seed):
    rng = create_random_rows(db, seed, part_count=[2, 9, 60][seed % 3])
    arguments = FORMS[seed % 4]
    parts = db.fetch_column(f"SELECT linreg_stats({arguments})::text FROM d GROUP BY part")
    rng.shuffle(parts)
    while len(parts) > 1:
        count = min(len(parts), rng.randint(2, 5))
        operands = [parts.pop(rng.randrange(len(parts))) for _ in range(count)]
        merged = ("%s::linreg_stats + %s::linreg_stats" if count == 2 else
                  "SELECT linreg_merge(s::linreg_stats) FROM unnest(%s::text[]) s")
        parts.append(
            db.fetch_value(f"SELECT ({merged})::text", operands if count == 2 else [operands]))
    assert_close(db.fetch_model("SELECT linreg_ols(%s::linreg_stats)", parts),
                 fetch_compared_fields(db, f"SELECT linreg({arguments}) FROM d"), rel=1e-13)


@pytest.mark.parametrize("condition", ["part = 0", "c = 'a'", "y IS NULL OR x > 0"])
@pytest.mark.parametrize("arguments", FORMS)
def test_subtraction_equals_excluding_the_rows(db, arguments, condition):
    create_random_rows(db, 1, part_count=5)
    stats = f"linreg_stats({arguments})"
    assert_close(
        db.fetch_model(f"SELECT linreg_ols({stats} - {stats} FILTER (WHERE {condition})) FROM d"),
        fetch_compared_fields(db, f"SELECT linreg({arguments}) FROM d WHERE NOT ({condition})"),
        rel=1e-12)


@pytest.mark.parametrize("size", "1e3 1e6 1e9 1e10 1e12 1e14 1e16 1e30 1e200 NaN".split())
def test_subtracting_an_outlier_is_accurate_or_sets_the_status(db, size):
    db.create_table("d", "x float8, y float8", [(size, size), (2.1, 2), (3.3, 1), (4.7, 4),
                                                (6, 3.5)])
    model = db.fetch_model("""SELECT linreg_ols(linreg_stats(y, x)
        - linreg_stats(y, x) FILTER (WHERE x > 9)) FROM d""")
    if 1e9 <= float(size) <= 1e30 and model.status == "precision lost":
        assert model.coef is None
    else:
        assert_close(model, fetch_compared_fields(db, "SELECT linreg(y, x) FROM d WHERE x < 9"),
                     rel=1e-9)


def test_subtracting_rows_that_were_not_added(db):
    def build_stats(rows):
        return f"(SELECT linreg_stats(y, x) FROM (VALUES {rows}) v (x, y))"

    total = build_stats("(1, 2), (2, 1), (3, 4), (4, 3)")
    for rows in "(1, 1), (1, 1), (1, 1), (1, 1), (1, 1)", "(9, 1)", "(1, NULL::int)", \
            "(1, 1), (1, 1), (1, 1), (1, 1)":
        assert "cannot subtract linreg_stats: right operand has" in db.expect_error(
            f"SELECT {total} - {build_stats(rows)}").message_primary
    for rows in "(4, 0.5)", "(1, 2), (2, 1), (3.5, 3)":
        assert db.fetch_model(
            f"SELECT linreg_ols({total} - {build_stats(rows)})").status == "precision lost"
    assert db.fetch_model(f"SELECT linreg_ols({total} - {total})").status == "no usable rows"


def test_many_additions_and_subtractions(db):
    db.execute("""CREATE FUNCTION update_stats() RETURNS linreg_stats LANGUAGE plpgsql AS $$
        DECLARE s linreg_stats; one linreg_stats;
        BEGIN
            SELECT linreg_stats(sin(i), ARRAY[1.7e9 + i, 0.1]) INTO s FROM generate_series(1,
                500) i;
            SELECT linreg_stats(0.3, ARRAY[1.7e9 + 0.7, 0.1]) INTO one;
            FOR i IN 1..100000 LOOP s := s + one - one; END LOOP;
            RETURN s;
        END $$""")
    assert_close(db.fetch_model("SELECT linreg_ols(update_stats())"), fetch_compared_fields(
        db, "SELECT linreg(sin(i), ARRAY[1.7e9 + i, 0.1]) FROM generate_series(1, 500) i"),
                 rel=1e-9)


@pytest.mark.parametrize("other, expected_text", [
    ("linreg_stats(y, ARRAY[x, t])", "of 1 and of 2 predictors"),
    ("linreg_named(linreg_stats(y, x), 'tv')", '"x1" where the other has "tv"'),
    ("linreg_frequency(linreg_stats(y, x, w))", "kinds of weight"),
    ("linreg_within(linreg_stats(y, x))", "linreg_within"),
    ("linreg_stats('y ~ x', d.*)", "formula"),
])
def test_incompatible_statistics_are_rejected(db, other, expected_text):
    create_random_rows(db, 1, part_count=2)
    for merge in "a + b", "a - b", "(SELECT linreg_merge(s) FROM (VALUES (a), (b)) v (s))":
        error = db.expect_error(
            f"SELECT {merge} FROM (SELECT linreg_stats(y, x) a, {other} b FROM d) t")
        assert expected_text in f"{error.message_primary} {error.message_detail}"
        assert error.message_hint


@pytest.mark.parametrize("whole, subset, direct", [
    ("y, ARRAY[x, t, w]", "'{x3, X1}'", "linreg_named(linreg_stats(y, ARRAY[w, x]), 'x3', 'x1')"),
    ("'y ~ x * c + t', d.*", "ARRAY['c', ' T ']", "linreg_stats('y ~ c + t', d.*)"),
    ("'y ~ x * c + t', d.*", "'x:c'", "linreg_stats('y ~ x:c', d.*)"),
    ("'y ~ x + c + t', d.*", "NULL, response => 'x'", "linreg_stats('x ~ c + t + y', d.*)"),
    ("'y ~ poly(x, 2) + c', d.*", "ARRAY['x^2', 'c=b']",
     "linreg_named(linreg_stats(y, ARRAY[x * x, (c = 'b')::int]), ARRAY['x^2', 'c=b'])"),
])
def test_subset(db, whole, subset, direct):
    create_random_rows(db, 2, part_count=2)
    rows = "FROM d WHERE y IS NOT NULL"
    model = db.fetch_model(
        f"SELECT linreg_ols(linreg_subset(linreg_stats({whole}), {subset})) {rows}")
    assert_close(model, fetch_compared_fields(db, f"SELECT linreg_ols({direct}) {rows}"), rel=1e-12)


def test_names(db):
    create_random_rows(db, 2, part_count=2)
    for names, parameters in [("'a', 'B c'", None), ("ARRAY['a', 'B c']", None),
                              ("VARIADIC ARRAY['a', 'B c']", None), ("%s", [["a", "B c"]])]:
        model = db.fetch_model(f"SELECT linreg_named(linreg(y, ARRAY[x, t]), {names}) FROM d",
                               parameters)
        assert model.terms == ["(intercept)", "a", "B c"]
    assert db.fetch_model("""SELECT linreg_ols(linreg_subset(linreg_stats(y, ARRAY[x, t]), 'y',
        'x2'))
        FROM d""").response == "x2"
