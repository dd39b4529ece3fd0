"""linreg_table, linreg_plot_coefficients and linreg_to_json show the model's own figures."""
import os
import re
from xml.etree import ElementTree

import pytest

from support import REPOSITORY_ROOT
from support.manual import EXAMPLE
from support.reference import assert_close

SVG = "{http://www.w3.org/2000/svg}"
HOSTILE_NAMES = ["<b>&amp;</td>", "a|b\\|c\\", "*x_1* `y` [z](u)", "$5 % #1 {^~} \\input{x}",
                 "'\"--> é日本", "[1] www.a.io"]
LATEX_COMMANDS = {"textbackslash": "\\", "textasciicircum": "^", "textasciitilde": "~",
                  "textless": "<", "textgreater": ">", "textbar": "|"}


@pytest.fixture(scope="module", autouse=True)
def sample(db):
    db.execute("""CREATE TABLE t AS
        SELECT a, b, i % 6 - 2 AS period, i % 5 < 2 AS treated, 'g' || i % 3 AS g,
               1 + 2 * a + b / 9 + (i % 6 > 2)::int + sin(i * i * 7) AS y
        FROM generate_series(1, 90) i, LATERAL (SELECT sin(i) AS a, sin(i * i) AS b) x""")


def fit(formula):
    return f"(SELECT linreg('{formula}', t.*) FROM t)"


def read_html_cells(table):
    return [["".join(cell.itertext()) for cell in row]
            for row in ElementTree.fromstring(table).findall("*/tr")[:-1]]


def read_markdown_cells(table):
    heading, _, *lines = table.split("\n\n")[0].split("\n")
    rows = [re.findall(r"\| ((?:\\.|[^\\|])*) (?=\|)", line) for line in [heading, *lines]]
    for row in rows:
        assert not re.search(r"[*_`<>\[\]&$~]|www\.", re.sub(r"\\.", "", row[0]))
    return [[re.sub(r"\\(.)", r"\1", cell.strip()) for cell in row] for row in rows]


def read_latex_cell(cell):
    if number := re.fullmatch(r"\$([-().\d]+)\$(?:\\rlap\{\$\^\{(\*+)\}\$\})?", cell):
        return number[1] + (number[2] or "")
    tokens = re.findall(r"\\(text[a-z]+)\{\}|\\([{}$&#_%])|\{([][*`'-])\}|(.)", cell)
    assert not any(plain in set("\\{}$&#_%^~<>|[*") for *_, plain in tokens)
    return "".join(LATEX_COMMANDS.get(command, "".join(rest)) for command, *rest in tokens)


def read_latex_cells(table):
    return [[read_latex_cell(cell) for cell in line.removesuffix(" \\\\").split(" & ")]
            for line in table.split("\n") if line.endswith(" \\\\")]


READERS = {"html": read_html_cells, "Markdown": read_markdown_cells, "LaTeX": read_latex_cells}


@pytest.mark.parametrize("table_format", READERS)
def test_table_cells(db, table_format):
    models = [fit("y ~ 0 + b"), fit("y ~ a + b + I(2 * a)"), f"linreg_ridge({fit('y ~ a')}, 1)"]
    rows = READERS[table_format](db.fetch_value(
        f"SELECT linreg_table(ARRAY[{', '.join(models)}], format => %s)", [table_format]))
    assert [row[0] for row in rows] == [
        "", "Response", "(intercept)", "", "b", "", "a", "", "I(2 * a)", "Method",
        "Standard errors", "Status", "n", "R-squared"]
    assert rows[0][1:] == ["(1)", "(2)", "(3)"] and rows[8][1:] == ["", "NULL", ""]
    assert rows[11][1:] == ["", "collinear", ""] and rows[12][1:] == ["90"] * 3
    for column, query in enumerate(models, 1):
        model = db.fetch_model(f"SELECT {query}")
        assert_close(float(rows[-1][column]), model.r2, absolute=5e-5)
        for index in [2, 4, 6]:
            estimate, std_err = rows[index][column], rows[index + 1][column]
            if rows[index][0] not in model.terms:
                assert estimate == std_err == ""
                continue
            j = model.terms.index(rows[index][0])
            assert_close(float(estimate.rstrip("*")), model.coef[j], 5e-4)
            assert_close(float(std_err[1:-1]) if std_err else None,
                         model.std_err and model.std_err[j], 5e-4)
            assert estimate.count("*") == sum(
                model.p_value[j] < limit for limit in [0.05, 0.01, 0.001] if model.p_value)


def create_hostile_model(db):
    db.create_table("hostile", 'y float8, "<g>" text',
                    [(i * i, name) for i, name in enumerate(HOSTILE_NAMES * 2)])
    return """(SELECT linreg('y ~ 0 + "<g>"', h.*) FROM hostile h)"""


@pytest.mark.parametrize("table_format", READERS)
def test_names_stay_text_in_tables(db, table_format):
    model = create_hostile_model(db)
    rows = READERS[table_format](db.fetch_value(
        f"SELECT linreg_table(array_fill({model}, ARRAY[%s]), %s, %s)",
        [len(HOSTILE_NAMES), HOSTILE_NAMES, table_format]))
    assert rows[0][1:] == HOSTILE_NAMES
    assert [row[0] for row in rows[2:-4:2]] == db.fetch_model(f"SELECT {model}").terms


