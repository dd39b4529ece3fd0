"""For any arguments, a function returns or raises a non-internal error, and does not crash.

The functions are read from the catalog, so a new function is tested without being listed here.
test_fuzz_fits.py varies the arguments that depend on each other.
"""
import random
import struct

import pytest

from support.fuzzing import (BOUNDARY_NUMBERS, CALL_COUNT, SEED, build_forged_model,
                             capture_outcome, encode_base64, execute_without_fault,
                             generate_forged_literals, mutate_value, read_text, recompute_checksum)

CORRUPT_INPUT_SQLSTATES = {"22P02", "22P03", "54000"}

SETUP = """
    CREATE TABLE t AS
    SELECT i, 2 + sin(i * i) y, 2 + sin(i) a, 2 + cos(3 * i) b, chr(97 + i % 3) g
    FROM generate_series(1, 12) i;

    CREATE TABLE stats AS SELECT unnest(ARRAY[
        linreg_stats(y, ARRAY[a, b]), linreg_stats('y ~ a * g + poly(b, 2)', t.*),
        linreg_stats(y, a), linreg_stats(y, ARRAY[a, a], b), linreg_stats(y, '{}'::float8[]),
        linreg_stats(y, NULL::float8[]), linreg_stats(y, ARRAY[a, b]) FILTER (WHERE i = 1),
        linreg_stats('y ~ 0 + g', t.*, b), linreg_stats(y, ARRAY[a, 'NaN']),
        linreg_within(linreg_stats(y, ARRAY[a, b])),
        linreg_frequency(linreg_stats(y, ARRAY[a, b], i)),
        linreg_named(linreg_stats(y, ARRAY[a, b]), 'a', 'b'),
        linreg_step(NULL, ARRAY[1, 2]::float8[], ARRAY[3, 4]::float8[])]) v
    FROM t;

    CREATE TABLE models AS
    SELECT linreg_ols(v) v FROM (SELECT v FROM stats LIMIT 12) s
    UNION ALL SELECT linreg_lasso(v, 0.01) FROM (SELECT v FROM stats LIMIT 2) s
    UNION ALL SELECT linreg_stepwise(v) FROM (SELECT v FROM stats LIMIT 2) s
    UNION ALL SELECT linreg_quantile(y, ARRAY[a, b], 0.5) FROM t
    UNION ALL SELECT linreg_minimax('y ~ a + g', t.*) FROM t
    UNION ALL SELECT linreg_robust(m, y, ARRAY[a, b], 'HC3')
        FROM t, (SELECT linreg(y, ARRAY[a, b]) m FROM t) f
    UNION ALL SELECT linreg_fit('y ~ a | g', t.*, '{"cluster": "g"}') FROM t
    UNION ALL SELECT linreg_fit('y ~ 1 | a ~ b + g', t.*, '{"vcov": "HC1"}') FROM t
    UNION ALL SELECT linreg_fit('y ~ a + offset(b) | g', t.*, '{"family": "poisson"}') FROM t;

    CREATE TABLE details AS SELECT (v).detail v FROM models;
"""

FUNCTIONS = """
    SELECT proname AS name, prokind = 'a' AS aggregate,
           provariadic NOT IN (0, '"any"'::regtype) AS variadic,
           proargtypes::oid[]::regtype[]::text[] AS types, proargnames AS parameters
    FROM pg_proc p JOIN pg_depend ON classid = 'pg_proc'::regclass AND objid = p.oid
    WHERE deptype = 'e' AND refobjid = (SELECT oid FROM pg_extension WHERE extname = 'linreg')
      AND NOT 'internal'::regtype = ANY (proargtypes)
    ORDER BY p.oid::regprocedure::text
"""


def read_binary(db, type_, value):
    with db.connection.cursor().copy(f"COPY copied_{type_} FROM STDIN (FORMAT binary)") as copy:
        copy.write(b"PGCOPY\n\xff\r\n\0" + struct.pack(">iihi", 0, 0, 1, len(value)) + value
                   + struct.pack(">h", -1))
    return db.fetch_value(f"DELETE FROM copied_{type_} RETURNING {type_}_send(v)")


