"""The SQL of linreg_to_sql, and linreg_predict on JSON, equal linreg_predict on the row."""
import datetime
import json
import math
import random

import pytest

from support.database import create_database
from support.reference import assert_close

NAME_PARTS = ['"', "'", "\\", "<b>", "&", "%s", "$1", "$t", "--", "/*", ";", " ", "É", "日", "A",
              "\n"]
NUMERIC_TERMS = [
    "{a}", "{b}", "{k}", "log({a})", "sqrt({b})", "I({a} / {k})", "poly({a}, 3)", "I({a}^2)",
    "I({b}^0.5)", "exp(-{a})", "ifelse({k} > 1, {a}, {b})", "pmax({a} - 2, 0)", "sin({b})",
    "ns({a}, knots = c(2, 3), Boundary.knots = c(0, 5))", "{d}", "poly({t}, 2)", "{i}",
    "fourier({t}, '1 week', 2)", "hour({t})", "{v}", "abs({b})"]
CATEGORY_TERMS = ["{g}", "{h}", "{e}", "{f}", "factor({k})", "factor({r})", "factor({day})",
                  "cut({a}, c(0, 2, 3, 5))", "I({b} > 1)", "factor(dow({d}))", "factor({hour})"]
COLUMN_TYPES = {"y": "float8", "a": "float8", "b": "numeric", "k": "int", "r": "real", "g": "text",
                "h": "varchar", "e": "mood", "f": "bool", "d": "date", "day": "date",
                "t": "timestamptz", "hour": "timestamptz", "i": "interval", "v": "float8[]"}


@pytest.fixture(scope="module")
def stock():
    """A database without linreg."""
    with create_database(install=False) as database:
        yield database


def quote_name(name):
    return '"' + name.replace('"', '""') + '"'


def generate_name(rng, index):
    return "".join(rng.choices(NAME_PARTS, k=3)) + str(index)


def generate_row(rng, levels, is_new):
    """A new row can have an unseen level, a NULL, or a number that is out of a domain."""
    start = datetime.datetime(2024, 3, 1, tzinfo=datetime.timezone.utc)
    row = {"y": rng.gauss(0, 1), "a": rng.uniform(0.5, 4.5), "b": round(rng.uniform(0.1, 3), 3),
           "k": rng.randint(1, 3 + is_new), "r": rng.choice([0.1, 0.7, 1e10]),
           "g": rng.choice(levels[:3 + is_new]), "h": rng.choice(levels[2:4]),
           "e": rng.choice(["sad", "ok"]), "f": rng.random() < 0.5,
           "d": start.date() + datetime.timedelta(rng.randrange(3) + 7 * rng.randrange(9)),
           "day": start.date() + datetime.timedelta(rng.randrange(2)),
           "t": start + datetime.timedelta(rng.uniform(0, 20)),
           "hour": start + datetime.timedelta(hours=rng.randrange(2)),
           "i": datetime.timedelta(rng.uniform(0, 3)), "v": [rng.random(), rng.random()]}
    if is_new and rng.random() < 0.3:
        row[rng.choice(list(row))] = None
    elif is_new and rng.random() < 0.3:
        row.update(rng.choice([{"a": -1.0}, {"a": math.nan}, {"a": math.inf}, {"b": 0}, {"k": 0}]))
    return list(row.values())


def generate_formula(rng, names):
    terms = rng.sample(NUMERIC_TERMS, rng.randint(1, 3))
    terms += rng.sample(CATEGORY_TERMS, rng.randint(0, 2))
    rng.shuffle(terms)
    text = "{y} ~ " + rng.choice(["", "", "0 + ", "offset({b}) + "]) + terms[0]
    for term in terms[1:]:
        text += rng.choice([" + ", " + ", " * ", ":", " / "]) + term
    return text.format(**{key: quote_name(name) for key, name in names.items()})


