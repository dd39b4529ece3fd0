/*
 * With X̂ the projection of the regressors X on the exogenous columns Z, β solves X̂ᵀX̂·β = X̂ᵀy, and
 * the residuals e = y - X·β are orthogonal to X̂. So least squares of X̂·β + e on X̂ has the same β,
 * and the σ and classical covariance of two-stage least squares. The model has the statistics of
 * that regression, which differ from those of y on X̂ only in the response's sum of squares.
 */
#include "core/estimators/iv/two_stage.h"

#include <string.h>

#include "core/base/host.h"
#include "core/estimators/ols/ols.h"
#include "core/model/degrees_of_freedom.h"
#include "core/model/distributions.h"
#include "core/model/norms.h"

/* Sets of columns, as a mask. The fitted values of endogenous columns are columns of their own. */
typedef enum ColumnSet {
    EXOGENOUS = 1 << ROLE_EXOGENOUS,
    ENDOGENOUS = 1 << ROLE_ENDOGENOUS,
    INSTRUMENTS = 1 << ROLE_INSTRUMENT,
    FITTED_VALUES = INSTRUMENTS << 1,
} ColumnSet;

typedef struct TwoStage {
    const Design *design;
    const CoefficientRole *roles;
    Design augmented;    /* `design`, whose Gram matrix also has the fitted values */
    int *fitted_columns; /* by column: that of its fitted value, or itself */
    dd **first_stage;
    MetricList metrics;
} TwoStage;

/* The regression of the response on a set of columns. */
typedef struct Regression {
    LdlFactorization *factor;
    int rank;
    dd rss;
} Regression;

static bool is_endogenous(const TwoStage *stage, int coefficient_index) {
    return stage->roles[coefficient_index] == ROLE_ENDOGENOUS &&
           stage->design->columns[coefficient_index] != NO_COLUMN;
}

static Regression regress_response(const TwoStage *stage, unsigned column_set) {
    const Design *source = stage->design;
    Design *design = NEW(Design, 1);
    *design = stage->augmented;
    design->columns = NEW(int, 2 * source->coefficient_count + 1);
    design->coefficient_count = 1;
    for (int j = 1; j < source->coefficient_count; j++) {
        if ((column_set >> stage->roles[j] & 1) != 0)
            design->columns[design->coefficient_count++] = source->columns[j];
        if ((column_set & FITTED_VALUES) != 0 && is_endogenous(stage, j))
            design->columns[design->coefficient_count++] =
                stage->fitted_columns[source->columns[j]];
    }
    design->columns[design->coefficient_count] = RESPONSE_COLUMN;
    LdlFactorization *factor = ldl_create(design, nullptr, DROP_DEPENDENT);
    int response_row = factor->predictor_count;
    double unit = 1 / factor->rows[response_row].scale;
    return (Regression){
        factor, factor->rank,
        dd_scale(dd_scale(ldl_get_entry(factor, response_row, response_row), unit), unit)};
}

/* Returns the coefficients, by column, of the regression of `column` on those of `regression`. */
static dd *project_column(const TwoStage *stage, Regression regression, int column) {
    LinearDependency fit = ldl_find_dependency(regression.factor, &stage->augmented, column);
    dd *coefficients = NEW(dd, stage->design->gram.column_count);
    for (int i = 0; i < regression.factor->predictor_count; i++)
        if (regression.factor->rows[i].is_independent)
            coefficients[regression.factor->rows[i].column] =
                dd_array_get(fit.coefficients, (size_t)i);
    host_free(fit.coefficients.hi);
    return coefficients;
}

/* Allocates the augmented matrix, in which each fitted value starts as a copy of its column. */
static void create_augmented_design(TwoStage *stage) {
    const Design *design = stage->design;
    int count = design->gram.column_count;
    int *sources = NEW(int, count + design->coefficient_count);
    stage->fitted_columns = NEW(int, count);
    for (int j = 0; j < count; j++)
        sources[j] = stage->fitted_columns[j] = j;
    for (int j = 1; j < design->coefficient_count; j++)
        if (is_endogenous(stage, j)) {
            stage->fitted_columns[design->columns[j]] = count;
            sources[count++] = design->columns[j];
        }
    Precision *precision = NEW(Precision, count);
    double *origin_rounding = NEW(double, count);
    for (int j = 0; j < count; j++) {
        precision[j] = design->precision != nullptr ? design->precision[sources[j]] : 0;
        origin_rounding[j] =
            design->origin_rounding != nullptr ? design->origin_rounding[sources[j]] : 0;
    }
    stage->augmented = *design;
    stage->augmented.gram = stats_get_gram(stats_create((StatsDescriptor){.column_count = count}));
    stage->augmented.precision = precision;
    stage->augmented.origin_rounding = origin_rounding;
    gram_gather(&stage->augmented.gram, &design->gram, sources);
}

static void add_f_test(TwoStage *stage, MetricKind kind, const char *term, double explained,
                       double rss, int df, int rank) {
    double residual_df = design_get_residual_df(stage->design, rank);
    double statistic =
        df > 0 && residual_df > 0 ? fmax(explained, 0) / df / (fmax(rss, 0) / residual_df) : NAN;
    metric_list_add(&stage->metrics, kind, term, statistic);
    metric_list_add(&stage->metrics, kind + 1, term, compute_f_p_value(statistic, df, residual_df));
}

static_assert(METRIC_FIRST_STAGE_P_VALUE == METRIC_FIRST_STAGE_F + 1 &&
              METRIC_WU_HAUSMAN_P_VALUE == METRIC_WU_HAUSMAN + 1);

