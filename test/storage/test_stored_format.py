"""Stored statistics and models round-trip exactly, and conform to docs/format.md.

test/data/format-1.json holds values that version 1.0.0 wrote. Never regenerate it.
"""
import base64
import json
import math
import os
import subprocess
from fractions import Fraction

import pytest

from support import REPOSITORY_ROOT
from support.database import create_database
from support.decoder import compute_crc32c, decode_value
from support.exact import invert_matrix
from support.reference import assert_close

ROWS = """SELECT i, i * i % 13 / 3::float8 + i AS y, i / 7::float8 AS x, (i * 5 % 11)::float8 AS z,
    (i = 24)::int AS d, 1 + i % 3 AS w, i % 4 AS g, (ARRAY['süd', 'a,"b', 'east'])[1 + i % 3] AS c
    FROM generate_series(1, 24) i"""
XZ = "y, ARRAY[x, z]"
FORMULA = "y ~ poly(x, 2) * factor(c, ref = 'east') + poly(x, 2):poly(z, 2) + factor(g):c"
GROUPS = f"FROM (SELECT linreg_stats({XZ}) s FROM t GROUP BY g ORDER BY g) q"
SECOND_SCAN_SOURCE = f"FROM t, (SELECT linreg({XZ}) m, linreg(y, ARRAY[x, d]) lever FROM t) q"

STATISTICS = {
    "plain": f"linreg_stats({XZ}) FROM t",
    "weighted": f"linreg_stats({XZ}, w) FROM t",
    "frequency": f"linreg_frequency(linreg_stats({XZ}, w)) FROM t",
    "named": f"linreg_named(linreg_stats({XZ}), 'größe', 'a \"b\"') FROM t",
    "levels": "linreg_stats('y ~ x + c', t.*) FROM t",
    "interactions": f"linreg_stats($${FORMULA}$$, t.*) FROM t",
    "within": f"linreg_merge(linreg_within(s)) {GROUPS}",
    "subtracted": f"linreg_stats({XZ}) - linreg_stats({XZ}) FILTER (WHERE i < 5) FROM t",
    "no predictors": "linreg_stats(y, '{}') FROM t",
    "collinear": "linreg_stats(y, ARRAY[z, 2 * z, x]) FROM t",
    "no columns": "linreg_stats(y, NULL::float8[]) FROM t",
    "non-finite": "linreg_stats(CASE i WHEN 3 THEN 'NaN' ELSE nullif(y, 0) END, x) FROM t",
    "overflowed": "linreg_stats(y, CASE i WHEN 3 THEN 1e200 ELSE x END) FROM t",
}
MODELS = {name: f"linreg_ols((SELECT {query}))" for name, query in STATISTICS.items()} | {
    "no intercept": "linreg('y ~ 0 + c + log(x)', t.*) FROM t",
    "second response": "(linreg_multi(ARRAY[z, y], x))[2] FROM t",
    "stepwise": "linreg_stepwise(linreg(y, ARRAY[z, x, w]), criterion => 'bic') FROM t",
    "best subset": f"model FROM linreg_best_subsets((SELECT linreg({XZ}) FROM t)) "
                   "WHERE n_terms = 1",
    "ridge": f"linreg_ridge(linreg({XZ}), 0.5) FROM t",
    "lasso": f"linreg_lasso(linreg({XZ}), 0.5) FROM t",
    "elastic net": "linreg_elastic_net(linreg('y ~ x + c', t.*), 0.25, 0.75) FROM t",
    "quantile": f"linreg_quantile({XZ}, 0.3) FROM t",
    "minimax": f"linreg_minimax({XZ}) FROM t",
    "robust": f"linreg_robust(m, {XZ}, 'HC1') {SECOND_SCAN_SOURCE}",
    "leverage one": f"linreg_robust(lever, y, ARRAY[x, d], 'HC3') {SECOND_SCAN_SOURCE}",
    "newey-west": f"linreg_newey_west(m, {XZ}, i, 2) {SECOND_SCAN_SOURCE}",
    "driscoll-kraay": f"linreg_newey_west(m, {XZ}, i / 2, 2) {SECOND_SCAN_SOURCE}",
    "clustered": f"linreg_clustered(s) {GROUPS}",
}
SAMPLES = json.loads((REPOSITORY_ROOT / "test/data/format-1.json").read_text())

