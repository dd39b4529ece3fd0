/*
 * The meat of the sandwich is Σ c·(w·e)²·zzᵀ, where c is (MacKinnon and White, 1985)
 *
 *     HC0: 1      HC1: n / (n - k)      HC2: 1 / (1 - h)      HC3: 1 / (1 - h)²
 *
 * At leverage 1 the last two give 0/0, and the row is added to Model.unit_leverage_gram instead.
 */
#include "core/covariance/robust.h"

#include "core/base/host.h"
#include "core/covariance/sandwich.h"
#include "core/model/degrees_of_freedom.h"

struct RobustState {
    CovarianceType type;
    int leverage_exponent;
    bool has_frequency_weights;
    double sigma;
    ScoreAccumulator *scores;
    ScoreAccumulator *unit_leverage_rows; /* nullptr until there is a row of leverage 1 */
};

RobustState *robust_create(const Model *model, CovarianceType type, double sigma) {
    RobustState *robust = NEW(RobustState, 1);
    *robust =
        (RobustState){.type = type,
                      .leverage_exponent = get_covariance_info(type)->leverage_exponent,
                      .has_frequency_weights = design_has_flag(model->design, STATS_FREQUENCY),
                      .sigma = sigma,
                      .scores = score_accumulator_create_for_rows(model)};
    return robust;
}

/* These rows are whitened one by one, so that their sum is negligible in the other directions. */
static ScoreAccumulator *get_unit_leverage_rows(RobustState *robust) {
    if (robust->unit_leverage_rows == nullptr)
        robust->unit_leverage_rows = score_accumulator_create(robust->scores->rank);
    return robust->unit_leverage_rows;
}

void robust_add_row(RobustState *robust, Model *model, const Row *row, double residual,
                    double leverage) {
    double complement = robust->leverage_exponent > 0 ? 1 - leverage : 1;
    if (!(complement > 0)) {
        score_accumulator_add_row(get_unit_leverage_rows(robust), model, row, row->weight);
        return;
    }
    if (!(robust->sigma > 0))
        return;
    double scaled_residual = residual / robust->sigma;
    double score = row->weight * scaled_residual;
    double weight = score * (robust->has_frequency_weights ? scaled_residual : score);
    if (robust->leverage_exponent > 0)
        weight /= robust->leverage_exponent == 1 ? complement : complement * complement;
    if (weight != 0)
        score_accumulator_add_row(robust->scores, model, row, weight);
}

static void *create_state(Model *model, const InfluenceContext *context, int type) {
    return robust_create(model, (CovarianceType)type, context->sigma);
}

static void add_observations(void *state, const InfluenceContext *, const Observation *observations,
                             int count) {
    for (int r = 0; r < count; r++)
        robust_add_row(state, observations[r].model, observations[r].row, observations[r].residual,
                       observations[r].leverage);
}

static void serialize_state(const void *state, Bytes *out) {
    const RobustState *robust = state;
    outer_products_serialize(&robust->scores->products, out);
    bytes_put_u8(out, robust->unit_leverage_rows != nullptr);
    if (robust->unit_leverage_rows != nullptr)
        outer_products_serialize(&robust->unit_leverage_rows->products, out);
}

static void merge_serialized_state(void *state, ByteReader *in) {
    RobustState *robust = state;
    outer_products_merge_serialized(&robust->scores->products, in);
    if (byte_reader_read_u8(in, 1) != 0)
        outer_products_merge_serialized(&get_unit_leverage_rows(robust)->products, in);
}

static bool needs_leverage(int type) {
    return get_covariance_info((CovarianceType)type)->leverage_exponent > 0;
}

const Reducer robust_reducer = {create_state, add_observations, serialize_state,
                                merge_serialized_state, needs_leverage};

void robust_apply(const RobustState *robust, Model *model) {
    model_reset_covariance(model, robust->type);
    if (model_get_residual_df(model) == 0)
        return;
    if (robust->unit_leverage_rows != nullptr)
        model->unit_leverage_gram = sandwich_compute(
            (Sandwich){.meat = robust->unit_leverage_rows, .factor = 1, .unit = 1});
    model_set_scaled_covariance(model, robust->scores, 1, robust->sigma);
}