@pytest.fixture(scope="module")
def samples(db):
    """Maps linreg_stats and linreg_detail to lists of valid serialized values."""
    db.execute(SETUP)
    tables = {"linreg_stats": "stats", "linreg_detail": "details"}
    for type_ in tables:
        db.execute(f"CREATE TEMPORARY TABLE copied_{type_} (v {type_})")
    return {type_: db.fetch_column(f"SELECT {type_}_send(v) FROM {table}")
            for type_, table in tables.items()}


@pytest.mark.parametrize("read", [read_text, read_binary])
@pytest.mark.parametrize("type_", ["linreg_stats", "linreg_detail"])
def test_mutated_values_are_rejected_or_round_trip(db, samples, type_, read):
    rng = random.Random(f"{SEED} {type_} {read.__name__}")
    for value in samples[type_]:
        assert recompute_checksum(value) == value == read(db, type_, value)

    outcomes = set()
    for _ in range(5 * CALL_COUNT):
        mutated = mutate_value(rng, rng.choice(samples[type_]))
        assert capture_outcome(lambda: read(db, type_, mutated))[1] == "22P03"
        forged = recompute_checksum(mutated)
        result, sqlstate = capture_outcome(lambda: read(db, type_, forged))
        assert result == forged or sqlstate in CORRUPT_INPUT_SQLSTATES, encode_base64(forged)
        outcomes.add(sqlstate)
    assert {None, "22P03"} <= outcomes


@pytest.mark.parametrize("type_", ["linreg_stats", "linreg_detail"])
def test_corrupt_text_is_rejected(db, samples, type_):
    rng = random.Random(f"{SEED} {type_}")
    [other] = set(samples) - {type_}
    texts = ["", " ", "=", "====", "A", "AA==", "é", encode_base64(samples[other][0])]
    for _ in range(2 * CALL_COUNT):
        text = encode_base64(rng.choice(samples[type_]))
        offset = rng.randrange(1, len(text) - 4)
        texts += [
            text[:offset],
            text[:offset] + rng.choice(["", " ", "=", "\n", "é", "-"]) + text[offset + 1:]
        ]
    for text in texts:
        assert db.expect_error(f"SELECT %s::{type_}",
                               [text]).sqlstate in CORRUPT_INPUT_SQLSTATES, text


def build_row_subqueries(db, table):
    return [f"(SELECT v FROM {table} OFFSET {i} LIMIT 1)"
            for i in range(db.fetch_value(f"SELECT count(*) FROM {table}"))]


def build_second_scan_state(aggregate):
    kind = ", 'HC3'" * (aggregate == "linreg_robust")
    return f"(SELECT {aggregate}_state((TABLE models LIMIT 1), y, ARRAY[a, b]{kind}) FROM t)"


def build_edited_model(model, **fields):
    pairs = ", ".join(f"'{name}', {value}" for name, value in fields.items())
    return f"jsonb_populate_record({model}, jsonb_build_object({pairs}))"


# Edits of fields that functions neither read nor validate. test_edited_models.py covers the
# validated fields.
FIELD_EDITS = [
    dict(terms="NULL", coef="NULL", std_err="NULL"),
    dict(std_err="'[5:8]={1,NaN,NULL,4}'", p_value="'{}'", rank=1000),
    dict(n=-1, df_resid="'NaN'", sigma=-1, rank=-1, status="'ok'"),
    dict(method="'lasso'", formula="NULL", response="NULL", status="NULL"),
]


def build_boundary_arrays(type_, a, b):
    shapes = ["{}", "{NULL}", "{@,NULL}", "{@}", "{@,#,@}", "{{@,#}}", "{{@,#},{#,@}}",
              "{{{@},{#}}}", "[0:1]={@,#}", "[-3:-2]={@,#}", "[2147483645:2147483646]={@,#}",
              "[0:0][4:6]={{@,NULL,#}}"]
    return [f"'{shape.replace('@', a).replace('#', b)}'::{type_}" for shape in shapes]


def build_literals(type_, *values):
    return [f"'{value}'::{type_}" for value in values]