COLUMNS = "(name text, s linreg_stats, d linreg_detail, m linreg_model)"
# Both sides use the same output function, so also compare hashes of the stored bytes.
CHECKSUM_QUERY = """SELECT name, md5(convert_to(k::text, 'UTF8')),
    linreg_stats_hash_extended(s, 0), linreg_detail_hash_extended(d, 0)
    FROM {} k ORDER BY name COLLATE "C" """


@pytest.fixture(scope="module", autouse=True)
def create_tables(db):
    db.execute(f"CREATE TABLE t AS {ROWS}; CREATE TABLE stored {COLUMNS}")
    wide = "linreg(sin(i), ARRAY(SELECT sin(i * j * j) FROM generate_series(2, 21) j)) FROM t"
    for name, query in (MODELS | {"toasted": wide}).items():
        stats = STATISTICS.get(name, "NULL::linreg_stats")
        db.execute(f"""INSERT INTO stored SELECT '{name}', (SELECT {stats}), (m).detail, m
            FROM (SELECT {query}) q (m)""")


def fetch_checksums(db, table="stored"):
    return db.fetch_rows(CHECKSUM_QUERY.format(table))


def copy_between(source, target, options):
    target.execute(f"DROP TABLE IF EXISTS copied; CREATE TABLE copied {COLUMNS}")
    with source.connection.cursor().copy(f"COPY stored TO STDOUT ({options})") as copy_out:
        data = b"".join(copy_out)
    with target.connection.cursor().copy(f"COPY copied FROM STDIN ({options})") as copy_in:
        copy_in.write(data)


@pytest.mark.parametrize("kind", ["text", "csv", "binary"])
def test_copy(db, kind):
    copy_between(db, db, f"FORMAT {kind}")
    assert fetch_checksums(db, "copied") == fetch_checksums(db)


def test_text(db):
    assert db.fetch_column("""SELECT name FROM stored WHERE s::text::linreg_stats <> s
        OR d::text::linreg_detail <> d OR NOT m::text::linreg_model *= m""") == []


def test_another_encoding(db):
    with create_database(encoding="LATIN1") as latin:
        copy_between(db, latin, "FORMAT text")
        assert fetch_checksums(latin, "copied") == fetch_checksums(db)
        assert latin.fetch_model("SELECT linreg_ols(s) FROM copied WHERE name = 'named'").terms == [
            "(intercept)", "größe", 'a "b"']


def test_a_dump_restores_into_a_newer_server(db, tmp_path):
    newer = os.environ.get("PG_CONFIG_NEWER")
    if not newer:
        pytest.skip("PG_CONFIG_NEWER does not name a second server's pg_config")
    refits = "SELECT name, linreg_summary(m), linreg_ols(s) FROM stored ORDER BY name COLLATE \"C\""
    checks = f"{CHECKSUM_QUERY.format('stored')}; {CHECKSUM_QUERY.format('copied')}; {refits};"
    copy_between(db, db, "FORMAT binary")
    subprocess.run(["pg_dump", "-t", "stored", "-f", tmp_path / "dump.sql", db.name], check=True)
    assert db.run_psql(f"\\copy stored TO '{tmp_path}/stored.bin' (FORMAT binary)").returncode == 0
    script = f"""\\o /dev/null
        \\i {tmp_path}/dump.sql
        RESET search_path; CREATE TABLE copied {COLUMNS};
        \\copy copied FROM '{tmp_path}/stored.bin' (FORMAT binary)
        \\o
        {checks}"""
    result = subprocess.run(
        [REPOSITORY_ROOT / "scripts/with-server", "psql", "-qAt", "-v", "ON_ERROR_STOP=1"],
        input=script, text=True, capture_output=True, env=os.environ | {"PG_CONFIG": newer})
    assert result.returncode == 0, result.stderr
    assert result.stdout == db.run_psql(checks, "-At").stdout != ""


