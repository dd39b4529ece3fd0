/* The analysis of variance: a test of each term of a model, with the model's covariance. */
#pragma once

#include "core/model/model.h"

/* An undefined member is NaN. */
typedef struct AnovaRow {
    const char *term;
    double df;
    double sum_of_squares;
    double f_stat;
    double p_value;
} AnovaRow;

typedef struct AnovaTable {
    int row_count;
    AnovaRow *rows;
} AnovaTable;

/*
 * Returns a row for each term of `model`, and one for the residual. With `type` 1, a term is tested
 * after the earlier terms. With `type` 2, it is tested after all terms that do not contain it.
 */
AnovaTable model_compute_anova(Model *model, int type);
