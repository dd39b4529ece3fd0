"""linreg_classification_score against its definitions, in exact arithmetic."""
import collections
import math
import random
from fractions import Fraction

import pytest

from support.reference import assert_close

COLUMNS = "y float8, p float8, w float8"


def compute_exact_score(rows):
    """Returns the fields for rows of (y, probability, weight). The AUC visits every pair."""
    positive, negative = collections.Counter(), collections.Counter()
    for y, p, w in rows:
        positive[p] += Fraction(w) * Fraction(y)
        negative[p] += Fraction(w) * (1 - Fraction(y))
    total = positive.total() + negative.total()
    concordant = sum(positive[p] * negative[q] * (1 if p > q else Fraction(1, 2))
                     for p in positive for q in negative if p >= q)
    return {
        "n": len(rows),
        "log_loss": -math.fsum(positive[p] / total * math.log(p)
                               + negative[p] / total * math.log1p(-p) for p in positive),
        "brier": float(sum(positive[p] * (1 - Fraction(p))**2 + negative[p] * Fraction(p)**2
                           for p in positive) / total),
        "accuracy": float(sum((positive if p >= 0.5 else negative)[p] for p in positive) / total),
        "auc": float(concordant / (positive.total() * negative.total()))}


def generate_rows(row_count, draw_weight):
    """Returns rows with 39 distinct probabilities, one of them 0.5."""
    rng = random.Random(row_count)
    probabilities = [rng.randrange(1, 40) / 40 for _ in range(row_count)]
    return [(float(rng.random() < p), p, draw_weight(rng)) for p in probabilities]


def fetch_score(db, arguments, source="t"):
    return db.fetch_row(f"SELECT (linreg_classification_score({arguments})).* FROM {source}")


@pytest.mark.parametrize("y", ["y", "y = 1", "y::int", "y::numeric"])
def test_scores_are_exact_with_ties(db, y):
    rows = generate_rows(300, lambda rng: 1)
    db.create_table("t", COLUMNS, [*rows, (None, 0.3, 1), (1, None, 1)])
    actual, expected = fetch_score(db, f"{y}, p"), compute_exact_score(rows)
    assert_close(actual, expected, rel=1e-14)
    assert (actual.auc, actual.accuracy) == (expected["auc"], expected["accuracy"])


@pytest.mark.parametrize("scale", [1, 1e-300, 1e307])
def test_weights(db, scale):
    rows = generate_rows(200, lambda rng: rng.uniform(0.1, 3) * scale)
    db.create_table("t", COLUMNS, [*rows, (1, 0, 0), (0, 1, None)])
    assert_close(fetch_score(db, "y = 1, p, w"), compute_exact_score(rows), rel=1e-14)


def test_proportions_score_as_their_trials(db):
    rows = generate_rows(400, lambda rng: 1)
    db.create_table("t", COLUMNS, rows)
    grouped = "(SELECT avg(y) AS y, p, count(*) AS trials FROM t GROUP BY p) q"
    assert_close(fetch_score(db, "y, p, trials", grouped),
                 compute_exact_score(rows) | {"n": 39}, rel=1e-14)


def test_rows_spill_past_work_mem(db):
    rows = generate_rows(6000, lambda rng: rng.randrange(1, 5))
    db.create_table("t", COLUMNS, rows)
    db.execute("SET work_mem = '64kB'")
    assert_close(fetch_score(db, "y, p, w"), compute_exact_score(rows), rel=1e-14)
    db.execute("SET temp_file_limit = 0")
    assert db.expect_error("SELECT linreg_classification_score(y, p) FROM t").sqlstate == "53400"
    assert db.fetch_value("SELECT count(*) FROM pg_ls_tmpdir()") == 0


@pytest.mark.parametrize("values, expected, warning", [
    ("(1, 1), (0, 0), (0, '-0')", (3, 0, 0, 1, 1), None),
    ("(1, 0), (0, 1), (0, 0.5)", (3, math.inf, 0.75, 0, 0), None),
    ("(1, 0.5), (1, 0.5)", (2, math.log(2), 0.25, 1, None), None),
    ("(1, NULL)", (0, None, None, None, None), None),
    ("(1, 'NaN'), (0, 0.5)", (2, None, None, None, None), None),
    ("(1, 0.5), (2, 0.7)", (2, None, None, None, None), "y from 0 to 1, found 2"),
    ("(1, 3), (0, -1.5)", (2, None, None, None, 1), "a probability from 0 to 1, found -1.5"),
])
def test_degenerate_groups(db, values, expected, warning):
    messages = []

    def record_notice(notice):
        messages.append(notice.message_primary)

    db.execute(f"DROP TABLE IF EXISTS t; CREATE TABLE t ({COLUMNS}); INSERT INTO t VALUES {values}")
    db.connection.add_notice_handler(record_notice)
    scores = db.fetch_rows("""SELECT (s).* FROM (SELECT linreg_classification_score(y, p) AS s
        FROM t, generate_series(1, 2) g GROUP BY g OFFSET 0) q""")
    db.connection.remove_notice_handler(record_notice)
    assert scores == [expected] * 2
    assert messages == ([f"linreg_classification_score expected {warning}"] if warning else [])


def test_windows_and_invalid_calls(db):
    assert db.fetch_column("""SELECT (linreg_classification_score(y, p) OVER (ORDER BY i)).auc
        FROM (VALUES (1, true, 0.6), (2, false, 0.2), (3, false, 0.9), (4, true, 0.9)) t (i, y, p)
        """) == [None, 1, 0.5, 0.625]
    assert db.fetch_value("SELECT linreg_classification_score(true, 1) WHERE false") is None
    assert db.expect_error("SELECT linreg_classification_score(true, 1, -1)").sqlstate == "22023"