def encode_value(data):
    """Returns the text form of the bytes data, with their checksum appended."""
    return base64.b64encode(data + compute_crc32c(data).to_bytes(4, "big")).decode()


def fetch_coefficients(db, detail):
    """Returns linreg_coefficients of a model in which every field except detail is NULL."""
    model = "json_populate_record(NULL::linreg_model, json_build_object('detail', %s::text))"
    rows = db.fetch_rows(f"SELECT * FROM linreg_coefficients({model})", [detail])
    return {field: [getattr(row, field) for row in rows]
            for field in ["term", "estimate", "std_err", "p_value"]}


@pytest.mark.parametrize("name", SAMPLES)
def test_values_of_version_1_are_still_read(db, name):
    sample = SAMPLES[name]
    assert_close(fetch_coefficients(db, sample["detail"]), sample["readings"], rel=1e-10,
                 absolute=1e-13)
    if "stats" in sample:
        model = db.fetch_model("SELECT linreg_ols(%s::linreg_stats)", [sample["stats"]])
        assert_close(model, sample["fit"], rel=1e-10, absolute=1e-13)
        doubled = db.fetch_model(
            "SELECT linreg_ols(%s::linreg_stats + s) FROM stored WHERE name = %s",
            [sample["stats"], name])
        assert (doubled.n, doubled.terms) == (2 * model.n, model.terms)


@pytest.mark.parametrize("name", SAMPLES)
def test_values_of_version_1_are_written_back_unchanged(db, name):
    for field, kind in ("stats", "linreg_stats"), ("detail", "linreg_detail"):
        if field in SAMPLES[name]:
            assert db.fetch_value(f"SELECT %s::{kind}::text",
                                  [SAMPLES[name][field]]) == SAMPLES[name][field]


@pytest.mark.parametrize("name", ["levels", "interactions", "no intercept"])
def test_models_of_version_1_predict_as_new_ones(db, name):
    old, new = zip(*db.fetch_rows("""SELECT linreg_predict(old, t.*), linreg_predict(m, t.*)
        FROM t, stored,
        json_populate_record(NULL::linreg_model, json_build_object('detail', %s::text)) old
        WHERE name = %s""", [SAMPLES[name]["detail"], name]))
    assert None not in old
    assert_close(old, new)


def test_version_1_merges_in_either_order_and_subtracts(db):
    old = f"'{SAMPLES['interactions']['stats']}'::linreg_stats"
    expected = db.fetch_model("SELECT m FROM stored WHERE name = 'interactions'")
    for stats in f"{old} + s", f"s + {old}", f"s + s - {old}", f"{old} + {old} - s":
        model = db.fetch_model(
            f"SELECT linreg_ols({stats}) FROM stored WHERE name = 'interactions'")
        assert_close(model.coef, expected.coef, rel=1e-7)


@pytest.mark.parametrize("expression", ["old + new", "new + old", "old + old - new"])
def test_version_1_merges_with_citext_only_if_its_levels_are_lower_case(db, expression):
    db.execute("CREATE EXTENSION IF NOT EXISTS citext")
    query = f"""SELECT linreg_ols({expression}) FROM CAST(%s AS linreg_stats) old,
        (SELECT linreg_stats('y ~ x + c', q.*) FROM (SELECT y, x, c::citext FROM t) q) n (new)"""
    lower_case = SAMPLES["levels"]["stats"]
    assert db.fetch_model(query, [lower_case]).terms == SAMPLES["levels"]["fit"]["terms"]
    mixed_case = encode_value(base64.b64decode(lower_case)[:-4].replace(b"east", b"East"))
    assert 'column "c" has the level "East"' in db.expect_error(query, [mixed_case]).message_primary


@pytest.mark.parametrize("tag", [b"Z", b"z"])
def test_unknown_section_is_rejected_unless_optional(db, tag):
    text = db.fetch_value("SELECT s::text FROM stored WHERE name = 'levels'")
    extended = encode_value(base64.b64decode(text)[:-4] + tag + (3).to_bytes(4, "big") + b"new")
    query = f"SELECT '{extended}'::linreg_stats::text"
    if tag == b"z":
        assert db.fetch_value(query) == text
    else:
        assert 'unknown required section "Z"' in db.expect_error(query).message_primary


