"""Workloads that time many calls at two sizes, a factor of ten apart."""
import dataclasses
import re
from collections.abc import Callable, Iterable, Sequence

import psycopg

from harness import Sql, Table, Variant
from runner import SETTINGS, BenchmarkRunner

SIZE_FACTOR = 10
# A call runs until it has MAX_RUN_COUNT runs, or they have taken TIME_BUDGET_SECONDS.
MAX_RUN_COUNT = 3
TIME_BUDGET_SECONDS = 0.06
# The functions of the extension that no type, operator, cast, aggregate or function depends on.
PUBLIC_FUNCTIONS = """SELECT DISTINCT proname FROM pg_proc p
    JOIN pg_depend d ON (d.classid, d.objid, d.deptype) = ('pg_proc'::regclass, p.oid, 'e')
    JOIN pg_extension e ON e.oid = d.refobjid AND extname = 'linreg'
    WHERE NOT EXISTS (SELECT FROM pg_depend WHERE (refclassid, refobjid) = (d.classid, p.oid))"""


@dataclasses.dataclass(frozen=True)
class Case:
    """A query, and optionally a floor or a peer to compare it with at the larger size."""
    title: str
    query: Sql
    baseline_label: str = ""
    baseline: Variant | None = None


@dataclasses.dataclass(frozen=True)
class ScalingWorkload:
    """Cases on the tables that define_tables returns for small_size, and for ten times that.

    The mathematics needs at most the power `exponent` of the size.
    """
    title: str
    small_size: int
    exponent: int
    define_tables: Callable[[int], Sequence[Table]]
    cases: Sequence[Case]
    section: str = "functions"

    def get_sizes(self) -> tuple[int, int]:
        return self.small_size, SIZE_FACTOR * self.small_size


@dataclasses.dataclass(frozen=True)
class CaseTiming:
    workload: ScalingWorkload
    case: Case
    small_seconds: float
    large_seconds: float
    baseline_seconds: float | None

    def get_growth(self) -> float:
        return self.large_seconds / self.small_seconds

    def get_baseline_ratio(self) -> float:
        return self.large_seconds / self.baseline_seconds if self.baseline_seconds else 0

    def has_excess_growth(self) -> bool:
        """Allows a factor of two for noise and for the CPU's caches."""
        return self.get_growth() > 2 * SIZE_FACTOR ** self.workload.exponent


def count_results(expression: str, source: str, settings: str = "",
                  parameter_query: str = "") -> Sql:
    """Returns a query that evaluates expression over source, and is NULL if every result is."""
    return Sql(f"""SELECT nullif(count(result), 0)
        FROM (SELECT {expression} AS result FROM {source} OFFSET 0) results""",
               settings, parameter_query=parameter_query)


def find_untimed_functions(connection: psycopg.Connection,
                           workloads: Iterable[ScalingWorkload]) -> list[str]:
    called_names = {name for workload in workloads for case in workload.cases
                    for name in re.findall(r"(\w+)\(", case.query.query)}
    return sorted({name for name, in connection.execute(PUBLIC_FUNCTIONS)} - called_names)


def measure_min_seconds(runner: BenchmarkRunner, variant: Variant) -> float:
    samples: list[float] = []
    while len(samples) < MAX_RUN_COUNT and sum(samples) < TIME_BUDGET_SECONDS:
        samples.append(runner.measure_seconds(variant))
    return min(samples)


def measure_cases(runner: BenchmarkRunner, workload: ScalingWorkload,
                  size: int) -> dict[Case, float]:
    runner.connection.execute(SETTINGS)
    runner.create_tables(workload.define_tables(size))
    return {case: measure_min_seconds(runner, case.query) for case in workload.cases}


def measure_scaling(runner: BenchmarkRunner, workload: ScalingWorkload) -> list[CaseTiming]:
    small, large = (measure_cases(runner, workload, size) for size in workload.get_sizes())
    baselines = {baseline: measure_min_seconds(runner, baseline)
                 for baseline in dict.fromkeys(case.baseline for case in workload.cases)
                 if baseline and runner.prepare_variant(baseline)}
    return [CaseTiming(workload, case, small[case], large[case], baselines.get(case.baseline))
            for case in workload.cases]
