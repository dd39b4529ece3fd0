"""Loads the tables of a workload, and times its variants in interleaved rounds."""
import itertools
import pathlib
import statistics
import time
from collections.abc import Sequence

import psycopg

from harness import DataSet, DuckDb, Fixest, Measurement, R, Sql, Table, Variant, Workload
from sessions import DuckDbSession, RSession, find_peer_program

SETTINGS = """RESET ALL; SET jit = off; SET work_mem = '256MB';
    SET max_parallel_workers_per_gather = 0; SET client_min_messages = warning"""
# A variant that takes longer than SLOW_SECONDS has SLOW_SAMPLE_COUNT samples, and no warm-up run.
# One that takes longer than SINGLE_RUN_SECONDS has one.
SLOW_SAMPLE_COUNT = 3
SLOW_SECONDS = 1.5
SINGLE_RUN_SECONDS = 5


class BenchmarkRunner:
    def __init__(self, connection: psycopg.Connection, directory: pathlib.Path,
                 max_row_count: int | None) -> None:
        """Writes files in directory. Unless max_row_count is None, truncates tables to it."""
        self.connection = connection
        self.directory = directory
        self.max_row_count = max_row_count
        self.tables: list[Table] = []
        self.csv_paths: dict[Table, pathlib.Path] = {}
        self.r = RSession("R", "d <- read.csv(path, colClasses = 'numeric'); m <- as.matrix(d)")
        peer_r, duckdb = find_peer_program("R"), find_peer_program("duckdb")
        self.peer_r = peer_r and RSession(
            peer_r, """library(fixest); setFixest_nthreads(1)
                d <- data.table::fread(path, na.strings = '', data.table = FALSE)""")
        self.duckdb = duckdb and DuckDbSession(duckdb, directory / "tables.duckdb")

    def close(self) -> None:
        for session in (self.r, self.peer_r, self.duckdb):
            if session:
                session.close()

    def can_create_tables(self, workload: Workload) -> bool:
        return bool(self.peer_r) or not any(isinstance(t, DataSet) for t in workload.tables)

    def create_table(self, table: Table) -> None:
        self.connection.execute("SELECT setseed(0.25)")
        self.connection.execute(f"""CREATE UNLOGGED TABLE {table.name} AS
            SELECT * FROM ({table.query}) q LIMIT {self.max_row_count or 'ALL'}""")
        if isinstance(table, DataSet):
            assert self.peer_r
            path = self.directory / f"{table.name}.csv"
            self.peer_r.measure_seconds(f"data.table::fwrite({table.r_expression}, '{path}')")
            with self.connection.cursor().copy(
                    f"COPY {table.name} FROM STDIN (FORMAT csv, HEADER MATCH)") as copy:
                copy.write(path.read_bytes())
        self.connection.execute(f"VACUUM (FREEZE, ANALYZE) {table.name}")
        self.connection.execute("SELECT pg_prewarm(%s)", [table.name])

    def create_tables(self, tables: Sequence[Table]) -> None:
        """Creates, freezes and prewarms tables, and drops those of the previous workload.

        A table may be derived from those before it, so it is kept only if they are.
        """
        common_prefix = itertools.takewhile(lambda pair: pair[0] == pair[1],
                                            zip(self.tables, tables))
        for table in self.tables[len(list(common_prefix)):]:
            self.connection.execute(f"DROP TABLE {table.name}")
            self.tables.remove(table)
        for table in tables:
            if table not in self.tables:
                self.create_table(table)
                self.tables.append(table)

    def export_table(self, table: Table) -> pathlib.Path:
        if table not in self.csv_paths:
            path = self.directory / f"{table.name}-{len(self.csv_paths)}.csv"
            with path.open("wb") as file, self.connection.cursor().copy(
                    f"COPY {table.name} TO STDOUT (FORMAT csv, HEADER)") as copy:
                file.writelines(copy)
            self.csv_paths[table] = path
        return self.csv_paths[table]

    def fetch_value(self, query: str, *parameters: str) -> str | int:
        [(value,)] = self.connection.execute(query, parameters).fetchall()
        return value

    def prepare_variant(self, variant: Variant) -> bool:
        """Loads the data of variant, and returns whether its program is available."""
        match variant:
            case Sql():
                return self.fetch_value(
                    """SELECT count(*) FROM pg_proc
                    WHERE pronamespace::regnamespace || '.' || proname = %s""",
                    variant.required_function) != 0
            case R():
                self.r.load_csv(self.export_table(variant.table))
                self.r.measure_seconds(variant.setup)
            case Fixest() if self.peer_r:
                self.peer_r.load_csv(self.export_table(variant.table))
            case DuckDb() if self.duckdb:
                for table in variant.tables:
                    columns = self.fetch_value(
                        """SELECT string_agg(format('"%%s" %%s', attname,
                            format_type(atttypid, atttypmod)), ', ' ORDER BY attnum)
                        FROM pg_attribute WHERE attrelid = %s::regclass AND attnum > 0""",
                        table.name)
                    self.duckdb.load_csv(self.export_table(table), table.name, str(columns))
            case _:
                return False
        return True

    def measure_seconds(self, variant: Variant) -> float:
        match variant:
            case R():
                return self.r.measure_seconds(variant.code)
            case Fixest():
                assert self.peer_r
                return self.peer_r.measure_seconds(variant.code)
            case DuckDb():
                assert self.duckdb
                return self.duckdb.measure_seconds(variant.query)
        self.connection.execute(f"{SETTINGS}; {variant.settings}")
        parameters = (self.connection.execute(variant.parameter_query).fetchone()
                      if variant.parameter_query else None)
        start = time.perf_counter()
        cursor = self.connection.execute(variant.query, parameters)
        seconds = time.perf_counter() - start
        if cursor.pgresult and cursor.pgresult.get_value(0, 0) is None:
            raise psycopg.DataError(f"expected a result, found NULL: {variant.query}")
        return seconds

    def measure_workload(self, workload: Workload, round_count: int) -> Measurement:
        """Returns the median seconds of each available variant, over up to round_count rounds."""
        self.connection.execute(SETTINGS)
        self.create_tables(workload.tables)
        variants = {name: variant for name, variant in workload.variants.items()
                    if self.prepare_variant(variant)}
        first_seconds = {name: self.measure_seconds(variant) for name, variant in variants.items()}
        samples = {name: [seconds] if seconds > SLOW_SECONDS else []
                   for name, seconds in first_seconds.items()}
        for _ in range(round_count):
            for name, variant in variants.items():
                max_count = SLOW_SAMPLE_COUNT if first_seconds[name] <= SINGLE_RUN_SECONDS else 1
                if first_seconds[name] <= SLOW_SECONDS or len(samples[name]) < max_count:
                    samples[name].append(self.measure_seconds(variant))
        row_count = workload.scanned_table and int(
            self.fetch_value(f"SELECT count(*) FROM {workload.scanned_table.name}"))
        return Measurement(workload, {name: statistics.median(samples[name]) for name in variants},
                           row_count)
