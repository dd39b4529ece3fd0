"""The definitions of tables, workloads and targets."""
import dataclasses
from collections.abc import Sequence


@dataclasses.dataclass(frozen=True)
class Table:
    name: str
    query: str


@dataclasses.dataclass(frozen=True)
class DataSet(Table):
    """A data frame of the peers' R. The query gives its column names and types, and no row."""
    r_expression: str


def define_data_set(name: str, r_expression: str, columns: str) -> DataSet:
    return DataSet(name, f"SELECT * FROM json_to_recordset('[]') AS t ({columns})", r_expression)


@dataclasses.dataclass(frozen=True)
class Sql:
    """A query that returns few rows, of which the first value must not be NULL.

    It is skipped if the server lacks required_function. The row that parameter_query returns, if
    given, is bound to its placeholders.
    """
    query: str
    settings: str = ""
    required_function: str = "pg_catalog.pi"
    parameter_query: str = ""


@dataclasses.dataclass(frozen=True)
class R:
    """R code, run with `table` already in memory as the data frame `d` and the matrix `m`."""
    code: str
    table: Table
    setup: str = ""


@dataclasses.dataclass(frozen=True)
class Fixest:
    """R code, run by the peers' R with fixest loaded and `table` in memory as `d`."""
    code: str
    table: Table


@dataclasses.dataclass(frozen=True)
class DuckDb:
    """A query, run with `tables` already in DuckDB's own storage."""
    query: str
    tables: Sequence[Table]


Variant = Sql | R | Fixest | DuckDb


@dataclasses.dataclass(frozen=True)
class Target:
    """The time of the variant subject must be at most max_ratio times that of baseline."""
    subject: str
    baseline: str
    max_ratio: float
    as_speedup: bool = False
    baseline_label: str = ""  # describes baseline, if its name does not


def require_speedup(subject: str, baseline: str, speedup: float) -> Target:
    return Target(subject, baseline, 1 / speedup, as_speedup=True)


@dataclasses.dataclass(frozen=True)
class Workload:
    """A set of variants to compare. Times are printed as multiples of the first variant's.

    The workloads of a section are also printed as the rows of a Markdown table. By column, `cells`
    has a variant, shown in nanoseconds per row of scanned_table, or a pair, shown as their ratio.
    By default each variant is a column.
    """
    title: str
    tables: Sequence[Table]
    variants: dict[str, Variant]
    targets: Sequence[Target] = ()
    section: str = ""
    scanned_table: Table | None = None
    round_count: int = 9
    cells: dict[str, str | tuple[str, str]] | None = None

    def get_cells(self) -> dict[str, str | tuple[str, str]]:
        return self.cells or {name: name for name in self.variants}


def create_speedup_workload(title: str, tables: Sequence[Table], variants: dict[str, Variant],
                            target: Target, *other_targets: Target) -> Workload:
    """Returns a row of the table of estimators, which shows the speedup that target bounds."""
    return Workload(title, tables, variants, [target, *other_targets], "estimators",
                    cells={"times as fast": (target.baseline, target.subject)})


@dataclasses.dataclass(frozen=True)
class Measurement:
    workload: Workload
    seconds: dict[str, float]  # by variant, without those that are not available
    row_count: int | None

    def get_ratio(self, target: Target) -> float:
        return self.seconds[target.subject] / self.seconds[target.baseline]

    def check_targets(self) -> dict[Target, bool]:
        """Returns whether each target is met, without those that lack a variant."""
        return {target: self.get_ratio(target) <= target.max_ratio
                for target in self.workload.targets
                if target.subject in self.seconds and target.baseline in self.seconds}


def define_table(name: str, row_count: int, predictor_count: int, type_name: str = "float8",
                 extra_columns: str = "") -> Table:
    """Defines the columns y, x1, x2, … and extra_columns. y depends on at most ten predictors."""
    indexes = range(1, predictor_count + 1)
    random_columns = ", ".join(f"random() * 100 AS x{i}" for i in indexes)
    signal = " + ".join(f"x{i} / {i}" for i in indexes[:10])
    columns = ", ".join(f"x{i}::{type_name} AS x{i}" for i in indexes)
    return Table(name,
                 f"""SELECT ({signal} + 100 * (random() - random()))::{type_name} AS y, {columns}
        {extra_columns}
        FROM (SELECT i, {random_columns} FROM generate_series(1, {row_count}) i OFFSET 0) t""")


def list_predictors(predictor_count: int) -> str:
    return ", ".join(f"x{i}" for i in range(1, predictor_count + 1))
