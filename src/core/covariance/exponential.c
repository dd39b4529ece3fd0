/*
 * Decaying weights say which rows matter, while all rows have one variance σ². With A = (XᵀWX)⁻¹
 * and B = XᵀW²X,
 *
 *     V = σ²·ABA,    σ² = RSS / (Σw - tr AB),    df = (Σw)² / Σw² - rank.
 *
 * In whitened coordinates A is the identity, so B is the meat and tr AB is its trace.
 */
#include "core/covariance/exponential.h"

#include <string.h>

#include "core/covariance/sandwich.h"
#include "core/model/whitening.h"

/*
 * If only old rows determine a whitened coordinate, its entry of `meat` is about their weight, and
 * can be below the rounding error. Returns the projection on such coordinates, or nullptr if there
 * is none.
 */
static double *find_unresolved_coordinates(Model *model, const double *meat) {
    constexpr double MARGIN = 256;
    const LdlFactorization *ldl = model_get_ldl(model);
    size_t rank = (size_t)ldl->rank;
    double *projection = nullptr;
    size_t diagonal_index = 0;
    for (int i = 0; i < ldl->predictor_count; i++) {
        if (!ldl->rows[i].is_independent)
            continue;
        if (meat[diagonal_index] < MARGIN * squared(compute_whitening_error(ldl, i))) {
            projection = projection != nullptr ? projection : NEW(double, rank *rank);
            projection[diagonal_index] = 1;
        }
        diagonal_index += rank + 1;
    }
    return projection;
}

void model_set_exponential_covariance(Model *model, const GramView *squared_weight_gram,
                                      double half_life) {
    /* With fewer degrees of freedom, Σw - tr AB loses most of its digits to cancellation. */
    constexpr double MIN_RESIDUAL_DF = 0x1p-26;
    model->method = METHOD_EXPONENTIAL;
    model_reset_covariance(model, COVARIANCE_EXPONENTIAL);
    model->decay = (Decay){.half_life = half_life};
    if (squared_weight_gram->counts->overflowed > 0)
        model_discard_estimates(model, FIT_OUT_OF_RANGE);
    if (!model_has_estimates(model))
        return;

    int rank = model_get_rank(model);
    double weight_sum = design_get_weight_sum(model->design).hi;
    double row_count =
        squared(weight_sum) / gram_get(squared_weight_gram, CONSTANT_COLUMN, CONSTANT_COLUMN).hi;
    if (row_count - rank < MIN_RESIDUAL_DF) {
        model->decay.effective_row_count = fmin(row_count, rank);
        model->status = get_worse_status(model->status, FIT_NO_RESIDUAL_DF);
        return;
    }
    const double *meat = model_whiten_gram(model, squared_weight_gram);
    double trace = 0;
    for (int k = 0; k < rank; k++)
        trace += meat[k * rank + k];
    model->decay.effective_row_count = row_count;
    model->decay.residual_weight = fmax(weight_sum - trace, 0);
    model->unit_leverage_gram = find_unresolved_coordinates(model, meat);
    model_set_observation_covariance(model, score_accumulator_create_from_matrix(meat, rank), 1);
}
