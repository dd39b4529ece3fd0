"""Formats measurements as plain text, and as Markdown tables for docs/performance.md."""
from collections.abc import Sequence

from harness import Measurement, Target
from scaling import CaseTiming


def describe_ratio(measurement: Measurement, target: Target) -> str:
    ratio = measurement.get_ratio(target)
    baseline = target.baseline_label or target.baseline
    if target.as_speedup:
        return f"{1 / ratio:.1f} times as fast as {baseline}, target {1 / target.max_ratio:.3g}"
    return f"{ratio:.2f} of {baseline}, target {target.max_ratio:.3g}"


def format_text(measurement: Measurement) -> str:
    baseline_seconds = next(iter(measurement.seconds.values()))
    return "\n".join([
        *(f"  {name:<28} {seconds * 1000:10.1f} ms {seconds / baseline_seconds:9.3f}"
          for name, seconds in measurement.seconds.items()),
        *(f"  {'met   ' if is_met else 'MISSED'} {target.subject}: "
          f"{describe_ratio(measurement, target)}"
          for target, is_met in measurement.check_targets().items())])


def format_cell(measurement: Measurement, column: str) -> str:
    seconds = measurement.seconds
    match measurement.workload.get_cells().get(column):
        case str(name) if name in seconds and measurement.row_count:
            return f"{seconds[name] * 1e9 / measurement.row_count:,.0f}"
        case (numerator, denominator) if numerator in seconds and denominator in seconds:
            ratio = seconds[numerator] / seconds[denominator]
            return f"{ratio:.{2 if ratio < 2 else 1 if ratio < 10 else 0}f}"
    return ""


def format_markdown(measurements: Sequence[Measurement]) -> str:
    """Returns a table with a row for each of measurements, which are of one section."""
    columns = list(dict.fromkeys(column for m in measurements for column in m.workload.get_cells()
                                 if format_cell(m, column)))
    rows = [[measurements[0].workload.section, *columns],
            *([m.workload.title, *(format_cell(m, column) for column in columns)]
              for m in measurements)]
    header, *body = ["| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |"
                     for row in rows]
    return "\n".join([header, "|---" * len(rows[0]) + "|", *body])


def format_case(timing: CaseTiming) -> str:
    line = (f"  {timing.case.title[:68]:<68} {timing.small_seconds * 1000:8.1f}"
            f" {timing.large_seconds * 1000:8.1f} {timing.get_growth():6.1f}")
    if timing.baseline_seconds:
        line += f" {timing.get_baseline_ratio():7.2f} of {timing.case.baseline_label}"
    return line + ("  EXCESS GROWTH" if timing.has_excess_growth() else "")


def format_scaling(timings: Sequence[CaseTiming]) -> str:
    small_size, large_size = timings[0].workload.get_sizes()
    return "\n".join([f"  {'ms at the size':<68} {small_size:8} {large_size:8} {'ratio':>6}",
                      *map(format_case, timings)])


def format_gaps(timings: Sequence[CaseTiming]) -> str:
    """Lists the cases of timings with excess growth, and the slowest relative to a baseline."""
    slowest_count = 10
    by_ratio = sorted(timings, key=CaseTiming.get_baseline_ratio, reverse=True)
    return "\n".join(f"{format_case(timing)}  ({timing.workload.title})"
                     for rank, timing in enumerate(by_ratio)
                     if rank < slowest_count or timing.has_excess_growth())