@pytest.fixture(scope="module")
def boundary_values(db, samples):
    """Maps each parameter type to a list of SQL expressions with boundary values."""
    rng = random.Random(SEED)
    stats = build_row_subqueries(db, "stats") + generate_forged_literals(
        db, rng, samples["linreg_stats"], "linreg_stats", CALL_COUNT)
    details = generate_forged_literals(db, rng, samples["linreg_detail"], "linreg_detail",
                                       CALL_COUNT)
    models = build_row_subqueries(db, "models")
    texts = ["", " ", "a", "x1", "y", "(intercept)", "é", "{1,NULL}", "{{1,2}}", "[0:1]={1,2}",
             "{", "1e999", "y ~", "y ~ .", "y ~ y", "i ~ log(-a) + g", "a, b", "x" * 300]
    return {
        "linreg_stats": stats,
        "linreg_detail": details,
        "bytea": ["''::bytea", "'\\x01'::bytea",
                  *map(build_second_scan_state, ["linreg_robust", "linreg_check", "linreg_plot"])],
        "linreg_model": [
            *models, build_edited_model(models[0], detail="NULL"),
            "jsonb_populate_record(NULL::linreg_model, '{}')",
            build_edited_model(models[0], detail=f"{details[0]}::text"),
            *map(build_forged_model, details),
            *(build_edited_model(model, **fields) for model in models[:2]
              for fields in FIELD_EDITS)],
        "linreg_model[]": ["'{}'::linreg_model[]", "'{NULL}'::linreg_model[]",
                           "ARRAY(TABLE models)", f"ARRAY[[{models[0]}], [{models[1]}]]",
                           f"array_fill({models[1]}, '{{3}}', '{{-1}}')",
                           *(f"ARRAY[{model}]" for model in models)],
        "linreg_stats[]": [
            "'{}'::linreg_stats[]", "'{NULL,NULL}'::linreg_stats[]", "ARRAY(TABLE stats)",
            f"ARRAY[[{stats[0]}], [{stats[0]}]]", f"array_fill({stats[1]}, '{{3}}', '{{-1}}')",
            *(f"ARRAY[{value}, NULL, {value}]" for value in stats),
            *(f"ARRAY[{value}, {stats[0]}]" for value in stats[::3])],
        "double precision": build_literals("float8", -1, "-0", "-Infinity", -1e308,
                                           *BOUNDARY_NUMBERS),
        "double precision[]": [
            *build_boundary_arrays("float8[]", "1", "0.5"),
            *build_literals("float8[]", "{NaN,1}", "{Infinity,-Infinity}", "{1e308,-1e308}",
                            "{5e-324,0}"),
            "array_fill(1::float8, '{3002}')", "linreg_score_step(NULL, 1, 2)",
            *(f"array_fill({number}, ARRAY[cardinality(linreg_score_step(NULL, 1, 2))])"
              for number in build_literals("float8", "NaN", -1, 1e300))],
        "integer": build_literals("integer", 0, 1, -1, 3, -2**31, 2**31 - 1),
        "bigint": build_literals("bigint", 0, -2**63),
        "bigint[]": [*build_boundary_arrays("bigint[]", "1", "2"),
                     f"'{{{-2**63},0,{2**63 - 1}}}'::bigint[]"],
        "boolean": ["true", "false"],
        "jsonb": build_literals("jsonb", "null", "[]", "{}", *(
            f'{{"x1": {value}, "X2": 1, "a": {value}, "b": 1, "g": {value}}}'
            for value in ["null", "1e400", '"NaN"', "[1]", "{}", "true", '"é"'])),
        "timestamp with time zone": build_literals("timestamptz", "infinity", "-infinity",
                                                   "294276-12-31Z", "4713-01-01Z BC"),
        "interval": build_literals("interval", "0", "-1 day", "1 microsecond", "178000000 years"),
        "cstring": build_literals("cstring", *texts),
        "linreg_column_names": build_literals("linreg_column_names", *texts, "{}", "{a,b}"),
        "text": build_literals("text", *texts),
        "text[]": build_boundary_arrays("text[]", "x1", "x2")
        + build_boundary_arrays("text[]", "a", '""'),
        "character varying[]": build_boundary_arrays("varchar[]", "a", "b"),
        "record": ["ROW()", "ROW(1, 'a'::text)", "ROW(NULL, NULL)", "ROW(t.*)", "ROW(t)",
                   *(f"(SELECT r FROM (SELECT {columns}) r)" for columns in [
                       "g y, g a, g b, a g", "y, ARRAY[a] a, b, g", "y, a, a, b, g", "y, a, b, i g",
                       "y, 'NaN'::numeric a, 'infinity'::date b, ''::text g",
                       "y, NULL::int a, NULL b, NULL g", "y, a * 1e307 a, i > 3 b, g::name"])],
        '"any"': ["1", "'1'", "g", "1e400", "now()", "ROW(i)", "ARRAY[i]", "'NaN'::real"],
        "numeric": build_literals("numeric", 0, "NaN", "-Infinity", "1e400", "1e-400", "9" * 500),
        "anyelement": ["g", "1", "point(1, 2)", "ROW(i, g)", "ARRAY[i, NULL]", "'NaN'::float8",
                       "to_json(i)", "'{}'::int[]", "ARRAY[point(i, 1)]", stats[0]],
        "anycompatible": ["1", "'x1'", "ARRAY[1]", "ROW(1)", "'x2'::varchar", "'x1'::name",
                          *build_boundary_arrays("text[]", "x1", "x2")],
    }


