"""Measures and limits the memory of a backend."""
import contextlib
import re

from support.database import Database

MB = 1 << 20


def read_process_memory(db, field):
    status = db.fetch_value("SELECT pg_read_file('/proc/self/status')")
    return int(re.search(rf"{field}:\s+(\d+) kB", status)[1]) << 10


@contextlib.contextmanager
def limit_address_space(db, additional_bytes):
    """Yields a new connection whose backend's address space can grow by additional_bytes."""
    session = Database(db.name)
    session.execute("SET jit = off; SET max_parallel_workers_per_gather = 0; LOAD 'linreg'")
    limit = read_process_memory(session, "VmSize") + additional_bytes
    session.execute(f"COPY (SELECT) TO PROGRAM 'cat > /dev/null; "
                    f"prlimit --pid {session.connection.info.backend_pid} --as={limit}'")
    with session.connection:
        yield session
