"""Seeded tables and queries, for tests that compare two plans."""
import os

NUMERIC_TYPES = {
    "float8": "{}",
    "float4": "{}",
    "int2": "{}",
    "int4": "{} * 1000",
    "int8": "{} * 1e15",
    "numeric": "{}",
    "numeric(9, 3)": "{}",
    "measure": "{}"
}
OTHER_TYPES = {
    "text": "repeat('ab', (random() * 3)::int * 40)",
    "bool": "random() < 0.5",
    "char(3)": "(random() * 3)::int::text",
    "uuid": "md5((random() * 2)::int::text)",
    "date": "date '2020-01-01' + (random() * 4)::int",
    "name": "(random() * 2)::int::text",
    "varchar": "repeat(md5((random() * 2)::int::text), 200)"
}


def create_loopback_server(db):
    """Creates the foreign server `loopback`: this database, on the test server's socket."""
    db.execute(f"""CREATE EXTENSION IF NOT EXISTS postgres_fdw;
        CREATE SERVER IF NOT EXISTS loopback FOREIGN DATA WRAPPER postgres_fdw
            OPTIONS (host '{os.environ["PGHOST"]}', dbname '{db.name}');
        CREATE USER MAPPING IF NOT EXISTS FOR CURRENT_USER SERVER loopback""")


def replace_with_foreign_table(db, child, bounds):
    """Replaces a child of r with a foreign table. `bounds` is None unless it is a partition."""
    create_loopback_server(db)
    parent_clause = f"PARTITION OF r {bounds}" if bounds else "() INHERITS (r)"
    db.execute(f"""CREATE TABLE remote AS TABLE {child}; DROP TABLE {child};
        CREATE FOREIGN TABLE {child} {parent_clause}
            SERVER loopback OPTIONS (table_name 'remote')"""
               )


def create_random_table(db, rng):
    """Returns the names of the numeric columns of the new table r, and of the others.

    It is a plain table, a partitioned one or the root of a three-level inheritance tree. The child
    r1 can be foreign, and r2 can have an index. The type `fields` has r's numeric columns.
    """
    db.execute("DROP TABLE IF EXISTS r, remote CASCADE; DROP TYPE IF EXISTS fields CASCADE")
    db.execute("DROP DOMAIN IF EXISTS measure CASCADE; CREATE DOMAIN measure AS float8")
    type_names = rng.choices(list(NUMERIC_TYPES) + ["float8"] * 6, k=rng.randint(3, 9))
    type_names += rng.choices(list(OTHER_TYPES), k=rng.randint(1, 4))
    rng.shuffle(type_names)
    columns = {f"c{i}": type_name for i, type_name in enumerate(type_names)}
    null_fraction = rng.choice([0, 0, 0.02, 0.2])

    def insert_rows(count):
        for table in ["r", "r1", "r2", "r3"] if layout == "inherited" else ["r"]:
            insert_into_table(table, count)

    def insert_into_table(table, count):
        values = ", ".join(
            f"CASE WHEN random() >= {null_fraction} THEN "
            f"({(NUMERIC_TYPES | OTHER_TYPES)[type_name].format('random() * 90 - 20')})"
            f"::{type_name} END"
            for type_name in columns.values())
        db.execute(f"""INSERT INTO {table} (k, {', '.join(columns)})
            SELECT i % 9, {values} FROM generate_series(1, {count}) i""")

    definitions = [f"{name} {type_name}" for name, type_name in columns.items()]
    definitions.insert(rng.randrange(len(definitions)), "gone int2, k int")
    layout = rng.choice(["plain", "partitioned", "inherited"])
    partitioned = layout == "partitioned"
    bounds = "FOR VALUES FROM (0) TO (4)" if partitioned else None
    db.execute(f"""SELECT setseed({rng.random()});
        CREATE TABLE r ({', '.join(definitions)}) {'PARTITION BY RANGE (k)' * partitioned}""")
    if partitioned:
        db.execute(f"""CREATE TABLE r1 PARTITION OF r {bounds};
            CREATE TABLE r2 ({', '.join(reversed(definitions))});
            ALTER TABLE r ATTACH PARTITION r2 FOR VALUES FROM (4) TO (9)""")
    if layout == "inherited":
        db.execute(f"""CREATE TABLE r1 () INHERITS (r);
            CREATE TABLE r2 (extra text, {', '.join(reversed(definitions))});
            ALTER TABLE r2 INHERIT r; CREATE TABLE r3 (own int) INHERITS (r2)""")
    insert_rows(rng.choice([300, 1500]))
    db.execute(
        "ALTER TABLE r DROP gone, ADD added float8 DEFAULT 2.5, ADD later numeric DEFAULT 1.25")
    columns.update(added="float8", later="numeric")
    insert_rows(600)
    db.execute(f"DELETE FROM r WHERE random() < 0.1; {rng.choice(['', 'UPDATE r SET k = k'])}")
    if layout != "plain" and rng.random() < 0.4:
        replace_with_foreign_table(db, "r1", bounds)
    if layout != "plain" and rng.random() < 0.7:
        db.execute("CREATE INDEX ON r2 (k); CLUSTER r2 USING r2_k_idx")
    numeric_columns = [name for name, type_name in columns.items() if type_name in NUMERIC_TYPES]
    attributes = ", ".join(f"{name} {columns[name]}" for name in numeric_columns)
    db.execute(f"""CREATE TYPE fields AS ({attributes});
        ANALYZE {'r, r1, r2, r3' if layout == 'inherited' else 'r'}""")
    return (numeric_columns, [
        name for name, type_name in columns.items()
        if type_name in OTHER_TYPES and type_name != "uuid"
    ])