def get_valid_argument(function, index):
    """Returns a valid SQL expression for the parameter of function at index."""
    type_ = function.types[index]
    name = (function.parameters or [""] * len(function.types))[index]
    offset = int("record" in function.types)
    if "double precision" in function.types and "x" in (function.parameters or []):
        offset += 2 * (function.types[function.parameters.index("x")] == "double precision")
    by_name = {"weight": "1::float8", "level": "0.9::float8", "kind": "'HC3'::text",
               "formula": "'y ~ a * g + poly(b, 2)'::text", "direction": "'mixed'::text",
               "criterion": "'aic'::text", "response": "NULL::text", "lower": "NULL::float8[]",
               "upper": "NULL::float8[]", "matrix": "'{0,1,-1}'::float8[]",
               "rhs": "'{1}'::float8[]", "expression": "'x1 - x2'::text",
               "constraints": f"'{{x1 = x2}}'::{type_}", "format": "'html'::text",
               "labels": "NULL::text[]", "models": "ARRAY(SELECT v FROM models LIMIT 3)",
               "options": "jsonb_build_object('cluster', 'g')", "endogenous": f"'{{x1}}'::{type_}",
               "instruments": f"'{{x2}}'::{type_}"}
    if name in by_name:
        return by_name[name]
    if function.name == "linreg_fixed_effects":
        return "(SELECT v FROM models WHERE (v).formula = 'y ~ a | g')"
    if type_ == "linreg_stats" and function.name == "linreg_step" and (
            function.types[1] == "double precision[]"):
        # The state of linreg_multi has two responses, and as many predictors as x.
        x = "3" if function.types[2] == "double precision" else "3, 4"
        return f"linreg_step(NULL, '{{1, 2}}'::float8[], '{{{x}}}'::float8[])"
    if type_ == "linreg_column_names" or function.name == "linreg_column_names_in":
        return f"'{{a}}'::{type_}"
    if type_ == "bytea":
        aggregate, role = function.name.rsplit("_", 1)
        return "NULL::bytea" if role == "step" else build_second_scan_state(aggregate)
    if type_ == "double precision":
        return {"y": "y", "x": "a"}.get(name, "0.5::float8")
    if type_ == "text":
        return "'x1'::text" if name == "terms" else "ARRAY[a, b]::text"
    if type_ == "double precision[]" and function.name.startswith("linreg_score_"):
        return "linreg_score_step(NULL, 1, 2)"
    return {
        "linreg_stats": f"(SELECT v FROM stats OFFSET {offset} LIMIT 1)",
        "linreg_model": f"(SELECT v FROM models OFFSET {offset} LIMIT 1)",
        "linreg_detail": "(SELECT v FROM details LIMIT 1)",
        "linreg_stats[]": "ARRAY(SELECT linreg_stats(y, ARRAY[a, b]) FROM t GROUP BY g)",
        "cstring": f"(SELECT v FROM {'stats' if 'stats' in function.name else 'details'} LIMIT 1)"
                   "::text::cstring",
        "double precision[]": "ARRAY[a, b]", "integer": "2", "bigint": "0::bigint",
        "bigint[]": "'{1,2,3}'::bigint[]", "boolean": "true",
        "jsonb": "jsonb_build_object('x1', a, 'x2', b)", "text[]": "'{x1,x2}'::text[]",
        "character varying[]": "'{p,q}'::varchar[]", "record": "t.*", "anyelement": "i",
        "anycompatible": "NULL::text[]", '"any"': "i", "numeric": "0.5",
        "timestamp with time zone": "to_timestamp(i)", "interval": "'1 day'::interval"}[type_]