def assert_same_predictions(db, stock, model):
    """Compares the three forms for model, which is in the table fit. Returns the predictions."""
    rows = db.fetch_rows(f"""WITH m AS MATERIALIZED (SELECT {model} AS m FROM fit)
        SELECT linreg_predict(m, n.*), linreg_predict(m, to_jsonb(n)) FROM m, new n ORDER BY id""")
    expected, from_json = zip(*rows)
    sql = db.fetch_value(f"SELECT linreg_to_sql({model}, 'N n') FROM fit")
    scale = max((abs(value) for value in expected if value is not None), default=0)
    assert_close(stock.fetch_column(f'SELECT {sql} FROM new "N n" ORDER BY id'), expected,
                 absolute=1e-10 * scale, where=db.fetch_value(f"SELECT ({model}).formula FROM fit"))
    assert_close(from_json, expected, 1e-12, where="jsonb")
    return expected


@pytest.mark.parametrize("seed", range(3))
def test_generated_formulas(db, stock, seed):
    rng = random.Random(seed)
    names = {key: generate_name(rng, index) for index, key in enumerate(COLUMN_TYPES)}
    levels = [generate_name(rng, index) for index in range(4)]
    columns = "id int, " + ", ".join(f"{quote_name(names[key])} {column_type}"
                                     for key, column_type in COLUMN_TYPES.items())
    old, new = ([[i, *generate_row(rng, levels, is_new)] for i in range(count)]
                for is_new, count in [(False, 150), (True, 40)])
    for database in [db, stock]:
        database.execute("DROP TYPE IF EXISTS mood CASCADE; CREATE TYPE mood AS ENUM ('sad', 'ok')")
        database.create_table("new", columns, new)
    db.create_table("old", columns, old)
    db.execute("SET TimeZone = 'Asia/Kolkata'")
    stock.execute("SET TimeZone = 'America/Lima'; SET DateStyle = 'ISO, DMY'")
    predictions = []
    for _ in range(25):
        db.execute("DROP TABLE IF EXISTS fit; CREATE TABLE fit (m linreg_model)")
        db.execute("INSERT INTO fit SELECT linreg(%s, o.*) FROM old o",
                   [generate_formula(rng, names)])
        model = rng.choice(["m", "m", "m", "linreg_lasso(m, 0.05)", "linreg_stepwise(m)"])
        predictions += assert_same_predictions(db, stock, model)
        sql = db.fetch_value("SELECT linreg_to_sql(m) FROM fit")
        stock.execute(f"""BEGIN; CREATE TABLE generated (LIKE new, prediction float8
            GENERATED ALWAYS AS ({sql}) STORED); ROLLBACK""")
    assert 0.05 < predictions.count(None) / len(predictions) < 0.6


def create_tables(db, stock, query, fit):
    """Creates the table new from query in both databases, and the table fit from its old rows."""
    for database in [db, stock]:
        database.execute(f"DROP TABLE IF EXISTS new; CREATE TABLE new AS {query}")
    db.execute(f"""DROP TABLE IF EXISTS fit;
        CREATE TABLE fit AS SELECT {fit} m FROM new n WHERE id > 0""")


@pytest.mark.parametrize("terms", [
    "poly(t, 4)", "t + I(t^2) + I(t^3)", "0 + g + t + I(t^2)", "g * poly(t, 3)", "poly(t, 2) * x",
    "g / poly(t, 3)", "g:poly(t, 2)", "x / poly(t, 2):g",
    "I(t / 3600) + I((t / 3600)^2)"])
def test_powers_of_timestamps(db, stock, terms):
    create_tables(db, stock, """SELECT id, sin(id / 9.0) + 3 AS y, cos(id) AS x, id % 2 = 0 AS g,
        timestamptz '2024-05-01 00:00Z' + id * interval '6001.5 s' AS t
        FROM generate_series(-5, 100) id""", f"linreg('y ~ {terms}', n.*)")
    assert db.fetch_value("SELECT (m).status FROM fit") == "ok"
    assert None not in assert_same_predictions(db, stock, "m")
    assert None not in assert_same_predictions(db, stock, "linreg_ridge(m, 1e-12)")


