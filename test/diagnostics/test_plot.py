"""linreg_plot returns well-formed SVG of bounded size, with points at the expected coordinates."""
import os
import re
import statistics
import xml.etree.ElementTree as ElementTree

import pytest

from support import REPOSITORY_ROOT
from support.database import create_database
from support.manual import EXAMPLE

SVG = "{http://www.w3.org/2000/svg}"
PLOT_QUERY = "SELECT linreg_plot(m, y, x) FROM t, (SELECT linreg(y, x) m FROM t) f"


class Panel:
    """A parsed panel: its points, and the axis scales derived from its tick labels."""

    def __init__(self, group):
        self.dots = [(float(x), float(y)) for path in group.iter(f"{SVG}path")
                     if path.get("class") == "dots"
                     for x, y in re.findall(r"M(\S+) (\S+?)h0", path.get("d"))]
        ticks = {"v": [], "h": []}
        for line, label in zip(group, group[1:]):
            if line.tag == f"{SVG}path":
                x, y, direction = re.match(r"M(\S+) (\S+?)([vh])", line.get("d")).groups()
                ticks[direction].append((float(label.text), float(x if direction == "v" else y)))
        self.scales = [statistics.linear_regression(*zip(*ticks[axis])) for axis in "vh"]

    def has_point(self, *point, tolerance=0.25):
        x, y = (scale.intercept + scale.slope * value for scale, value in zip(self.scales, point))
        return any(abs(x - a) <= tolerance and abs(y - b) <= tolerance for a, b in self.dots)


def parse_panels(svg):
    return [Panel(group) for group in ElementTree.fromstring(svg).findall(f"{SVG}g")]


def create_table(db, n, y="x + sin(i * i) * x / 3 + tan(i) / 50", x="exp(cos(i))"):
    db.execute(f"""DROP TABLE IF EXISTS t; CREATE TABLE t AS SELECT i, x, ({y})::float8 y
               FROM generate_series(1, {n}::bigint) i, LATERAL (SELECT ({x})::float8 x) s""")


def compute_expected_points(db):
    """Returns, for each panel, the expected data coordinates of each row."""
    rows = db.fetch_rows("""SELECT o.* FROM t, (SELECT linreg(y, x) m FROM t) f,
                      linreg_influence(m, y, x) o ORDER BY std_residual""")
    normal = statistics.NormalDist().inv_cdf
    return [[(row.fitted, row.residual) for row in rows],
            [(normal((i + 0.5) / len(rows)), row.std_residual) for i, row in enumerate(rows)],
            [(row.fitted, abs(row.std_residual) ** 0.5) for row in rows],
            [(row.leverage, row.std_residual) for row in rows]]


@pytest.mark.parametrize("offset", [0, 1.7e9])
def test_few_rows_are_all_drawn(db, offset):
    create_table(db, 200, y=f"{offset} + x + sin(i * i)")
    for panel, expected in zip(parse_panels(db.fetch_value(PLOT_QUERY)),
                               compute_expected_points(db), strict=True):
        assert len(panel.dots) == 200
        assert all(panel.has_point(*point) for point in expected)


def test_downsampling_preserves_coverage_and_extremes(db):
    create_table(db, 30000)
    for panel, expected in zip(parse_panels(db.fetch_value(PLOT_QUERY)),
                               compute_expected_points(db), strict=True):
        assert all(
            panel.has_point(*point, tolerance=6.5) for point in expected[::97] + expected[-30:])
        for axis in 0, 1:
            for extremum in min, max:
                assert panel.has_point(*extremum(expected, key=lambda point: point[axis]))


def test_output_is_bounded_and_independent_of_row_order(db):
    create_table(db, 200000, y="x + hashint8(i) / 2e9", x="hashint8(i * 3 + 1) / 2e9")
    svg = db.fetch_value(PLOT_QUERY)
    assert len(svg) < 500_000
    assert db.fetch_value(PLOT_QUERY.replace("y, x) FROM t,", "y, x ORDER BY y) FROM t,")) == svg


def test_names_are_escaped(db):
    name = "</text><script>&'é𝛽\x01]]>"
    db.create_table("t", f'"{name}" float8, x float8', [(2, 1), (1, 2), (4, 3), (3, 4), (7, 5)])
    svg = db.fetch_value("SELECT linreg_plot(m, t.*) FROM t, (SELECT linreg(%s, t.*) m FROM t) f",
                         [f'"{name}" ~ x'])
    root = ElementTree.fromstring(svg)
    assert svg.isascii() and not list(root.iter(f"{SVG}script"))
    assert name.replace("\x01", " ") in root.find(f"{SVG}text").text


@pytest.mark.parametrize("n", [1, 2, 3, 12, 1500])
@pytest.mark.parametrize("y, x", [("1", "1"), ("2 * x", "i"), ("sin(i)", "1"), ("i % 2", "i % 3"),
                                  ("sin(i) * 1e-140", "i"), ("sin(i) * 1e140", "i"),
                                  ("sin(i)", "(i = 1)::int")])
def test_degenerate_data(db, n, y, x):
    create_table(db, n, y, x)
    svg = db.fetch_value(PLOT_QUERY)
    assert not re.search("nan|inf", svg)
    dots = re.findall(r"M(\S+) (\S+?)h0", svg)
    assert dots and all(0 < float(a) < 360 and 0 < float(b) < 250 for a, b in dots)
    assert len(ElementTree.fromstring(svg).findall(f"{SVG}g")) == 4


def test_manual_figure_matches_its_example():
    """UPDATE_DOCS=1 regenerates docs/residuals.svg."""
    page = (REPOSITORY_ROOT / "docs/diagnostics.md").read_text()
    examples = [match["sql"] for match in EXAMPLE.finditer(page)]
    last = next(i for i, sql in enumerate(examples) if "linreg_plot" in sql)
    with create_database() as db:
        result = db.run_psql("".join(examples[:last + 1]) + "SELECT svg FROM figure", "-At")
    actual_svg = result.stdout[result.stdout.index("<svg"):]
    svg_path = REPOSITORY_ROOT / "docs/residuals.svg"
    if os.environ.get("UPDATE_DOCS"):
        svg_path.write_text(actual_svg)
    assert svg_path.read_text() == actual_svg
