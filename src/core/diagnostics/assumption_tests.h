/* Tests of the assumptions of least squares: linearity, constant variance and normality. */
#pragma once

#include "core/model/reducer.h"

typedef struct AssumptionTests AssumptionTests;

/* Its state is an AssumptionTests, and it ignores the option. */
extern const Reducer assumption_tests_reducer;

/* Both members are NaN if the test is undefined. */
typedef struct TestResult {
    double statistic;
    double p_value;
} TestResult;

typedef struct AssumptionReport {
    TestResult reset;
    TestResult breusch_pagan;
    TestResult jarque_bera;
    double outlier_count;
    double high_leverage_count;
} AssumptionReport;

/* Returns the results of `tests`, which were accumulated with `context`. */
AssumptionReport assumption_tests_compute_report(const AssumptionTests *tests,
                                                 const InfluenceContext *context);
