"""Runs a query with the fused scan on and off."""
import psycopg

FUSED_NODE = "Custom Scan (linreg)"


def run_with_and_without_fused_scan(db, query, fused=True):
    """Returns query's rows with the fused scan on and off. fused: whether the plan must use it."""
    db.execute("SET linreg.enable_fused_scan = on")
    assert (FUSED_NODE in db.explain(query)) == fused, db.explain(query)
    on = db.fetch_rows(query)
    db.execute("SET linreg.enable_fused_scan = off")
    assert FUSED_NODE not in db.explain(query)
    off = db.fetch_rows(query)
    db.execute("SET linreg.enable_fused_scan = on")
    return on, off


def assert_same_results(db, query, fused=True):
    on, off = run_with_and_without_fused_scan(db, query, fused)
    assert on == off
    return on


def get_outcomes(db, query):
    """Returns the rows, or the error's SQLSTATE and message, with the fused scan on and off.

    `{setting}` in the query is replaced by on or off.
    """
    outcomes = []
    for setting in "on", "off":
        db.execute(f"SET linreg.enable_fused_scan = {setting}")
        try:
            outcomes.append(db.fetch_rows(query.replace("{setting}", setting)))
        except psycopg.Error as error:
            assert error.sqlstate, "the connection was lost"
            outcomes.append((error.sqlstate, error.diag.message_primary))
    db.execute("SET linreg.enable_fused_scan = on")
    return outcomes


def assert_same_error(db, query, sqlstate):
    fused, ordinary = get_outcomes(db, query)
    assert fused == ordinary and fused[0] == sqlstate
