"""Predicting over a table, with one model and with a model joined to each row."""
from harness import Sql, Table, Target, Workload, define_table, list_predictors


def create_prediction_workload(predictor_count: int) -> Workload:
    x = f"ARRAY[{list_predictors(predictor_count)}]"
    rows = define_table("cases", 1_000_000, predictor_count, extra_columns=", i % 1000 AS g")
    models = Table(f"models_{predictor_count}",
                   f"SELECT g, linreg(y, {x}) AS m FROM cases GROUP BY g")
    model_subquery = f"(SELECT m FROM {models.name} WHERE g = 0)"
    joined = f"FROM cases JOIN {models.name} USING (g)"
    return Workload(
        f"prediction: {predictor_count} predictors, 1M rows", [rows, models],
        {"floor": Sql(f"SELECT count({x}) FROM cases"),
         "one model": Sql(f"SELECT count(linreg_predict({model_subquery}, {x})) FROM cases"),
         "floor, joined": Sql(f"SELECT count({x}), count(m) {joined}"),
         "1,000 models": Sql(f"SELECT count(linreg_predict(m, {x})) {joined}")},
        [Target("one model", "floor", 1.5), Target("1,000 models", "floor, joined", 1.5)])


WORKLOADS = [create_prediction_workload(3), create_prediction_workload(30)]
