"""A fit is invariant to units, origins, types, term order and reference levels.

Where precision does not allow that, the status is not "ok".
"""
import random

import pytest

from support.reference import assert_close

TERMS = [
    "a", "b", "c", "poly(a, 2)", "poly(b, 3)", "poly(c, 4)", "a * b", "a * b * c", "g", "g * h",
    "g * a", "h * poly(b, 2)", "poly(a, 2) * poly(c, 2)"
]
# Each transform is exact for integers from 0 to 200.
TRANSFORMS = ["{}::float8", "{}::real", "{}::numeric / 8", "{}::int2", "{} + 1767225600::float8",
              "{} * 2 ^ 40", "{} * 2 ^ -60", "1e6 - {}", "date '2026-01-01' + {}",
              "timestamptz '2026-01-01' + {} * interval '1 min'", "{} * interval '1 hour'"]


def generate_terms(rng):
    """Returns terms in which each variable has one form, since two forms would be collinear."""
    terms, forms = [], {}
    for term in rng.sample(TERMS, 6):
        parts = {part[5] if part.startswith("poly") else part: part for part in term.split(" * ")}
        if all(forms.get(name, part) == part for name, part in parts.items()):
            forms |= parts
            terms.append(term)
    return terms[:rng.randint(1, 3)]


def fit_formula(db, terms, columns):
    """Fits y on terms over the SQL select list columns. Returns status, sigma and fitted values."""
    return db.fetch_row(f"""WITH q AS MATERIALIZED (SELECT i, y, g, h, {columns} FROM t),
            f AS MATERIALIZED (SELECT linreg(%s, q.*) m FROM q)
        SELECT (m).status, (m).sigma, ARRAY(SELECT linreg_predict(m, q.*) FROM q ORDER BY i)
        FROM f""",
                        ["y ~ " + " + ".join(terms)])


@pytest.mark.parametrize("seed", range(20))
def test_generated_transforms(db, seed):
    rng = random.Random(seed)
    noise = rng.choice([1, 1e-3])
    rows = [(i, rng.randint(0, 200), rng.randint(0, 200), rng.randint(0, 200), rng.choice("pqr"),
             rng.choice("uv")) for i in range(rng.choice([60, 300]))]
    db.create_table("t", "i int, a int, b int, c int, g text, h text, y float8",
                    [(*row, row[1] / 50 + noise * rng.gauss(0, 1)) for row in rows])
    for _ in range(5):
        terms = generate_terms(rng)
        expected = fit_formula(db, terms, "a, b, c")
        reference = f"factor(g, ref = '{rng.choice('pqr')}')"
        changed = [
            " * ".join(reference if part == "g" else part for part in term.split(" * ")[::-1])
            for term in rng.sample(terms, len(terms))
        ]
        columns = ", ".join(f"{rng.choice(TRANSFORMS).format(name)} AS {name}" for name in "abc")
        assert expected.status == "ok"
        assert_close(fit_formula(db, changed, columns), expected, rel=1e-7, absolute=1e-9,
                     where=f"{changed} on {columns}")


@pytest.mark.parametrize("seed", range(20))
def test_generated_arrays(db, seed):
    """Array elements are not centered before summation, so the status reports precision loss."""
    rng = random.Random(seed)
    db.create_table("u", "x int, y float8", [(x, (x / 100) ** 2 + rng.gauss(0, 10 ** -(seed % 5)))
                                             for x in rng.sample(range(200), 80)])
    expected = db.fetch_model("SELECT linreg(y, ARRAY[x, x * x]) FROM u")
    statuses = []
    for offset in 10 ** 3, 10 ** 5, 10 ** 7, 9 * 10 ** 7:
        model = db.fetch_model(f"SELECT linreg(y, ARRAY[v, v * v]) FROM u, float8(x + {offset}) v")
        statuses.append(model.status)
        if model.status == "ok":
            assert_close(model.sigma, expected.sigma, rel=1e-4)
    assert statuses[:2] == ["ok", "ok"]