SPARSE_ROWS = """SELECT id, 2 + sin(id * id) + id / 50.0 AS y, sin(id) AS a, cos(id * id) AS b,
    sin(id) + 0.1 * cos(id * id) + (id < -10)::int * 1e-6 AS total, 'g' || abs(id % 3) AS g,
    id % 2 = 0 AND (id % 3 <> 0 OR id < 0) AS h, (id % 4 = 1 AND id % 3 <> 0 OR id < -15)::int AS z
    FROM generate_series(-20, 80) id"""


@pytest.mark.parametrize("terms", ["a + b + total", "g * h", "a + g:z", "g:h + a"])
def test_rows_that_are_not_estimable(db, stock, terms):
    create_tables(db, stock, SPARSE_ROWS, f"linreg('y ~ {terms}', n.*)")
    predictions = assert_same_predictions(db, stock, "m")
    assert None in predictions[:20] and None not in predictions[21:]
    assert_same_predictions(db, stock, "linreg_ridge(m, 0.1)")


def test_a_model_of_arrays(db, stock):
    create_tables(db, stock, SPARSE_ROWS, "linreg_named(linreg(y, ARRAY[a, b]), 'a', 'b')")
    sql = db.fetch_value("SELECT linreg_to_sql(m) FROM fit")
    expected = db.fetch_column("SELECT linreg_predict(m, ARRAY[a, b]) FROM fit, new ORDER BY id")
    assert_close(stock.fetch_column(f"SELECT {sql} FROM new ORDER BY id"), expected)
    assert db.fetch_column("SELECT linreg_predict(m, to_jsonb(n)) FROM fit, new n ORDER BY id") \
        == expected


@pytest.mark.parametrize("formula", ["y ~ code", "y ~ I(code == 'b ')", "y ~ x | code",
                                     "y ~ factor(rate)", "y ~ x | rate"])
def test_levels_whose_json_differs_from_their_labels(db, stock, formula):
    """JSON has the padding of a char(n), and no exponent in a number."""
    create_tables(db, stock, """SELECT id, sin(id) AS x, sin(id * id) AS y,
            chr(97 + id % 3)::char(4) AS code, 10::float8 ^ (-3 - id % 3) AS rate
        FROM generate_series(1, 30) id""", f"linreg_fit($${formula}$$, n.*)")
    predictions = assert_same_predictions(db, stock, "m")
    assert None not in predictions and len(set(predictions)) > 1


def test_joined_models_match_their_own_levels_from_json(db):
    assert_close(db.fetch_column("""SELECT linreg_predict(m, jsonb_build_object('rate', rate))
        FROM (SELECT rate, linreg('y ~ factor(rate) - 1', q.*) AS m
              FROM (VALUES (0.5::float8, 1), (1e-5, 2), (1e20, 3)) q (rate, y)
              GROUP BY rate ORDER BY min(y)) fits"""), [1, 2, 3])


def test_a_long_sum(db, stock):
    columns = ", ".join(f"sin(id * {j * j}) AS x{j}" for j in range(250))
    create_tables(db, stock, f"SELECT id, cos(id) AS y, {columns} FROM generate_series(0, 20) id",
                  "linreg_stats('y ~ .', n.*)")
    assert None not in assert_same_predictions(db, stock, "linreg_ridge(m, 1)")


def test_a_model_without_estimates(db, stock):
    create_tables(db, stock, SPARSE_ROWS, "linreg('log(a) ~ b', n.*)")
    assert set(assert_same_predictions(db, stock, "m")) == {None}


@pytest.mark.parametrize("model, sqlstate", [
    ("linreg('y ~ " + "pmax(" * 30 + "a" + ", b)" * 30 + "', n.*)", "54000"),
    ("linreg_ols(linreg_within(linreg_stats(y, a)))", "0A000")], ids=["size", "within"])
def test_models_that_cannot_be_exported(db, model, sqlstate):
    error = db.expect_error(f"SELECT linreg_to_sql({model}) FROM ({SPARSE_ROWS}) n")
    assert error.sqlstate == sqlstate and error.message_hint


JSON_MODEL = f"(SELECT linreg('y ~ a + g + h', n.*) FROM ({SPARSE_ROWS}) n)"