def test_text_is_the_binary_form_in_base64(db):
    for text, binary in db.fetch_rows("""SELECT d::text, linreg_detail_send(d) FROM stored UNION ALL
            SELECT s::text, linreg_stats_send(s) FROM stored WHERE s IS NOT NULL"""):
        assert text == base64.b64encode(binary).decode()


def fetch_decoded(db, name, column="s"):
    return decode_value(db.fetch_value(f"SELECT {column}::text FROM stored WHERE name = %s",
                                       [name]))


@pytest.mark.parametrize("name", MODELS)
def test_decoded_fields_match_the_model(db, name):
    stats, fit = fetch_decoded(db, name, "d")
    model = db.fetch_model("SELECT m FROM stored WHERE name = %s", [name])
    assert (fit.status, stats.skipped) == (model.status, model.n_skipped)
    assert stats.rows + stats.non_finite + stats.overflowed == model.n
    assert fit.method in model.method and fit.covariance_type in model.method
    assert (fit.lambda_, fit.l1_ratio) == (model.lambda_ or 0, model.l1_ratio or 0)
    assert (stats.formula and stats.formula.text) == model.formula
    coef = [float(coef) if status == 2 else None
            for status, coef in zip(fit.coefficient_statuses, fit.coef) if status > 0]
    if not any(stats.origins.values()):
        assert coef == (model.coef or [None] * len(model.terms))


def test_decoded_coefficients_are_relative_to_the_origins(db):
    detail, coef = db.fetch_row("""SELECT (m).detail::text, (m).coef
        FROM (SELECT linreg('y ~ poly(x, 2)', t.*) m FROM t) q""")
    stats, fit = decode_value(detail)
    origin, (a, b, c) = Fraction(stats.origins["x"]), fit.coef
    assert origin == 1 / 7
    assert_close(coef, [a - b * origin + c * origin ** 2, b - 2 * c * origin, c], rel=1e-15)


def test_decoded_metadata(db):
    assert fetch_decoded(db, "levels")[0].types == {"c": "text"}
    assert len(set(fetch_decoded(db, "within")[0].fingerprints)) == 4
    text = db.fetch_value("SELECT linreg_stats(y, ARRAY[x::real, z])::text FROM t")
    assert decode_value(text)[0].precision == [0, 0, 1, 0]
    assert [fetch_decoded(db, name)[0].flags for name in [
        "plain", "weighted", "frequency", "within", "subtracted"]] == [0, 1, 3, 4, 8]
    assert fetch_decoded(db, "named")[0].names == ["y", "größe", 'a "b"']
    assert fetch_decoded(db, "within")[0].groups == 4
    assert_close(fetch_decoded(db, "weighted")[0].log_weights, 8 * math.log(6))
    assert [fetch_decoded(db, name, "d")[1].count for name in ["newey-west", "clustered"]] == [2, 4]
    assert fetch_decoded(db, "quantile", "d")[1].tau == 0.3
    assert len(fetch_decoded(db, "leverage one", "d")[1].matrices) == 2


@pytest.mark.parametrize("name", ["plain", "levels", "interactions"])
def test_decoded_sums(db, name):
    def evaluate_factor(row, source, power_or_level):
        value = getattr(row, source)
        if not isinstance(power_or_level, int):
            return str(value) == power_or_level
        return (Fraction(value) - Fraction(stats.origins.get(source, 0))) ** power_or_level

    stats, _ = fetch_decoded(db, name)
    columns = [{}, {"y": 1}, *(stats.formula.columns if stats.formula else [{"x": 1}, {"z": 1}])]
    rows = [[
        math.prod(
            evaluate_factor(row, source, power_or_level)
            for source, power_or_level in column.items()) for column in columns
    ] for row in db.fetch_rows("TABLE t")]
    nonzero = [sum(value != 0 for value in column) for column in zip(*rows)]
    if any(stats.origins.values()):
        assert all(count <= bound <= len(rows) for count, bound in zip(nonzero, stats.nonzero))
    else:
        assert stats.nonzero == nonzero
    exact = [
        sum(row[i] * row[j] for row in rows) for i in range(stats.column_count)
        for j in range(i + 1)
    ]
    assert all(abs(actual - sum_) <= 1e-25 * abs(sum_)
               for actual, sum_ in zip(stats.triangle, exact, strict=True))


