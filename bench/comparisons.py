"""Builders of the workloads that compare linreg with fixest and DuckDB."""
import json
from collections.abc import Sequence

from harness import DuckDb, Fixest, Sql, Table, Target, Variant, Workload, require_speedup

ROUND_COUNT = 5
DEFAULT_WORK_MEM = "SET work_mem = '4MB'"


def create_comparison(section: str, title: str, tables: Sequence[Table], scanned_table: Table,
                      variants: dict[str, Variant], targets: Sequence[Target] = (),
                      cells: dict[str, str | tuple[str, str]] | None = None) -> Workload:
    return Workload(title, tables, variants, targets, section, scanned_table, ROUND_COUNT, cells)


def build_fit_query(formula: str, table: Table, suffix: str = "") -> str:
    return f"SELECT (linreg('{formula}', t.*)).r2 FROM {table.name} t {suffix}"


def build_cross_products(columns: Sequence[str], tables: Sequence[Table],
                         keys: str = "", join_key: str = "") -> DuckDb:
    """Returns the sums that a regression needs, by keys. DuckDB has no multiple regression."""
    names = [f"c{i}" for i in range(len(columns))]
    values = [f"({column})::double AS {name}" for column, name in zip(columns, names)]
    sums = ["count(*)", *(f"sum({name})" for name in names),
            *(f"sum({a} * {b})" for i, a in enumerate(names) for b in names[:i + 1])]
    source = tables[0].name + "".join(f" JOIN {t.name} USING ({join_key})" for t in tables[1:])
    key_list = [keys] if keys else []
    return DuckDb(f"""SELECT {', '.join(key_list + sums)}
        FROM (SELECT {', '.join(key_list + values)} FROM {source})
        WHERE {' AND '.join(f'{name} IS NOT NULL' for name in names)} GROUP BY ALL""", tables)


def create_fit_comparison(section: str, title: str, tables: Sequence[Table], formula: str,
                          options: dict[str, str | list[str]], fixest_code: str,
                          speedup: float | None) -> Workload:
    """Compares linreg_fit on the last of tables with fixest_code, and with itself at 4MB."""
    table = tables[-1]
    query = f"""SELECT (linreg_fit('{formula}', t.*, '{json.dumps(options)}')).std_err[2]
        FROM {table.name} t"""
    targets = [Target("at 4MB", "linreg", 2, baseline_label="its time at 256MB")]
    return create_comparison(
        section, title, tables, table,
        {"linreg": Sql(query), "at 4MB": Sql(query, DEFAULT_WORK_MEM),
         "fixest": Fixest(fixest_code, table)},
        [require_speedup("linreg", "fixest", speedup), *targets] if speedup else [])
