"""Cross-validated penalized fits, the scan included."""
from harness import (R, Sql, Workload, create_speedup_workload, define_table, list_predictors,
                     require_speedup)


def create_cv_workload(title: str, row_count: int, predictor_count: int, l1_ratio: float,
                       speedup: float) -> Workload:
    table = define_table(f"folded_{predictor_count}", row_count, predictor_count,
                         extra_columns=", i % 10 AS fold")
    return create_speedup_workload(f"10-fold {title}; `cv.glmnet`", [table], {
        "linreg_cv": Sql(f"""SELECT lambda, (model).coef FROM linreg_cv(ARRAY(
            SELECT linreg_stats(y, ARRAY[{list_predictors(predictor_count)}])
            FROM {table.name} GROUP BY fold),
            {l1_ratio}) WHERE is_best"""),
        "R cv.glmnet": R(f"cv.glmnet(x, d$y, alpha = {l1_ratio}, foldid = d$fold + 1)", table,
                         setup=f"library(glmnet); x <- m[, 1 + 1:{predictor_count}]"),
    }, require_speedup("linreg_cv", "R cv.glmnet", speedup))


WORKLOADS = [
    create_cv_workload("lasso, 200k × 30", 200_000, 30, 1, 30),
    create_cv_workload("elastic net, 10k × 200", 10_000, 200, 0.5, 2),
    *(create_cv_workload(f"ridge, {row_count} × {predictor_count}",
                         row_count, predictor_count, 0, 1)
      for row_count, predictor_count in [(100, 200), (200, 500), (200, 1000)]),
]
