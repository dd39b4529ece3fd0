/* Two-stage least squares, from the cross products of regressors and instruments. */
#pragma once

#include "core/model/model.h"
#include "core/model/stored_rows.h"

typedef enum CoefficientRole : uint8_t {
    ROLE_EXOGENOUS,
    ROLE_ENDOGENOUS,
    ROLE_INSTRUMENT,
} CoefficientRole;

typedef struct TwoStageFit {
    /* Its statistics have the first stage's fitted values in place of the endogenous columns. */
    Model *model;
    dd **first_stage; /* by column: nullptr, or the coefficients by column of its fitted value */
} TwoStageFit;

/*
 * Fits `design`, whose coefficients have `roles`, with classical errors. The model's metrics have
 * the first-stage F statistics, and the tests of Wu-Hausman and Sargan.
 */
TwoStageFit two_stage_fit(const Design *design, const CoefficientRole *roles);

/* Returns `rows` with the endogenous columns replaced by their fitted values in `fit`. */
StoredRows two_stage_add_stage(const TwoStageFit *fit, StoredRows rows);
