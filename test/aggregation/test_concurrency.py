"""Eight clients fit, merge and upsert concurrently. LINREG_FULL=1 runs them for a minute."""
import re
import subprocess

from support import FULL_LENGTH
from support.database import PARALLEL_SETTINGS, list_temporary_files
from support.reference import assert_close

FORMULA = "'y ~ x + c'"

SCRIPTS = {
    "upsert": f"""\\set store random(1, 4)
        WITH t AS (INSERT INTO sales SELECT :store, i + random(), i, 'c' || floor(random() * 9)
                   FROM generate_series(1, 5) i RETURNING *)
        INSERT INTO rollup SELECT store, linreg_stats({FORMULA}, t.*) FROM t GROUP BY store
        ON CONFLICT (store) DO UPDATE SET s = rollup.s + excluded.s""",
    "retract": f"""
        WITH t AS (DELETE FROM sales WHERE ctid = (SELECT ctid FROM sales LIMIT 1
                                                   FOR UPDATE SKIP LOCKED) RETURNING *)
        UPDATE rollup SET s = s - removed
        FROM (SELECT store, linreg_stats({FORMULA}, t.*) removed FROM t GROUP BY store) q
        WHERE rollup.store = q.store""",
    # Each snapshot must see the same rows in both tables.
    "fit": f"""
        INSERT INTO audits SELECT (SELECT linreg_ols(linreg_merge(s)) FROM rollup),
                                  (SELECT linreg({FORMULA}, sales.*) FROM sales)""",
    # The stored rows spill, in parallel workers if any are free. Dummies give the same slope.
    "absorb": f"""BEGIN; SET LOCAL work_mem = '64kB';
        {PARALLEL_SETTINGS.replace("SET ", "SET LOCAL ")};
        CREATE TEMPORARY TABLE result ON COMMIT DROP AS SELECT
            (SELECT linreg_fit('y ~ x | c + store', sales.*,
                               '{{"keep_singletons": true}}') FROM sales) AS absorbed,
            (SELECT linreg('y ~ x + c + factor(store)', sales.*) FROM sales) AS dummies;
        INSERT INTO slopes SELECT (dummies).n, ARRAY[(absorbed).coef[1], (absorbed).std_err[1]],
            ARRAY[(dummies).coef[2], (dummies).std_err[2]] FROM result;
        COMMIT""",
}
WEIGHTS = {"upsert": 150, "retract": 49, "fit": 1, "absorb": 2}


def test_concurrent_updates_are_not_lost(db, tmp_path):
    db.execute("""CREATE TABLE sales (store int, y float8, x float8, c text);
        CREATE TABLE rollup (store int PRIMARY KEY, s linreg_stats);
        CREATE TABLE audits (merged linreg_model, scanned linreg_model);
        CREATE TABLE slopes (n bigint, absorbed float8[], dummies float8[])""")
    for name, script in SCRIPTS.items():
        (tmp_path / name).write_text(script)
    result = subprocess.run(
        ["pgbench", "--no-vacuum", "--client=8", "--random-seed=1",
         "--time=60" if FULL_LENGTH else "--transactions=300",
         *(f"--file={tmp_path / name}@{WEIGHTS[name]}" for name in SCRIPTS), db.name],
        text=True, capture_output=True)
    assert result.returncode == 0, result.stderr
    assert "failed transactions: 0 " in result.stdout
    print(re.search("number of transactions actually processed.*", result.stdout)[0])

    db.execute(SCRIPTS["fit"])
    merged, scanned = (db.fetch_rows(f"""SELECT ({m}).n, ({m}).terms, ({m}).status, ({m}).coef,
        ({m}).rss FROM audits WHERE (scanned).n > 50""") for m in ["merged", "scanned"])
    assert len(scanned) > 1 and scanned[-1].n > 1000
    assert_close(merged, scanned, rel=1e-12, absolute=1e-14)

    slopes = db.fetch_rows("SELECT * FROM slopes WHERE n > 50")
    print(f"{len(slopes)} calls of linreg_fit")
    assert len(slopes) > 1
    assert_close([row.absorbed for row in slopes], [row.dummies for row in slopes], rel=1e-9)
    assert list_temporary_files() == []