static void fit_first_stage(TwoStage *stage, Regression instruments) {
    const Design *design = stage->design;
    const GramView *gram = &stage->augmented.gram;
    int count = design->gram.column_count;
    Regression exogenous = regress_response(stage, EXOGENOUS);
    for (int j = 1; j < design->coefficient_count; j++) {
        if (!is_endogenous(stage, j))
            continue;
        host_check_interrupts();
        int column = design->columns[j];
        int fitted = stage->fitted_columns[column];
        dd *coefficients = stage->first_stage[column] = project_column(stage, instruments, column);
        /* In ascending order, the products with earlier fitted values are already final. */
        for (int other = 0; other <= fitted; other++)
            gram_set(gram, fitted, other,
                     gram_multiply_combination(gram, coefficients, count, other));
        dd explained = gram_get(gram, fitted, fitted);
        dd rss = dd_sub(gram_get(gram, column, column), explained);
        /* The rank test then judges the fitted value by the rounding error of the column. */
        gram->absorbed[fitted] += fmax(rss.hi, 0);

        dd *restricted = project_column(stage, exogenous, column);
        add_f_test(stage, METRIC_FIRST_STAGE_F, design_get_name(design, j),
                   dd_sub(explained, gram_multiply_combination(gram, restricted, count, column)).hi,
                   rss.hi, instruments.rank - exogenous.rank, instruments.rank);
        host_free(restricted);
    }
}

/* Returns the least-squares fit of `design`, without the instruments. */
static Model *fit_regressors(const Design *design, const CoefficientRole *roles) {
    bool *is_selected = NEW(bool, design->coefficient_count);
    for (int j = 0; j < design->coefficient_count; j++)
        is_selected[j] = roles[j] != ROLE_INSTRUMENT;
    return ols_fit(design, is_selected);
}

static Design *create_second_stage_design(const TwoStage *stage) {
    Design *design = NEW(Design, 1);
    *design = *stage->design;
    design->stats = stats_copy(design->stats);
    design->gram = stats_get_gram(design->stats);
    gram_gather(&design->gram, &stage->augmented.gram, stage->fitted_columns);
    return design;
}

/* `rss` is that of the actual regressors, and `projected` the regression on the fitted values. */
static void add_specification_tests(TwoStage *stage, Regression instruments, Regression projected,
                                    dd rss) {
    Regression plain = regress_response(stage, EXOGENOUS | ENDOGENOUS);
    Regression control = regress_response(stage, EXOGENOUS | ENDOGENOUS | FITTED_VALUES);
    add_f_test(stage, METRIC_WU_HAUSMAN, nullptr, dd_sub(plain.rss, control.rss).hi, control.rss.hi,
               control.rank - plain.rank, control.rank);

    /* n times the R² of the residuals on the instruments, if the model is overidentified. */
    int df = instruments.rank - projected.rank;
    double statistic = df > 0 && rss.hi > 0
                           ? design_get_observation_count(stage->design) *
                                 fmax(dd_sub(projected.rss, instruments.rss).hi, 0) / rss.hi
                           : NAN;
    metric_list_add(&stage->metrics, METRIC_SARGAN, nullptr, statistic);
    metric_list_add(&stage->metrics, METRIC_SARGAN_P_VALUE, nullptr,
                    compute_chi_squared_p_value(statistic, df));
}

/* Returns the model, given `plain`, the least-squares fit of the actual regressors. */
static Model *fit_both_stages(TwoStage *stage, Model *plain) {
    create_augmented_design(stage);
    Regression instruments = regress_response(stage, EXOGENOUS | INSTRUMENTS);
    fit_first_stage(stage, instruments);
    if (instruments.rank < model_get_rank(plain)) {
        model_discard_estimates(plain, FIT_NOT_IDENTIFIED);
        return plain;
    }
    Design *design = create_second_stage_design(stage);
    Model *model = fit_regressors(design, stage->roles);
    if (model_has_estimates(model) && model_get_rank(model) < model_get_rank(plain))
        model_discard_estimates(model, FIT_NOT_IDENTIFIED);
    if (!model_has_estimates(model))
        return model;

    Regression projected = regress_response(stage, EXOGENOUS | FITTED_VALUES);
    dd rss = design_compute_rss(stage->design, model->coef);
    dd square = gram_get(&design->gram, RESPONSE_COLUMN, RESPONSE_COLUMN);
    gram_set(&design->gram, RESPONSE_COLUMN, RESPONSE_COLUMN,
             dd_add(dd_sub(square, projected.rss), rss));
    model = fit_regressors(design, stage->roles);
    if (model_has_estimates(model))
        add_specification_tests(stage, instruments, projected,
                                model_get_norms(model).residual > 0 ? rss : dd_from_double(0));
    return model;
}

TwoStageFit two_stage_fit(const Design *design, const CoefficientRole *roles) {
    TwoStage stage = {
        .design = design, .roles = roles, .first_stage = NEW(dd *, design->gram.column_count)};
    Model *model = fit_regressors(design, roles);
    double total = model_has_estimates(model) ? squared(model_get_norms(model).total) : 0;
    if (model_has_estimates(model))
        model = fit_both_stages(&stage, model);
    model->method = METHOD_TWO_STAGE;
    *model_get_supplement(model) = (Supplement){.null_loss = total, .metrics = stage.metrics};
    return (TwoStageFit){model, stage.first_stage};
}
