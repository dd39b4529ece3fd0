"""Connections to the test server, and query helpers."""
import collections
import contextlib
import csv
import os
import pathlib
import subprocess
import uuid

import psycopg
import pytest

from support import REPOSITORY_ROOT

DATA_DIRECTORY = REPOSITORY_ROOT.parent / "shared" / "data"

PARALLEL_SETTINGS = """SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0;
    SET min_parallel_table_scan_size = 0; SET max_parallel_workers_per_gather = 2"""


def get_data_path(name):
    """Returns the path of the public data set name. Skips the test if the file is missing."""
    path = DATA_DIRECTORY / f"{name}.csv"
    if not path.exists():
        pytest.skip(f"{name}.csv is not in ../shared/data")
    return path


def list_temporary_files():
    return list(pathlib.Path(os.environ["LINREG_SERVER"], "data/base/pgsql_tmp").glob("*"))


def infer_column_type(values):
    try:
        [float(value) for value in values if value != ""]
    except ValueError:
        return "text"
    return "float8"


def create_row_factory(cursor):
    """Returns a psycopg row maker for named tuples. The column `lambda` becomes `lambda_`."""
    names = [column.name.replace("lambda", "lambda_") for column in cursor.description or []]
    return collections.namedtuple("Row", names, rename=True)._make


class Database:
    def __init__(self, name, **options):
        self.name = name
        self.connection = psycopg.connect(dbname=name, autocommit=True, prepare_threshold=None,
                                          row_factory=create_row_factory, **options)

    def execute(self, sql, parameters=None):
        return self.connection.execute(sql, parameters)

    def fetch_rows(self, sql, parameters=None):
        return self.execute(sql, parameters).fetchall()

    def fetch_row(self, sql, parameters=None):
        [row] = self.fetch_rows(sql, parameters)
        return row

    def fetch_value(self, sql, parameters=None):
        [value] = self.fetch_row(sql, parameters)
        return value

    def fetch_column(self, sql, parameters=None):
        return [value for [value] in self.fetch_rows(sql, parameters)]

    def fetch_models(self, query, parameters=None):
        """Returns the fields of each model in the single result column of query."""
        return self.fetch_rows(f"SELECT (m).* FROM ({query} OFFSET 0) q (m)", parameters)

    def fetch_model(self, query, parameters=None):
        [model] = self.fetch_models(query, parameters)
        return model

    def explain(self, query, options="COSTS OFF"):
        return "\n".join(self.fetch_column(f"EXPLAIN ({options}) {query}"))

    def expect_error(self, sql, parameters=None):
        """Executes sql, which must raise an error, and returns the error's diagnostics."""
        with pytest.raises(psycopg.Error) as exception_info:
            self.execute(sql, parameters)
        assert exception_info.value.sqlstate, "the connection was lost"
        return exception_info.value.diag

    def create_table(self, table, columns, rows):
        """Drops and recreates table with the definitions in columns, and inserts rows."""
        self.execute(f"DROP TABLE IF EXISTS {table} CASCADE; CREATE TABLE {table} ({columns})")
        with self.connection.cursor().copy(f"COPY {table} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)

    def skip_without_icu(self):
        if not self.fetch_rows("SELECT FROM pg_collation WHERE collname = 'und-x-icu'"):
            pytest.skip("this server has no ICU")

    def load_data_set(self, name):
        """Loads the public data set name into a table, with float8 and text columns."""
        with get_data_path(name).open() as file:
            header, *rows = csv.reader(file)
        columns = ", ".join(f'"{column}" {infer_column_type(values)}'
                            for column, values in zip(header, zip(*rows)))
        self.create_table(name.split("/")[-1], columns, ([v or None for v in row] for row in rows))

    def run_psql(self, script, *options):
        return subprocess.run(["psql", "-q", "-v", "ON_ERROR_STOP=1", *options, self.name],
                              input=script, text=True, capture_output=True, cwd=REPOSITORY_ROOT)


@contextlib.contextmanager
def create_database(install=True, encoding="UTF8"):
    name = f"test_{uuid.uuid4().hex[:12]}"
    locale = "" if encoding == "UTF8" else "LOCALE 'C'"
    with psycopg.connect(autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name} TEMPLATE template0 ENCODING '{encoding}' {locale}")
        database = Database(name, client_encoding="UTF8")
        try:
            if install:
                database.execute("CREATE EXTENSION linreg")
            yield database
        finally:
            database.connection.close()
            admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


def run_pg_config(option):
    command = [os.environ.get("PG_CONFIG", "pg_config"), option]
    return subprocess.check_output(command, text=True).strip()
