"""linreg_fit against fixest, on the flights and on a poorly connected panel of workers."""
from comparisons import create_fit_comparison
from harness import Table, Workload
from workloads.flights import CATEGORIES, F, FC, FLIGHTS_TABLES

SECTION = "linreg_fit"
EFFECTS = f"{F} | tailnum + dest"
THREE_EFFECTS = f"{F} | tailnum + time_hour + dest"
INSTRUMENTS = "arr_delay ~ distance + air_time | dep_delay ~ hour + month"
LOGIT = "I(arr_delay > 15) ~ dep_delay + distance + air_time + hour"
POISSON = "air_time ~ dep_delay + distance + hour + month | tailnum + dest"

# The firms are on a ring. Each year, 5% of the workers move to a firm within a distance of 50.
WORKERS = Table("workers", """SELECT worker, year, firm, x1, x2, x3,
        x1 + x2 / 2 + x3 / 3 + sin(worker) + sin(firm) + year / 10.0 + random() AS y
    FROM (SELECT *, random() + sin(firm) AS x1, random() + sin(worker) AS x2, random() AS x3
        FROM (SELECT worker, year,
                (5000 + worker + sum(step) OVER (PARTITION BY worker ORDER BY year))::int % 5000
                    AS firm
            FROM (SELECT worker, year,
                    CASE WHEN random() < 0.05 THEN floor(101 * random()) - 50 ELSE 0 END AS step
                FROM generate_series(1, 100000) worker, generate_series(1, 10) year) moves) jobs
        ORDER BY worker, year) q""")
WORKER_EFFECTS = "y ~ x1 + x2 + x3 | worker + firm + year"


def create_flights_workload(title: str, formula: str, options: dict[str, str | list[str]],
                            fixest_code: str, speedup: float) -> Workload:
    return create_fit_comparison(SECTION, title, FLIGHTS_TABLES, formula, options, fixest_code,
                                 speedup)


WORKLOADS = [
    create_flights_workload("F, HC1", F, {"vcov": "HC1"}, f"feols({F}, d, 'hetero')", 3),
    create_flights_workload("F+C, HC1", FC, {"vcov": "HC1"},
                            f"feols({F} | {CATEGORIES}, d, 'hetero')", 8),
    create_flights_workload("F, clustered", F, {"cluster": "tailnum"},
                            f"feols({F}, d, ~tailnum)", 3),
    create_flights_workload("two effects, clustered", EFFECTS,
                            {"cluster": "tailnum"}, f"feols({EFFECTS}, d, ~tailnum)", 4),
    create_flights_workload("three effects, two-way clustered",
                            THREE_EFFECTS, {"cluster": ["tailnum", "time_hour"]},
                            f"feols({THREE_EFFECTS}, d, ~tailnum + time_hour)", 4),
    create_flights_workload("2SLS, HC1", INSTRUMENTS, {"vcov": "HC1"},
                            f"feols({INSTRUMENTS}, d, 'hetero')", 3),
    create_flights_workload("logit", LOGIT, {"family": "binomial"},
                            f"feglm({LOGIT}, d, binomial(), 'iid')", 3),
    create_flights_workload("Poisson, two effects, clustered", POISSON,
                            {"family": "poisson", "cluster": "tailnum"},
                            f"fepois({POISSON}, d, ~tailnum)", 2),
    create_fit_comparison(SECTION, "generated: 100k workers, 5,000 firms", [WORKERS],
                          WORKER_EFFECTS, {}, f"feols({WORKER_EFFECTS}, d, 'iid')", 8),
]