@pytest.mark.parametrize("data", [
    """'{"a": 1, "g": "g1", "h": true}'""",
    """' {"A": "1.0", "g": "g1", "h": 1, "x": []}'::jsonb""",
    """data => '{"a": true, "G": "g1", "h": "yes"}'::jsonb"""])
def test_json_as_people_write_it(db, data):
    assert db.fetch_value(f"SELECT linreg_predict({JSON_MODEL}, {data})") == db.fetch_value(
        f"SELECT linreg_predict({JSON_MODEL}, n.*) FROM (SELECT 1 a, 'g1' g, true h) n")


@pytest.mark.parametrize("data, sqlstate, text", [
    ('{"g": "g1", "h": true}', "42703", 'no key "a"'), ("[1]", "42804", "not an array"),
    ('{"a": "one", "g": "g1", "h": true}', "22P02", 'key "a"'),
    ('{"a": 1, "g": {}, "h": true}', "42804", 'key "g"')])
def test_invalid_json(db, data, sqlstate, text):
    error = db.expect_error(f"SELECT linreg_predict({JSON_MODEL}, '{data}'::jsonb)")
    assert error.sqlstate == sqlstate and text in f"{error.message_primary} {error.context}"


PANEL_ROWS = """SELECT id, sin(id) * CASE WHEN id < -20 THEN 10 ^ (-20 - id) ELSE 1 END AS x,
    cos(id * id) AS z, cos(id * id) + sin(3 * id) AS price, sin(id) + sin(id * id) AS y,
    (sin(id) + 2 * sin(id * id) > 0)::int AS bought, abs(id * id % 7) AS orders,
    E'<f\\\\''' || id % 6 AS "firm's", abs(id % 4) + (id = 0)::int AS shop, id % 5 / 10.0 AS grade,
    md5((id % 3)::text)::uuid AS account, ('10.0.0.' || abs(id % 3))::inet AS host,
    timestamptz '2024-05-01 00:00Z' + id * interval '601 s' AS t,
    date '2024-01-01' + id % 4 AS day
    FROM generate_series(-23, 150) id"""


@pytest.mark.parametrize("formula, options", [
    ('y ~ x | "firm\'s" + shop', {}), ("y ~ poly(t, 3) | grade^day", {}),
    ("y ~ t + I(t^2) | account", {}), ("y ~ x + shop | day + host", {}),
    ("y ~ x | price ~ z", {}), ("y ~ x | shop | price ~ z", {}),
    ("y ~ ns(z, df = 3) + scale(x) + i(shop, price, ref = 1)", {}),
    ("bought ~ x + factor(shop)", {"family": "binomial"}),
    ("bought ~ x + I(bought * (shop == 1))", {"family": "binomial"}),
    ("bought ~ x | shop", {"family": "binomial", "link": "probit"}),
    ("orders ~ x + offset(z) | grade", {"family": "poisson"})])
def test_models_of_linreg_fit(db, stock, formula, options):
    text = formula.replace("'", "''")
    create_tables(db, stock, PANEL_ROWS, f"linreg_fit('{text}', n.*, '{json.dumps(options)}')")
    assert sum(value is not None for value in assert_same_predictions(db, stock, "m")) > 100


def test_the_tails_of_a_probit_model(db, stock):
    create_tables(db, stock, PANEL_ROWS,
                  """linreg_fit('bought ~ x', n.*, '{"family": "binomial", "link": "probit"}')""")
    sql, coef = db.fetch_row("SELECT linreg_to_sql(m), (m).coef FROM fit")
    points = [eta / 4 for eta in range(-140, 141)]
    assert_close(stock.fetch_column(f"SELECT {sql} FROM unnest(%s::float8[]) x",
                                    [[(eta - coef[0]) / coef[1] for eta in points]]),
                 [math.erfc(-eta / math.sqrt(2)) / 2 for eta in points], 1e-10)


def test_too_many_levels(db):
    error = db.expect_error("""SELECT linreg_to_sql(linreg_fit('y ~ 1 | id', n.*,
        '{"keep_singletons": true}'))
        FROM (SELECT id, id AS y FROM generate_series(0, 100000) id) n""")
    assert error.sqlstate == "54000" and "100001 levels" in error.message_primary
