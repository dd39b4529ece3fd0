#include "core/model/model.h"

#include <assert.h>

#include "core/base/host.h"

const Design *get_design_for_method(const Design *design, Method method) {
    OriginDependence dependence = get_method_info(method)->origin_dependence;
    bool has_constant = design->has_intercept || design_has_flag(design, STATS_WITHIN);
    bool depends_on_origin = dependence == ORIGIN_DEPENDENT ||
                             (dependence == ORIGIN_DEPENDENT_WITHOUT_CONSTANT && !has_constant);
    return depends_on_origin ? design_unshift(design) : design;
}

Model *model_create(const Design *design, Method method, FitStatus status) {
    size_t coefficient_count = (size_t)design->coefficient_count;
    Model *model =
        host_alloc(sizeof(Model) + coefficient_count * (sizeof(dd) + sizeof(CoefficientStatus)));
    model->design = design;
    model->method = method;
    model->status = status;
    model->coef = (dd *)(model + 1);
    model->coefficient_status = (CoefficientStatus *)(model->coef + coefficient_count);
    for (int i = design->has_intercept ? 0 : 1; i < design->coefficient_count; i++)
        model->coefficient_status[i] = COEFFICIENT_UNDEFINED;
    return model;
}

void model_discard_estimates(Model *model, FitStatus status) {
    model->status = get_worse_status(model->status, status);
    model->covariance = nullptr;
    model->unit_leverage_gram = nullptr;
    model->effects = nullptr;
    model->ldl = nullptr;
    model->coefficient_functions = (DdArray){};
    for (int i = 0; i < model->design->coefficient_count; i++) {
        model->coef[i] = dd_from_double(0);
        if (model->coefficient_status[i] == COEFFICIENT_ESTIMATED)
            model->coefficient_status[i] = COEFFICIENT_UNDEFINED;
    }
}

void model_reset_covariance(Model *model, CovarianceType type) {
    assert(method_allows_covariance(model->method, type));
    model->covariance_type = type;
    model->lag_count = 0;
    model->cluster_count = 0;
    if (model->supplement != nullptr)
        supplement_reset_covariance(model->supplement);
    model->covariance = nullptr;
    model->unit_leverage_gram = nullptr;
    model->critical_values = (CriticalValues){};
}

Supplement *model_get_supplement(Model *model) {
    if (model->supplement == nullptr)
        model->supplement = NEW_IN_CONTEXT_OF(model, Supplement, 1);
    return model->supplement;
}

bool model_keeps_effects(const Model *model) {
    return model->effects != nullptr ||
           (!model_has_estimates(model) && model->supplement != nullptr &&
            !isnan(metric_list_get(&model->supplement->metrics, METRIC_SINGLETON_ROWS)));
}

unsigned model_get_weight_flags(const Model *model) {
    return method_has_link(model->method)
               ? model->supplement->weight_flags
               : model->design->stats->flags & (STATS_WEIGHTED | STATS_FREQUENCY);
}

double model_get_weight_sum(const Model *model) {
    return method_has_link(model->method) ? model->supplement->weight_sum
                                          : design_get_weight_sum(model->design).hi;
}

bool *model_mark_estimated(const Model *model) {
    bool *is_estimated = NEW(bool, model->design->coefficient_count);
    for (int i = 0; i < model->design->coefficient_count; i++)
        is_estimated[i] = model->coefficient_status[i] == COEFFICIENT_ESTIMATED;
    return is_estimated;
}

int model_get_rank(const Model *model) {
    int rank = 0;
    for (int i = 0; i < model->design->coefficient_count; i++)
        rank += model->coefficient_status[i] == COEFFICIENT_ESTIMATED;
    return rank;
}

const Design *model_get_factored_design(Model *model) {
    if (model->constraints.count == 0)
        return model->design;
    if (model->constrained_design == nullptr)
        model->constrained_design = design_add_constraints(model->design, &model->constraints);
    return model->constrained_design;
}

const LdlFactorization *model_get_ldl(Model *model) {
    if (model->ldl == nullptr) {
        bool *is_estimated = model_mark_estimated(model);
        LdlFactorization *ldl =
            ldl_create(model_get_factored_design(model), is_estimated, KEEP_ALL);
        if (ldl->rank != ldl->predictor_count)
            raise_corrupt_value(format_string(
                "expected statistics of rank %d, the number of estimates, found rank %d",
                ldl->predictor_count, ldl->rank));
        model->ldl = ldl;
        host_free(is_estimated);
    }
    return model->ldl;
}

void model_require_least_squares(const Model *model, const char *function_name) {
    if (get_method_info(model->method)->has_decay)
        RAISE_ERROR(
            ERROR_UNSUPPORTED,
            .message = format_string("%s cannot use a model of linreg_ewm", function_name),
            .detail =
                "It would treat the decaying weights as precision weights, which they are not.",
            .hint = "Fit a range of time with linreg or linreg_stats.");
    if (!method_is_least_squares(model->method))
        RAISE_ERROR(ERROR_UNSUPPORTED,
                    .message =
                        format_string("%s needs a least-squares model, and this one's method is %s",
                                      function_name, get_method_info(model->method)->name),
                    .hint = "Fit the model with linreg, linreg_ols or linreg_stepwise.");
}

void model_require_no_fixed_effects(const Model *model, const char *function_name) {
    if (design_has_flag(model->design, STATS_WITHIN))
        RAISE_ERROR(
            ERROR_UNSUPPORTED,
            .message = format_string("%s cannot use a model with fixed effects", function_name),
            .detail =
                model_keeps_effects(model)
                    ? "It needs the covariance of the effects, which is not computed."
                    : "The model was fitted from within-group statistics, which lack the effects.",
            .hint = model_keeps_effects(model)
                        ? "Write the effect as a term, such as factor(group). linreg_predict works "
                          "with this model."
                        : "Put the group in a formula as a category. For predictions and robust "
                          "errors, use linreg_fit('y ~ x | group', t.*).");
}

void model_scatter_coefficients(const Model *model, dd *column_coef) {
    const Design *design = model->design;
    for (int column = 0; column < design->gram.column_count; column++)
        column_coef[column] = dd_from_double(0);
    for (int i = 0; i < design->coefficient_count; i++)
        if (design->columns[i] != NO_COLUMN)
            column_coef[design->columns[i]] = model->coef[i];
}

dd *model_create_residual_combination(const Model *model) {
    const Design *design = model->design;
    dd *combination = NEW(dd, design->gram.column_count);
    combination[RESPONSE_COLUMN] = dd_from_double(1);
    for (int i = 0; i < design->coefficient_count; i++)
        if (design->columns[i] != NO_COLUMN)
            combination[design->columns[i]] = dd_neg(model->coef[i]);
    return combination;
}

dd model_predict(Model *model, const Row *row) {
    const Design *design = model->design;
    if (model->column_coef == nullptr) {
        dd *column_coef = NEW_IN_CONTEXT_OF(model, dd, design->gram.column_count);
        model_scatter_coefficients(model, column_coef);
        if (model->effects != nullptr)
            column_coef[CONSTANT_COLUMN] = model->effects->constant;
        model->column_coef = column_coef;
    }
    dd product = kernels->compute_dot_product(row, model->column_coef);
    return row->offset == 0 ? product : dd_add(product, dd_from_double(row->offset));
}
