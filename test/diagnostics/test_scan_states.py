"""The states of second scans can be shipped between servers, and forged ones are harmless."""
import math
import random
import struct

import psycopg
import pytest

from support.modules import build_module
from support.reference import assert_close

SETUP = """CREATE TABLE t AS SELECT i, i % 3 AS shard, sin(i * i) + i % 4 AS y, cos(i) AS a,
        'g' || i % 5 AS g, (1 + i % 7)::float8 AS w FROM generate_series(1, 1500) i;
    CREATE TABLE f AS SELECT linreg('y ~ a + g', t.*, w) AS m, linreg(y, a) AS simple FROM t"""
# Maps an aggregate to its options, their types, and the fields that are compared.
AGGREGATES = {"linreg_robust": (", 'HC3'", ", text", "({}).std_err"),
              "linreg_check": ("", "", "({}).*"),
              "linreg_plot": ("", "", "{}")}


@pytest.fixture(scope="module", autouse=True)
def create_tables(db):
    db.execute(SETUP)


def fetch_result(db, name, call, source, parameters=None):
    fields = AGGREGATES[name][2].format(call)
    return list(db.fetch_row(f"SELECT {fields} FROM {source}", parameters))


def build_call(name, suffix=""):
    return f"{name}{suffix}(m, t.*{AGGREGATES[name][0]}, w)"


@pytest.mark.parametrize("name", AGGREGATES)
def test_support_functions_called_as_citus_calls_them(db, name):
    options, option_types, _ = AGGREGATES[name]
    types = f"linreg_model, record{option_types}, float8"
    for signature in types, "bytea":
        db.execute(f"""CREATE OR REPLACE FUNCTION relay(bytea, oid, {signature})
                RETURNS bytea AS '{build_module("citus_mock")}' LANGUAGE c;
            CREATE OR REPLACE AGGREGATE relayed(oid, {signature}) (SFUNC = relay, STYPE = bytea)""")
    states = db.fetch_column(f"""SELECT relayed('{name}_step(bytea, {types})'::regprocedure,
        m, t.*{options}, w)::text FROM t, f GROUP BY shard ORDER BY shard""")
    assert states == db.fetch_column(
        f"SELECT {build_call(name, '_state')}::text FROM t, f GROUP BY shard ORDER BY shard")
    combined = f"{name}_final(relayed('{name}_combine'::regproc, s::bytea))"
    assert_close(fetch_result(db, name, combined, "unnest(%s::text[]) s", [[None, *states, None]]),
                 fetch_result(db, name, build_call(name), "t, f"), rel=1e-11)


def test_a_step_does_not_modify_a_shared_state(db):
    step = "linreg_check_step(s, simple, 1, 2)"
    assert db.fetch_value(f"""SELECT {step} = {step} AND {step} <> s
        FROM (SELECT linreg_check_step(NULL, simple, 3, 4) s, simple FROM f OFFSET 0) q""")


@pytest.mark.parametrize("call, sqlstate, expected_text", [
    ("linreg_check_final(linreg_plot_state(m, t.*, w))", "22P03", "a state of linreg_check"),
    ("linreg_check_final(linreg_check_state(m, t.*, w) || '\\x00')", "22P03", "the end"),
    ("linreg_check_final(set_byte(linreg_check_state(m, t.*, w), 0, 9))", "22P03", "version 9"),
    ("linreg_check_combine(linreg_check_state(m, t.*, w), linreg_check_state(simple, y, a))",
     "22023", "more than one model"),
    ("linreg_robust_combine(linreg_robust_state(simple, y, a, 'HC0'),"
     " linreg_robust_state(simple, y, a, 'HC1'))", "22023", "more than one value of kind")])
def test_mismatched_states(db, call, sqlstate, expected_text):
    error = db.expect_error(f"SELECT {call} FROM t, f")
    assert (error.sqlstate, expected_text in error.message_primary) == (sqlstate, True)


def mutate_state(rng, state):
    mutated = bytearray(state)
    for _ in range(rng.randint(1, 3)):
        # Most of a plot's state is points, so the offsets favor both ends.
        offset = int(len(mutated) * rng.betavariate(0.4, 0.4)) // 8 * 8
        end = max(len(mutated) - offset, 8)
        number = rng.choice([0, 5e-324, 1, 2**53, 1e160, 1.7e308, math.inf, math.nan])
        mutated[end - 8:end] = rng.choice([struct.pack(">d", number), struct.pack(">d", -number),
                                           rng.randbytes(8), rng.randbytes(rng.choice([0, 8, 9]))])
    return bytes(mutated)


@pytest.mark.parametrize("name", AGGREGATES)
def test_forged_states_cause_no_internal_error(db, name):
    rng = random.Random(name)
    sqlstates = set()
    for row_count, call_count in [(20, 150), (1100, 15)]:
        source = f"(SELECT * FROM t WHERE i <= {row_count}) t"
        state = db.fetch_value(f"""SELECT {build_call(name, '_state')}
            FROM {source}, (SELECT linreg('y ~ a + g', t.*, w) m FROM {source}) f""")
        for _ in range(call_count):
            try:
                db.execute(f"SELECT {name}_final(%b) IS NULL", [mutate_state(rng, state)])
                sqlstates.add(None)
            except psycopg.Error as error:
                sqlstates.add(error.sqlstate or "connection lost")
    assert {None, "22P03"} <= sqlstates <= {None, "22P03", "22023", "0A000", "54000"}
