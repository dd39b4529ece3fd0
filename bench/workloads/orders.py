"""An application's table: uuid and long text keys, numeric amounts and 1,000 levels. No targets."""
from comparisons import (build_cross_products, build_fit_query, create_comparison,
                         create_fit_comparison)
from harness import Fixest, Sql, Table, Variant, Workload

SECTION = "orders"
ORDERS = Table("orders", """SELECT md5(i::text)::uuid AS id,
        md5('customer ' || customer)::uuid AS customer, md5('store ' || store)::uuid AS store,
        'https://shop.example/catalog/products/' || md5(product::text) AS product,
        repeat('fragile ', i % 4) AS note, price::numeric(10, 2) AS price,
        discount::numeric(4, 3) AS discount, quantity, shipping::numeric(8, 2) AS shipping,
        (price * quantity * (1 - discount) + shipping + product % 7)::numeric(12, 2) AS total
    FROM (SELECT i, floor(50000 * random()) AS customer, floor(1000 * random()) AS store,
            floor(1000 * random() ^ 2)::int AS product, 1 + 199 * random() AS price,
            0.3 * random() AS discount, 1 + floor(5 * random())::int AS quantity,
            20 * random() AS shipping
        FROM generate_series(1, 1000000) i OFFSET 0) q""")
COLUMNS = ["total", "price", "discount", "quantity", "shipping"]
G = "total ~ price + discount + quantity + shipping"
EFFECTS = f"{G} | customer + product"


def create_scan_workload(title: str, query: str, fixest_formula: str | None,
                         keys: str) -> Workload:
    variants: dict[str, Variant] = {"linreg": Sql(query),
                                    "`count(*)`": Sql("SELECT count(*) FROM orders")}
    if fixest_formula:
        variants["fixest"] = Fixest(f"feols({fixest_formula}, d, 'iid')", ORDERS)
    variants["DuckDB"] = build_cross_products(COLUMNS, [ORDERS], keys)
    return create_comparison(SECTION, title, [ORDERS], ORDERS, variants)


WORKLOADS = [
    create_scan_workload("4 predictors, mostly `numeric`", build_fit_query(G, ORDERS), G, ""),
    create_scan_workload("with 1,000 long text levels",
                         build_fit_query(f"{G} + product", ORDERS), f"{G} | product", "product"),
    create_scan_workload("with 1,000 uuid levels", build_fit_query(f"{G} + store", ORDERS),
                         f"{G} | store", "store"),
    create_scan_workload("grouped by that uuid",
                         build_fit_query(G, ORDERS, "GROUP BY store"), None, "store"),
    create_fit_comparison(SECTION, "effects of 50,000 uuids, clustered",
                          [ORDERS], EFFECTS, {"cluster": "customer"},
                          f"feols({EFFECTS}, d, ~customer)", None),
]
