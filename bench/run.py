"""Runs the workloads of bench/workloads/ that the arguments select. See bench/README.md."""
import contextlib
import dataclasses
import importlib
import os
import pathlib
import subprocess
import sys
import tempfile
import time

import psycopg

from harness import Measurement, Workload
from report import describe_ratio, format_gaps, format_markdown, format_scaling, format_text
from runner import BenchmarkRunner
from scaling import CaseTiming, ScalingWorkload, find_untimed_functions, measure_scaling

AnyWorkload = Workload | ScalingWorkload


def load_workloads() -> list[AnyWorkload]:
    directory = pathlib.Path(__file__).parent / "workloads"
    return [workload for path in sorted(directory.glob("*.py"))
            for workload in importlib.import_module(f"workloads.{path.stem}").WORKLOADS]


def install_comparison_extensions(connection: psycopg.Connection) -> None:
    connection.execute("CREATE EXTENSION IF NOT EXISTS pg_prewarm")
    if connection.execute("SELECT FROM pg_available_extensions WHERE name = 'plr'").rowcount:
        connection.execute("""CREATE EXTENSION IF NOT EXISTS plr;
            CREATE OR REPLACE FUNCTION plr_lm(y float8[], x float8[]) RETURNS float8[]
            AS 'coef(lm(y ~ x))' LANGUAGE plr""")
    if setup := os.environ.get("BENCH_SETUP"):
        subprocess.run(["psql", "--quiet", "--set=ON_ERROR_STOP=1", "--file", setup], check=True)


def get_full_title(workload: AnyWorkload) -> str:
    return f"{workload.section}: {workload.title}" if workload.section else workload.title


def is_selected(workload: AnyWorkload, selection: str) -> bool:
    """Returns whether the title has all the keywords of a comma-separated part of selection."""
    title = get_full_title(workload).lower()
    return any(all(keyword in title for keyword in part.split())
               for part in selection.lower().split(","))


@dataclasses.dataclass
class Results:
    measurements: list[Measurement] = dataclasses.field(default_factory=list)
    timings: list[CaseTiming] = dataclasses.field(default_factory=list)
    failures: list[str] = dataclasses.field(default_factory=list)


def run_workload(runner: BenchmarkRunner, workload: AnyWorkload, results: Results) -> str:
    """Adds the figures of workload to results, and returns them as text."""
    if isinstance(workload, ScalingWorkload):
        timings = measure_scaling(runner, workload)
        results.timings += timings
        return format_scaling(timings)
    if not runner.can_create_tables(workload):
        return "  skipped: its data needs micromamba or LINREG_PEERS"
    round_count = int(os.environ.get("BENCH_ROUNDS", workload.round_count))
    results.measurements.append(runner.measure_workload(workload, round_count))
    return format_text(results.measurements[-1])


def run_workloads(runner: BenchmarkRunner, workloads: list[AnyWorkload], results: Results) -> None:
    start = time.monotonic()
    for workload in workloads:
        print(f"\n[{time.monotonic() - start:.0f} s] {get_full_title(workload)}", flush=True)
        try:
            print(run_workload(runner, workload, results))
        except (psycopg.Error, ChildProcessError) as error:
            results.failures.append(get_full_title(workload))
            print(f"  FAILED: {error}")


def print_summary(results: Results) -> None:
    measurements = results.measurements
    for section in dict.fromkeys(m.workload.section for m in measurements if m.workload.section):
        print("\n" + format_markdown([m for m in measurements if m.workload.section == section]))
    if results.timings:
        print(f"\nthe largest gaps of {len(results.timings)} calls\n{format_gaps(results.timings)}")
    checks = [(m, *check) for m in measurements for check in m.check_targets().items()]
    missed = [f"  {get_full_title(m.workload)}: {target.subject}: {describe_ratio(m, target)}"
              for m, target, is_met in checks if not is_met]
    print(f"\n{len(checks) - len(missed)} targets met, {len(missed)} missed", *missed, sep="\n")


def main(selection: str) -> None:
    all_workloads = load_workloads()
    workloads = [workload for workload in all_workloads if is_selected(workload, selection)]
    if not workloads:
        sys.exit(f'no workload has a title that matches "{selection}"')
    max_row_count = int(os.environ.get("BENCH_MAX_ROWS", 0)) or None
    with (psycopg.connect(autocommit=True, prepare_threshold=None) as connection,
          tempfile.TemporaryDirectory() as directory,
          contextlib.closing(BenchmarkRunner(connection, pathlib.Path(directory),
                                             max_row_count)) as runner):
        install_comparison_extensions(connection)
        results = Results(failures=[
            f"no case calls {name}" for name in find_untimed_functions(
                connection, (w for w in all_workloads if isinstance(w, ScalingWorkload)))])
        run_workloads(runner, workloads, results)
    print_summary(results)
    if results.failures:
        sys.exit("\n  ".join(["failed:", *results.failures]))


if __name__ == "__main__":
    main(" ".join(sys.argv[1:]))
