/* Runs linreg_fit on the table of samples.h. */
#pragma once

#include "formula/fit/plan.h"

/* A call of linreg_fit. */
typedef struct SampleFit {
    const char *formula;
    FitOptions options;
} SampleFit;

/* Calls with every kind of formula part, method and covariance. The last has no formula. */
extern const SampleFit SAMPLE_FITS[];

/* Returns valid options, which the bits of `random_bits` select. */
FitOptions draw_fit_options(uint32_t random_bits);

/* Returns the model of `fit` on the first `row_count` rows, or nullptr if it has too many terms. */
Model *fit_sample_rows(SampleFit fit, int row_count);