@pytest.mark.parametrize("name", ["robust", "newey-west", "clustered", "quantile"])
def test_decoded_covariance(db, name):
    stats, fit = fetch_decoded(db, name, "d")
    columns, terms = [0, 2, 3], range(3)
    c = [[0.0] * 3 for _ in terms]
    for i in terms:
        for j in range(i + 1):
            remainder = (stats.triangle[math.comb(columns[i] + 1, 2) + columns[j]]
                         - sum(c[i][k] * c[j][k] for k in range(j)))
            c[i][j] = math.sqrt(remainder) if i == j else remainder / c[j][j]
    whitening, [m] = invert_matrix(c), fit.matrices
    assert_close(db.fetch_value("SELECT linreg_vcov(m) FROM stored WHERE name = %s", [name]),
                 [[sum(whitening[a][i] * m[a][b] * whitening[b][j] for a in terms for b in terms)
                   for j in terms] for i in terms])


@pytest.fixture(params=["s", "d", "m"])
def distinct_count(db, request):
    """Creates the table twice, with each value and its text round trip. Returns the value count."""
    column = request.param
    kind = db.fetch_value(f"SELECT pg_typeof({column})::text FROM stored LIMIT 1")
    db.execute(f"""DROP TABLE IF EXISTS twice; CREATE TABLE twice AS
        SELECT name, unnest(ARRAY[{column}, {column}::text::{kind}]) AS v FROM stored
        WHERE num_nonnulls({column}) = 1 AND pg_column_size({column}) < 2000; ANALYZE twice""")
    count = db.fetch_value("SELECT count(DISTINCT name) FROM twice")
    assert count >= 10
    return count


@pytest.mark.parametrize("disabled_method, node", [("sort", "HashAggregate"), ("hashagg", "Sort")])
def test_grouping(db, distinct_count, disabled_method, node):
    db.execute(f"SET enable_{disabled_method} = off")
    for query in ["SELECT v FROM twice GROUP BY v", "SELECT DISTINCT v FROM twice"]:
        assert node in db.explain(query)
        assert len(db.fetch_rows(query)) == distinct_count


def test_ordering_agrees_with_the_operators(db, distinct_count):
    assert db.fetch_rows("""
        SELECT a.name, b.name FROM (SELECT *, rank() OVER (ORDER BY v) r FROM twice) a,
                                   (SELECT *, rank() OVER (ORDER BY v) r FROM twice) b
        WHERE ARRAY[a.v < b.v, a.v <= b.v, a.v = b.v, a.v <> b.v, a.v >= b.v, a.v > b.v]
           <> ARRAY[a.r < b.r, a.r <= b.r, a.r = b.r, a.r <> b.r, a.r >= b.r, a.r > b.r]""") == []


@pytest.mark.parametrize("disabled_method, node", [("mergejoin", "Hash Join"),
                                                   ("hashjoin", "Merge Join")])
def test_joins(db, distinct_count, disabled_method, node):
    db.execute(f"SET enable_nestloop = off; SET enable_{disabled_method} = off")
    query = "SELECT a.name = b.name FROM twice a JOIN twice b USING (v)"
    assert node in db.explain(query)
    assert db.fetch_column(query) == [True] * 4 * distinct_count


@pytest.mark.parametrize("method", ["btree", "hash"])
def test_indexes(db, distinct_count, method):
    db.execute(f"CREATE INDEX by_value ON twice USING {method} (v); SET enable_seqscan = off")
    query = "SELECT ARRAY(SELECT name FROM twice WHERE v = a.v) = ARRAY[name, name] FROM twice a"
    assert "Index Cond: (v = a.v)" in db.explain(query)
    assert db.fetch_column(query) == [True] * 2 * distinct_count