def test_text_table(db):
    db.execute("""CREATE TABLE base AS SELECT * FROM
        (VALUES (1, 2, 1), (2, 1, 0), (3, 4, 0), (4, 3, 1), (5, 7, 1)) v (x, y, z)""")
    assert db.fetch_value("""SELECT linreg_table(ARRAY[linreg('y ~ x', b.*),
        linreg_named(linreg(1e12 * y, z), 'z')], ARRAY[E'a\\nb', '日本']) FROM base b""") == """\
                     a b         日本
Response              y            y
-----------------------------------------
(intercept)       -0.2000      2.500e+12
                  (1.579)     (1.756e+12)
x                  1.200
                  (0.4761)
z                              1.500e+12
                              (2.267e+12)
-----------------------------------------
Method               ols          ols
Standard errors   classical    classical
n                     5            5
R-squared          0.6792      0.1274
-----------------------------------------
Standard errors in parentheses. * p < 0.05, ** p < 0.01, *** p < 0.001"""


@pytest.mark.parametrize("arguments, sqlstate", [
    ("ARRAY[m], format => 'rtf'", "22023"), ("ARRAY[m], '{a,b}'", "22023"),
    ("ARRAY[m, NULL]", "22004"), ("array_fill(m, '{101}')", "54000"), ("ARRAY[[m]]", "2202E")])
def test_invalid_tables(db, arguments, sqlstate):
    error = db.expect_error(f"SELECT linreg_table({arguments}) FROM {fit('y ~ a')} f (m)")
    assert error.sqlstate == sqlstate and error.message_hint


def read_plot(svg, is_series):
    """Returns each point's label, estimate and interval, with the scale of the axis's labels."""
    root = ElementTree.fromstring(svg)
    area = root.find(f"{SVG}g")
    elements = list(area)
    ticks = [(float(re.findall(r"[\d.]+", line.get("d"))[is_series]), float(label.text))
             for line, label in zip(elements, elements[1:]) if line.get("stroke") == "#eee"]
    (start, first), (end, last) = ticks[0], ticks[-1]

    def read_values(point, name):
        pixels = [float(pair[is_series]) for path in point.findall(f"{SVG}path[@class='{name}']")
                  for pair in re.findall(r"([\d.]+) ([\d.]+)", path.get("d"))]
        return [first + (pixel - start) * (last - first) / (end - start) for pixel in pixels]

    return [(point.find(f"{SVG}title").text.rpartition(": ")[0], *read_values(point, "estimate"),
             *read_values(point, "interval")) for point in area.findall(f"{SVG}g")]


def fetch_intervals(db, model, level):
    return db.fetch_rows(f"""SELECT term, estimate, conf_low, conf_high
        FROM linreg_coefficients({model}, {level})""")


def test_plot_of_terms(db):
    model = fit("y ~ a + b + g")
    intervals = fetch_intervals(db, model, 0.95)
    for terms, indexes in {"NULL": [1, 2, 3, 4], "'G'": [3, 4],
                           "ARRAY['g=g2', '(intercept)', 'g']": [4, 0, 3]}.items():
        svg = db.fetch_value(f"SELECT linreg_plot_coefficients({model}, {terms})")
        assert_close(read_plot(svg, False), [intervals[i] for i in indexes], absolute=0.002)


def test_plot_of_an_event_study(db):
    model = fit("y ~ factor(period, ref = 0) * treated")
    expected = [(term.split(":")[0].removeprefix("period="), *values)
                for term, *values in fetch_intervals(db, model, 0.8) if ":" in term]
    svg = db.fetch_value(f"SELECT linreg_plot_coefficients({model}, 'period:treated', 0.8)")
    assert_close(read_plot(svg, True), [*expected[:2], ("0", 0), *expected[2:]], absolute=0.004)


def test_the_manual_figure_matches_its_example(db):
    """UPDATE_DOCS=1 regenerates docs/coefficients.svg."""
    page = (REPOSITORY_ROOT / "docs/recipes.md").read_text()
    db.execute(next(match["sql"] for match in EXAMPLE.finditer(page) if "figure" in match["sql"]))
    svg = db.fetch_value("SELECT svg FROM study_figure") + "\n"
    path = REPOSITORY_ROOT / "docs/coefficients.svg"
    if os.environ.get("UPDATE_DOCS"):
        path.write_text(svg)
    assert path.read_text() == svg


def test_names_stay_text_in_plots(db):
    model = create_hostile_model(db)
    svg = db.fetch_value(f"SELECT linreg_plot_coefficients({model})")
    assert [point[0] for point in read_plot(svg, False)] == db.fetch_model(f"SELECT {model}").terms


def test_plots_of_degenerate_models(db):
    plot = "SELECT linreg_plot_coefficients({})"
    assert db.fetch_value(plot.format(fit("log(y) ~ a"))) is None
    assert [len(point) for model in [fit("y ~ a + I(2 * a)"), f"linreg_lasso({fit('y ~ a')}, 0.1)"]
            for point in read_plot(db.fetch_value(plot.format(model)), False)] == [4, 2]
    assert db.expect_error(plot.format(fit("y ~ a") + ", 'z'")).sqlstate == "42703"
    assert db.expect_error(plot.format(fit("y ~ a") + ", '{}'::text[]")).sqlstate == "22023"


@pytest.mark.parametrize("formula", ["y ~ a * g + I(2 * a)", "I(2 * a) ~ a", "log(y) ~ a", None])
def test_json(db, formula):
    model = fit(formula) if formula else create_hostile_model(db)
    actual, fields, coefficients = db.fetch_row(f"""SELECT linreg_to_json(m), to_jsonb(m),
        (SELECT jsonb_object_agg(term, to_jsonb(c) - 'term') FROM linreg_coefficients(m) c)
        FROM {model} f (m)""")
    for name in ["coef", "std_err", "t_stat", "p_value", "detail"]:
        del fields[name]
    assert actual == {**fields, "coefficients": coefficients, "metrics": []}
