#include "core/estimators/penalized/penalty.h"

#include <stdlib.h>

#include "core/base/compare.h"
#include "core/base/host.h"

static double get_element_or_default(DoubleArray array, int coefficient_index,
                                     double default_value) {
    return coefficient_index >= 1 && coefficient_index <= array.count
               ? array.values[coefficient_index - 1]
               : default_value;
}

CoefficientPenalty penalty_get_coefficient(const Penalty *penalty, int coefficient_index) {
    return (CoefficientPenalty){get_element_or_default(penalty->lower, coefficient_index,
                                                       DEFAULT_COEFFICIENT_PENALTY.lower),
                                get_element_or_default(penalty->upper, coefficient_index,
                                                       DEFAULT_COEFFICIENT_PENALTY.upper),
                                get_element_or_default(penalty->factor, coefficient_index,
                                                       DEFAULT_COEFFICIENT_PENALTY.factor)};
}

Penalty penalty_select_coefficients(const Penalty *penalty, const int *source_indexes,
                                    int coefficient_count) {
    int count = coefficient_count - 1;
    double *lower = NEW(double, 3 * count);
    double *upper = lower + count;
    double *factor = upper + count;
    for (int i = 0; i < count; i++) {
        CoefficientPenalty coefficient_penalty =
            penalty_get_coefficient(penalty, source_indexes[i + 1]);
        lower[i] = coefficient_penalty.lower;
        upper[i] = coefficient_penalty.upper;
        factor[i] = coefficient_penalty.factor;
    }
    return (Penalty){
        penalty->l1_ratio, penalty->standardize, {count, lower}, {count, upper}, {count, factor}};
}

static void check_array_length(DoubleArray array, const Design *design, const char *argument_name) {
    /* Without rows, the number of predictors or of levels is unknown. */
    bool is_width_known = design->stats->counts.rows > 0 ||
                          (design->stats->column_count > 0 && design->formula == nullptr);
    if (array.values != nullptr && is_width_known && array.count != design->coefficient_count - 1)
        RAISE_ERROR(
            ERROR_MISMATCH,
            .message = format_string("%s has length %d, but the number of predictors is %d",
                                     argument_name, array.count, design->coefficient_count - 1),
            .hint = "Give one element for each of the model's terms after the intercept. A NULL "
                    "element selects the default.");
}

static void check_coefficient_penalty(CoefficientPenalty coefficient_penalty, const char *name) {
    if (!(coefficient_penalty.lower <= coefficient_penalty.upper &&
          coefficient_penalty.lower < INFINITY && coefficient_penalty.upper > -INFINITY))
        RAISE_ERROR(ERROR_INVALID_ARGUMENT,
                    .message =
                        format_string("no coefficient of \"%s\" lies between lower %s and upper %s",
                                      name, format_number(coefficient_penalty.lower),
                                      format_number(coefficient_penalty.upper)),
                    .hint = "Make each lower bound at most its upper bound. NULL means no bound.");
    if (!(coefficient_penalty.factor >= 0))
        RAISE_ERROR(ERROR_INVALID_ARGUMENT,
                    .message = format_string("penalty_factor of \"%s\" must be at least 0, not %s",
                                             name, format_number(coefficient_penalty.factor)),
                    .hint = "0 leaves a term unpenalized, and 1 is the default.");
}

void check_penalty(const Penalty *penalty, const Design *design) {
    if (!(penalty->l1_ratio >= 0 && penalty->l1_ratio <= 1))
        RAISE_ERROR(ERROR_INVALID_ARGUMENT,
                    .message = format_string("l1_ratio must be between 0 and 1, not %s",
                                             format_number(penalty->l1_ratio)),
                    .hint = "0 is ridge regression, and 1 is the lasso.");
    check_array_length(penalty->lower, design, "lower");
    check_array_length(penalty->upper, design, "upper");
    check_array_length(penalty->factor, design, "penalty_factor");
    if (penalty->lower.count + penalty->upper.count + penalty->factor.count > 0)
        for (int coefficient_index = 1; coefficient_index < design->coefficient_count;
             coefficient_index++)
            check_coefficient_penalty(penalty_get_coefficient(penalty, coefficient_index),
                                      design_get_name(design, coefficient_index));
}

void check_lambda(double lambda) {
    if (!(lambda >= 0 && lambda < INFINITY))
        RAISE_ERROR(ERROR_INVALID_ARGUMENT,
                    .message = format_string("lambda must be finite and at least 0, not %s",
                                             format_number(lambda)),
                    .hint = "0 is least squares. linreg_path shows the range that suits the data.");
}

void check_lambda_count(int count, const char *argument_name) {
    if (count < 1 || count > MAX_LAMBDAS)
        RAISE_ERROR(count < 1 ? ERROR_INVALID_ARGUMENT : ERROR_LIMIT_EXCEEDED,
                    .message = format_string("%s must be between 1 and %d, not %d", argument_name,
                                             MAX_LAMBDAS, count),
                    .hint = "Omit lambdas and n_lambdas to use the default grid of 100 values.");
}

static int compare_descending(const void *left, const void *right) {
    return COMPARE_NUMBERS(*(const double *)right, *(const double *)left);
}

DoubleArray sort_unique_lambdas(DoubleArray lambdas) {
    check_lambda_count(lambdas.count, "the length of lambdas");
    double *sorted = NEW(double, lambdas.count);
    for (int i = 0; i < lambdas.count; i++) {
        check_lambda(lambdas.values[i]);
        sorted[i] = fabs(lambdas.values[i]); /* never -0 */
    }
    qsort(sorted, (size_t)lambdas.count, sizeof(double), compare_descending);
    int count = 1;
    for (int i = 1; i < lambdas.count; i++)
        if (sorted[i] != sorted[count - 1])
            sorted[count++] = sorted[i];
    return (DoubleArray){count, sorted};
}
