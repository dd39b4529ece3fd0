"""Singletons and subtraction in statistics that linreg_within has centered."""
import pytest

from support.reference import assert_close


@pytest.fixture(scope="module", autouse=True)
def create_firms(db):
    db.execute("""CREATE TABLE t AS SELECT i, CASE WHEN i < 90 THEN i / 30 ELSE i END AS firm,
        sin(i * i) AS x, cos(3 * i * i) AS y, 1 + i % 2 AS w FROM generate_series(0, 289) i""")


def build_within_stats(where, arguments="y, x", key="firm"):
    return f"""(SELECT linreg_merge(linreg_within(s))
        FROM (SELECT linreg_stats({arguments}) s FROM t WHERE {where} GROUP BY {key}) q)"""


@pytest.mark.parametrize("cluster", ["firm", "firm % 3"])
@pytest.mark.parametrize("arguments", ["y, x", "y, x, w", "'y ~ poly(x, 2)', t.*"])
def test_singletons_do_not_change_clustered_standard_errors(db, cluster, arguments):
    with_singletons, without = (db.fetch_model(f"""SELECT linreg_clustered(s)
        FROM (SELECT linreg_merge(linreg_within(s)) s
            FROM (SELECT firm, linreg_stats({arguments}) s FROM t WHERE {where} GROUP BY firm) f
            GROUP BY {cluster}) c""") for where in ("true", "i < 90"))
    assert_close(with_singletons, {
        "df_resid": 2,
        "std_err": without.std_err,
        "p_value": without.p_value
    })


def test_a_frequency_weight_is_several_observations(db):
    weighted, repeated = (
        db.fetch_model(f"""SELECT linreg_clustered(linreg_frequency(linreg_within(s)))
        FROM (SELECT linreg_stats({arguments}) s FROM {source} GROUP BY firm) f""")
        for arguments, source in (("y, x, w", "t"), ("y, x", "t, generate_series(1, w)")))
    assert_close(weighted, {"df_resid": 102, "std_err": repeated.std_err})


@pytest.mark.parametrize("arguments", ["y, x", "'y ~ poly(x, 2) + factor(w)', t.*"])
@pytest.mark.parametrize("whole, part", [
    ("firm = 0", "i < 10"), ("i < 90", "i < 10"), ("true", "i = 5"), ("true", "i < 45")])
def test_part_of_a_group_cannot_be_subtracted(db, arguments, whole, part):
    error = db.expect_error(
        f"SELECT {build_within_stats(whole, arguments)} - {build_within_stats(part, arguments)}")
    assert error.sqlstate == "22023" and "part of a group" in error.message_primary


@pytest.mark.parametrize("arguments", ["y, x, w", "'y ~ poly(x, 2) + factor(w)', t.*"])
def test_whole_groups_can_be_subtracted(db, arguments):
    part = build_within_stats("firm IN (1, 100)", arguments + " ORDER BY i DESC")
    expected = db.fetch_model(
        f"SELECT linreg_ols({build_within_stats('firm NOT IN (1, 100)', arguments)})")
    assert_close(
        db.fetch_model(f"SELECT linreg_ols({build_within_stats('true', arguments)} - {part})"), {
            "coef": expected.coef,
            "std_err": expected.std_err
        })


def test_whole_groups_can_be_subtracted_from_a_subset(db):
    subset = f"linreg_subset({build_within_stats('true', 'y, ARRAY[x, i]')}, 'x1')"
    assert_close(
        db.fetch_value(f"SELECT (linreg_ols({subset} - {build_within_stats('firm = 1')})).coef"),
        db.fetch_value(f"SELECT (linreg_ols({build_within_stats('firm <> 1')})).coef"))
