#include "core/model/observation.h"

#include <assert.h>

#include "core/base/mix.h"
#include "core/model/degrees_of_freedom.h"
#include "core/model/norms.h"

/* The linear functions of a row that one pass over its entries evaluates. */
enum { FITTED_INDEX, CENTERED_FITTED_INDEX, RESIDUAL_INDEX, PROJECTION_INDEX, FUNCTION_COUNT };

InfluenceContext influence_context_create(Model *model) {
    double sigma = model_get_sigma(model);
    return (InfluenceContext){.rank = model_get_ldl(model)->rank,
                              .has_frequency_weights =
                                  design_has_flag(model->design, STATS_FREQUENCY),
                              .is_perfect_fit = !(sigma > 0),
                              .observation_count = design_get_observation_count(model->design),
                              .residual_df = model_get_residual_df(model),
                              .sigma = sigma,
                              .leverage_error = model_get_leverage_error(model)};
}

/* Returns a unit vector of `rank` elements of similar magnitude, the same on every platform. */
static dd *create_pseudorandom_direction(int rank) {
    dd *direction = NEW(dd, rank);
    double squared_norm = 0;
    for (int k = 0; k < rank; k++) {
        double uniform = (double)(int64_t)mix_bits((uint64_t)k + 1) * 0x1p-63;
        direction[k].hi = uniform + copysign(1, uniform);
        squared_norm += squared(direction[k].hi);
    }
    for (int k = 0; k < rank; k++)
        direction[k].hi /= sqrt(squared_norm);
    return direction;
}

static void set_coefficient(const Observer *observer, int column, int function_index, dd value) {
    dd_array_set(observer->coefficients,
                 (size_t)column * get_padded_width(FUNCTION_COUNT) + (size_t)function_index, value);
}

Observer *observer_create(Model *model) {
    const Design *design = model->design;
    InfluenceContext context = influence_context_create(model);
    /*
     * A join can change the model on every row, so cache misses dominate. The low words of a column
     * are therefore in the padding of its high words, which makes it one cache line.
     */
    static_assert(2 * FUNCTION_COUNT <= MAX_LANES);
    size_t word_count = (size_t)design->gram.column_count * MAX_LANES + FUNCTION_COUNT;
    Observer *observer = host_alloc_in_context_of(
        model, sizeof(Observer) + VECTOR_SIZE +
                   (word_count + get_padded_width(context.rank)) * sizeof(double));
    double *words = align_to_vector(observer + 1);
    *observer = (Observer){.model = model,
                           .context = context,
                           .coefficients = {words, words + FUNCTION_COUNT},
                           .z = words + word_count};

    dd *direction = create_pseudorandom_direction(context.rank);
    for (int j = 0; j < design->coefficient_count; j++) {
        if (model->coefficient_status[j] != COEFFICIENT_ESTIMATED)
            continue;
        int column = design->columns[j];
        dd centered = model->coef[j];
        if (j == INTERCEPT_INDEX)
            centered =
                dd_sub(centered, dd_div(design_get_product(design, j, design->coefficient_count),
                                        design_get_weight_sum(design)));
        set_coefficient(observer, column, FITTED_INDEX, model->coef[j]);
        set_coefficient(observer, column, CENTERED_FITTED_INDEX, centered);
        set_coefficient(observer, column, RESIDUAL_INDEX, dd_neg(model->coef[j]));
        set_coefficient(observer, column, PROJECTION_INDEX,
                        model_project_column(model, column, direction));
    }
    set_coefficient(observer, RESPONSE_COLUMN, RESIDUAL_INDEX, dd_from_double(1));
    host_free(direction);
    return observer;
}

static inline Observation observe_row(const Observer *observer, const Row *row, unsigned flags) {
    const InfluenceContext *context = &observer->context;
    double values[MAX_LANES];
    kernels->transform_row(row, observer->coefficients, nullptr, FUNCTION_COUNT, values);
    if ((flags & OBSERVE_WHITENED) != 0)
        model_whiten(observer->model, row, observer->z);
    double leverage =
        (flags & OBSERVE_LEVERAGE) != 0 ? model_compute_leverage(observer->model, row) : NAN;
    double sqrt_precision = context->has_frequency_weights ? 1 : sqrt(row->weight);
    double residual = values[RESIDUAL_INDEX];
    return (Observation){
        .model = observer->model,
        .row = row,
        .fitted = values[FITTED_INDEX] + row->offset,
        .centered_fitted = values[CENTERED_FITTED_INDEX],
        .residual = residual,
        .projection = values[PROJECTION_INDEX],
        .weight = row->weight,
        .frequency = context->has_frequency_weights ? row->weight : 1,
        .pearson = context->is_perfect_fit ? 0 : sqrt_precision * residual / context->sigma,
        .leverage = leverage,
        .z = observer->z};
}

void compute_observations(const Observer *observer, const Row *const *rows, int count,
                          unsigned flags, Observation *observations) {
    assert(count == 1 || (flags & OBSERVE_WHITENED) == 0);
    for (int r = 0; r < count; r++)
        observations[r] = observe_row(observer, rows[r], flags);
}
