"""Long-running R and DuckDB processes, each with one thread, that hold copies of the tables."""
import os
import pathlib
import subprocess
import time
from collections.abc import Sequence

SINGLE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


def find_peer_program(name: str) -> pathlib.Path | None:
    """Returns the path of a program in the conda prefix of scripts/install-peers, if it is set."""
    prefix = os.environ.get("LINREG_PEERS")
    return pathlib.Path(prefix) / "bin" / name if prefix else None


class Session:
    """A process that executes commands from its standard input, and exits on an error."""

    def __init__(self, command: Sequence[str | pathlib.Path]) -> None:
        self.command = command
        self.process: subprocess.Popen[str] | None = None
        self.loaded_paths: dict[str, pathlib.Path] = {}  # by table name

    def execute(self, commands: str) -> str:
        """Sends commands, which must print exactly one line, and returns that line."""
        if self.process is None:
            self.process = subprocess.Popen(self.command, text=True, stdin=subprocess.PIPE,
                                            stdout=subprocess.PIPE, env=os.environ | SINGLE_THREAD)
        assert self.process.stdin and self.process.stdout
        print(commands, file=self.process.stdin, flush=True)
        if line := self.process.stdout.readline():
            return line
        self.close()
        raise ChildProcessError(f"{self.command[0]} exited on: {commands}")

    def close(self) -> None:
        if self.process is not None:
            self.process.communicate()
        self.process = None
        self.loaded_paths.clear()


class RSession(Session):
    """Holds one table at a time, as the data frame `d`."""

    def __init__(self, program: str | pathlib.Path, load_code: str) -> None:
        """load_code reads the CSV file `path` into `d`."""
        super().__init__([program, "--no-save", "--no-echo"])
        self.load_code = load_code

    def measure_seconds(self, code: str) -> float:
        return float(self.execute(
            "cat(system.time(suppressMessages(suppressWarnings("
            f"capture.output(invisible({{ {code} }})))))[['elapsed']], '\\n')"))

    def load_csv(self, path: pathlib.Path) -> None:
        if self.loaded_paths.get("d") != path:
            self.measure_seconds(f"path <- '{path}'; {self.load_code}")
            self.loaded_paths["d"] = path


class DuckDbSession(Session):
    def __init__(self, program: pathlib.Path, database: pathlib.Path) -> None:
        super().__init__([program, "-batch", "-bail", "-list", "-noheader", "-cmd",
                          "SET threads = 1; SET autoinstall_known_extensions = false", database])

    def measure_seconds(self, query: str) -> float:
        start = time.perf_counter()
        self.execute(f"CREATE OR REPLACE TEMP TABLE result AS {query}; SELECT 1;")
        return time.perf_counter() - start

    def load_csv(self, path: pathlib.Path, table_name: str, columns: str) -> None:
        if self.loaded_paths.get(table_name) != path:
            self.execute(f"""CREATE OR REPLACE TABLE {table_name} ({columns});
                COPY {table_name} FROM '{path}' (HEADER); CHECKPOINT; SELECT 1;""")
            self.loaded_paths[table_name] = path
