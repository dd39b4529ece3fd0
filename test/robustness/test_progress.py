"""Iterative fits send a NOTICE once per linreg.progress_interval, from the statement's start."""
import re

import pytest

FITS = {
    "quantile regression": ("linreg_quantile(y, x, 0.5)", r"iteration \d+, on \d+ rows"),
    "minimax regression": ("linreg_minimax(y, x)", r"iteration \d+, on \d+ rows"),
    "best subsets": ("linreg_best_subsets(linreg_stats(y, x))",
                     r"node 1 of the search, with 3 of 3 candidates left at its root"),
}


@pytest.fixture(scope="module", autouse=True)
def create_table(db):
    db.execute("""CREATE TABLE t AS SELECT sin(i * i) y, ARRAY[sin(i), cos(i), i % 7] x
        FROM generate_series(1, 50) i; LOAD 'linreg'""")


def collect_notices(db, fit, delay_seconds):
    """Returns the notices of a statement that sleeps for delay_seconds and then runs fit."""
    notices = []

    def record_notice(notice):
        notices.append(notice.message_primary)

    db.connection.add_notice_handler(record_notice)
    db.execute(f"SELECT {fit} FROM t WHERE (SELECT pg_sleep({delay_seconds})) IS NOT NULL")
    db.connection.remove_notice_handler(record_notice)
    return notices


@pytest.mark.parametrize("phase", FITS)
def test_notices_name_the_phase_and_the_progress(db, phase):
    fit, progress = FITS[phase]
    db.execute("SET linreg.progress_interval = '10ms'")
    notices = collect_notices(db, fit, 0.02)
    assert notices and all(re.fullmatch(f"linreg: {phase}: {progress}", n) for n in notices)


@pytest.mark.parametrize("interval", ["0", "'1h'"])
def test_no_notice_is_sent_before_the_interval_or_if_disabled(db, interval):
    db.execute(f"SET linreg.progress_interval = {interval}")
    assert collect_notices(db, FITS["quantile regression"][0], 0.02) == []


def test_the_default_interval_is_ten_seconds(db):
    assert db.fetch_value("SHOW linreg.progress_interval") == "10s"
