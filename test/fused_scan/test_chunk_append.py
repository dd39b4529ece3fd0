"""The fused scan runs under ChunkAppend, shown with a mock of TimescaleDB's planner interface."""
import contextlib

import pytest

from support.database import Database
from support.fused_scan import FUSED_NODE, run_with_and_without_fused_scan
from support.modules import build_module
from support.reference import assert_close


@pytest.fixture(scope="module")
def mock_library(db):
    """Creates a hypertable with a chunk that cannot be fused, and returns the mock's path."""
    db.execute("""CREATE TABLE readings (sensor int, x float8, y float8);
        CREATE ACCESS METHOD compressed TYPE TABLE HANDLER heap_tableam_handler;
        CREATE TABLE old_chunk () INHERITS (readings) USING compressed;
        CREATE TABLE new_chunk () INHERITS (readings);
        INSERT INTO old_chunk SELECT i % 3, sin(i), cos(i) FROM generate_series(1, 500) i;
        INSERT INTO new_chunk SELECT i % 4, sin(i), cos(3 * i) FROM generate_series(1, 5000) i;
        ANALYZE readings, old_chunk, new_chunk""")
    return build_module("timescaledb_mock")


@pytest.mark.parametrize("suffix", ["", "GROUP BY sensor ORDER BY sensor"])
@pytest.mark.parametrize("load_order", [1, -1], ids=["linreg first", "linreg last"])
def test_chunks_are_fused(db, mock_library, load_order, suffix):
    session = Database(db.name)
    with contextlib.closing(session.connection):
        for library in ["linreg", mock_library][::load_order]:
            session.execute(f"LOAD '{library}'")
        session.execute("SET max_parallel_workers_per_gather = 0")
        query = f"SELECT count(*), max(x), linreg_coef('y ~ x', r.*) FROM readings r {suffix}"
        plan = session.explain(query)
        assert "ChunkAppend" in plan and f"{FUSED_NODE} on new_chunk" in plan
        assert "Seq Scan on old_chunk" in plan
        assert_close(*run_with_and_without_fused_scan(session, query), rel=1e-13)