def generate_arguments(rng, numeric_columns, other_columns):
    y, *xs = rng.sample(numeric_columns, rng.randint(2, min(5, len(numeric_columns))))
    if rng.random() < 0.4:
        terms = xs + rng.sample(other_columns, min(len(other_columns), rng.randint(0, 1)))
        typed_row = f"ROW({', '.join(numeric_columns)})::fields"
        row = rng.choice(["r.*", "r", "s.*"] + [typed_row] * (3 if terms == xs else 0))
        arguments = f"'{y} ~ {rng.choice([' + ', ' + ', ' * ']).join(terms[-3:])}', {row}"
    else:
        xs = [rng.choice([x, x, x, f"{x} / 3", f"abs({x})"]) for x in xs]
        x = rng.choice(["ARRAY[{}]", "ARRAY[{}]::float8[]", "ARRAY[{}]::float8[] || k::float8"])
        arguments = f"{y}, {x.format(', '.join(xs)) if len(xs) > 1 else xs[0]}"
    return arguments + rng.choice(["", "", ", k", f", abs({rng.choice(numeric_columns)})"])


def generate_query(rng, numeric_columns, other_columns):
    arguments = generate_arguments(rng, numeric_columns, other_columns)
    fit = f"linreg({arguments})" + rng.choice(["", "", " FILTER (WHERE k <> 2)"])
    keys = rng.choice([[], [], ["k"], ["k % 2"], other_columns[:1], [*other_columns[-1:], "k > 4"],
                       ["k", *other_columns[:1]]])
    order = ", ".join(key + rng.choice(["", " DESC", " NULLS FIRST"]) for key in keys)
    subquery = f"(SELECT k, {', '.join(numeric_columns + other_columns)} FROM r) s"
    source = subquery if "s.*" in fit else "r"
    where = rng.choice(["", "WHERE k > 1", "WHERE k = 5",
                        f"WHERE {numeric_columns[0]} > 0 OR k = 3"])
    return f"""SELECT {''.join(f'{key}, ' for key in keys)} count(*), ({fit}).terms, ({fit}).coef,
        ({fit}).n, ({fit}).n_skipped, ({fit}).status, ({fit}).sum_weights FROM {source} {where}
        {'GROUP BY ' + ', '.join(keys) + ' ORDER BY ' + order if keys else ''}"""


def generate_alteration(rng, numeric_columns):
    """Returns DDL that changes the table r or the type `fields` while a query depends on them."""
    column = rng.choice(numeric_columns)
    new_type = rng.choice(["int8", "numeric", "text"])
    return rng.choice([
        f"ALTER TYPE fields ALTER ATTRIBUTE {column} TYPE {new_type}",
        f"ALTER TYPE fields DROP ATTRIBUTE {column}",
        f"ALTER TYPE fields DROP ATTRIBUTE {column}, ADD ATTRIBUTE {column} float8",
        f"ALTER TYPE fields RENAME ATTRIBUTE {column} TO renamed",
        "ALTER TYPE fields ADD ATTRIBUTE appended text",
        f"ALTER TABLE r RENAME {column} TO renamed",
        "ALTER TABLE r ADD appended float8 DEFAULT 7"])


def generate_boundary_decimals(rng):
    """Returns numeric literals, many at or near the midpoint of two adjacent float8 values."""
    texts = ["0", "NaN", "Infinity", "1e-130", "1e130", "9007199254740993", "9007199254740992.5",
             "0.1", "1e22", "1e23", "8.5e22", "4503599627370496.5", "4503599627370497.5"]
    texts += [f"{rng.choice('+-')}{rng.getrandbits(rng.randint(1, 100))}e{rng.randint(-50, 25)}"
              for _ in range(30000)]
    texts += [str((2 * rng.getrandbits(52) + 2 ** 53 + 1) * 2 ** rng.randint(0, 20) + offset)
              for offset in (-1, 0, 1) for _ in range(500)]
    return texts
