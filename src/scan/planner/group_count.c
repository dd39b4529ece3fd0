#include "scan/planner/group_count.h"

#include "optimizer/optimizer.h"
#include "utils/selfuncs.h"

#include "scan/numbers.h"

static bool is_expression_without_statistics(PlannerInfo *root, Node *key) {
    if (IsA(strip_relabel(key), Var))
        return false;
    VariableStatData variable;
    examine_variable(root, key, 0, &variable);
    bool has_statistics = HeapTupleIsValid(variable.statsTuple);
    ReleaseVariableStats(variable);
    return !has_statistics;
}

/*
 * PostgreSQL assumes that an expression has as many values as its columns, so date_trunc or
 * time_bucket of a timestamp has one group for each row. A regression needs larger groups.
 */
double estimate_regression_groups(PlannerInfo *root, List *keys, double row_count) {
    constexpr double ASSUMED_ROWS_PER_GROUP = 100;
    List *known_keys = NIL;
    ListCell *cell;
    foreach (cell, keys)
        if (!is_expression_without_statistics(root, lfirst(cell)))
            known_keys = lappend(known_keys, lfirst(cell));
    double lower_bound = estimate_num_groups(root, known_keys, row_count, nullptr, nullptr);
    double upper_bound = estimate_num_groups(root, keys, row_count, nullptr, nullptr);
    return clamp_row_est(Min(Max(row_count / ASSUMED_ROWS_PER_GROUP, lower_bound), upper_bound));
}
