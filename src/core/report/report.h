/* The fields of linreg_model, computed from a model. NaN represents NULL. */
#pragma once

#include "core/model/likelihood.h"
#include "core/model/model.h"

typedef struct Report {
    int coefficient_count; /* of listed coefficients: the length of the five arrays */
    const char **terms;
    double *coef;
    double *std_err;
    double *t_stat;
    double *p_value;
    double r2;
    double adj_r2;
    double f_stat;
    double f_p_value;
    double sigma;
    double rss;
    double tss;
    double log_lik;
    double aic;
    double bic;
    double df_model;
    double df_resid;
    int rank;
    int64_t row_count;
    int64_t skipped_count;
    double sum_weights;
    double lambda;
    double l1_ratio;
    const char *response;
    const char *formula;
    const char *method;
    const char *status;
} Report;

/* Computes the report of `model`. */
Report model_create_report(Model *model);

/* Writes the listed coefficients of `model` to `coef`, NaN if undefined. Returns their count. */
int model_list_coefficients(Model *model, double *coef);
/* Returns the report of `model` as text, in the layout of R's summary.lm. */
char *model_format_summary(Model *model);