def get_valid_arguments(function):
    return [get_valid_argument(function, index) for index in range(len(function.types))]


def build_statement(function, arguments, over=""):
    *first, last = arguments
    argument_list = ", ".join([*first, f"VARIADIC {last}" if function.variadic else last])
    one_row = "" if function.aggregate else " WHERE i = 1"
    return f"SELECT {function.name}({argument_list}) {over} FROM t{one_row}"


def build_null_literal(type_):
    concrete = {"record": "t", "anyelement": "int", "anycompatible": "text", '"any"': "int"}
    return f"NULL::{concrete.get(type_, type_)}"


def generate_statements(rng, function, boundary_values):
    """Yields calls of function with NULL or boundary arguments. Aggregates also run as windows."""
    valid_arguments = get_valid_arguments(function)
    for i, type_ in enumerate(function.types):
        yield build_statement(
            function, [*valid_arguments[:i],
                       build_null_literal(type_), *valid_arguments[i + 1:]])
    for call in range(CALL_COUNT):
        arguments = list(valid_arguments)
        for i in {
                call % len(valid_arguments),
                *rng.sample(range(len(valid_arguments)), rng.randrange(2))
        }:
            arguments[i] = rng.choice(boundary_values[function.types[i]])
            if function.aggregate and not function.types[i].startswith(("any", "record")):
                arguments[i] = rng.choice([
                    arguments[i], f"CASE i WHEN 5 THEN {arguments[i]} ELSE {valid_arguments[i]} END"
                ])
        window = function.aggregate and call % 3 == 0
        yield build_statement(function, arguments, "OVER (ORDER BY i ROWS 4 PRECEDING)" * window)


def test_every_function_accepts_valid_arguments(db, samples):
    """Otherwise the boundary values would exercise only each function's first argument check."""
    functions = db.fetch_rows(FUNCTIONS)
    assert len({function.name for function in functions}) > 50
    statements = [build_statement(function, get_valid_arguments(function))
                  for function in functions]
    assert [sql for sql in statements if capture_outcome(lambda: db.execute(sql))[1]] == []


def test_boundary_arguments_cause_no_internal_error(db, boundary_values):
    db.execute("SET statement_timeout = '20s'; SET jit = off")
    for function in db.fetch_rows(FUNCTIONS):
        rng = random.Random(f"{SEED} {function.name} {function.types}")
        for sql in generate_statements(rng, function, boundary_values):
            execute_without_fault(db, sql)


def test_functions_ignore_derived_model_fields(db, samples):
    # Comparison and hash functions read the whole row.
    functions = [function for function in db.fetch_rows(FUNCTIONS)
                 if function.types.count("linreg_model") == 1 and "_hash" not in function.name]
    assert {"linreg_predict", "linreg_robust"} <= {function.name for function in functions}
    for function in functions:
        arguments = get_valid_arguments(function)
        valid_statement = build_statement(function, arguments)
        expected = db.fetch_rows(valid_statement)
        assert expected and expected[0][0] is not None, valid_statement
        index = function.types.index("linreg_model")
        model = arguments[index]
        for fields in FIELD_EDITS:
            arguments[index] = build_edited_model(model, **fields)
            edited_statement = build_statement(function, arguments)
            assert db.fetch_rows(edited_statement) == expected, edited_statement


def test_statistics_of_several_responses_cannot_be_named(db):
    multi_response_stats = "linreg_step(NULL, '{1,2}'::float8[], '{3}'::float8[])"
    assert db.expect_error(f"SELECT linreg_named({multi_response_stats}, 'a')").sqlstate == "0A000"


def test_sums_that_overflow_in_a_merge_can_be_restored(db, samples):
    value = samples["linreg_stats"][0]
    log_weights_offset = 2 + 5 + 1 + 2 * 4 + 5 * 8
    forged = recompute_checksum(value[:log_weights_offset] + struct.pack(">d", 1.7e308) +
                                value[log_weights_offset + 8:])
    assert db.fetch_value(
        "SELECT (s + s)::text::linreg_stats = s + s FROM CAST(%s AS linreg_stats) s",
        [encode_base64(forged)])
