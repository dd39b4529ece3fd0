/*
 * The solver's error in a column is relative to that column's norm. Where the effects and the other
 * columns explain nearly all of it, the residual is solved for again (iterative refinement), until
 * it is either resolved or small enough for the rank test to drop it.
 *
 * The constant column needs no solution, so its slot finds a null vector of the dummies: with a
 * zero right-hand side, a random starting point converges to one.
 */
#include "core/estimators/fixed_effects/projection.h"

#include <string.h>

#include "core/base/mix.h"
#include "core/estimators/fixed_effects/solver.h"
#include "core/kernel/kernel.h"
#include "core/model/ldl.h"

constexpr double SOLVER_TOLERANCE = 1e-10;
constexpr int NULL_VECTOR_COLUMN = CONSTANT_COLUMN;

struct Projection {
    RowStage stage;
    ProjectionOptions options;
    ProjectionResult result;
    EffectSolver *solver;
    int column_count;
    size_t stride;
    /* By level, then by column: */
    double *sums;
    double *effects;
    double *corrections; /* low words of `effects`; nullptr unless refined */
    /* By column: */
    double *origins;
    double *totals;  /* Σw·(x - origin) */
    double *squares; /* Σw·(x - origin)² */
    double *errors;  /* bounds the norm of the residual's error */
    double weight_sum;
    double *residuals; /* of a batch, row-major */
    double weights[RECORD_BATCH_ROWS];
};

static size_t get_array_length(const Projection *projection) {
    return effect_keys_get_level_count(projection->options.keys) * projection->stride;
}

static double *create_level_array(const Projection *projection) {
    return host_alloc_huge(get_array_length(projection) * sizeof(double));
}

static bool needs_null_vector(const Projection *projection) {
    return projection->options.keys->sizes.effect_count > 2 ||
           projection->options.structure->components.count > 1;
}

Projection *projection_create(ProjectionOptions options) {
    Projection *projection = NEW(Projection, 1);
    int column_count = options.gram->column_count;
    size_t stride = get_effect_stride(column_count);
    double *vectors = NEW(double, (4 + RECORD_BATCH_ROWS) * stride);
    *projection = (Projection){.options = options,
                               .solver = effect_solver_create(options.keys->sizes),
                               .column_count = column_count,
                               .stride = stride,
                               .origins = vectors,
                               .totals = vectors + stride,
                               .squares = vectors + 2 * stride,
                               .errors = vectors + 3 * stride,
                               .residuals = vectors + 4 * stride};
    projection->sums = create_level_array(projection);
    projection->effects = create_level_array(projection);

    /* A column that is zero in some rows is not far from zero, and may be sparse. */
    const GramView *gram = options.gram;
    double weight_sum = gram_get(gram, CONSTANT_COLUMN, CONSTANT_COLUMN).hi;
    for (int j = options.is_newton_step ? FIRST_PREDICTOR_COLUMN : RESPONSE_COLUMN;
         j < column_count; j++)
        if (gram->nonzero_count[j] == (double)gram->counts->rows)
            projection->origins[j] = gram_get(gram, j, CONSTANT_COLUMN).hi / weight_sum;
    for (size_t i = NULL_VECTOR_COLUMN;
         i < get_array_length(projection) && needs_null_vector(projection); i += stride)
        projection->effects[i] = 2 * hash_to_uniform(i + 1) - 1;
    return projection;
}

static void free_corrections(Projection *projection) {
    if (projection->corrections != nullptr)
        host_free(projection->corrections);
    projection->corrections = nullptr;
}

void projection_free(Projection *projection) {
    effect_solver_free(projection->solver);
    free_corrections(projection);
    host_free(projection->sums);
    host_free(projection->effects);
    host_free(projection->origins);
    host_free(projection);
}

/* Returns the kernel's view of projection->residuals, with the levels of `batch` in `effect`. */
static LevelRows get_level_rows(const Projection *projection, const StoredBatch *batch,
                                int effect) {
    return (LevelRows){.row_count = batch->row_count,
                       .quad_count = projection->stride / QUAD_COLUMNS,
                       .values = (Quad *)projection->residuals,
                       .weights = projection->weights,
                       .levels = record_batch_get_keys(&batch->records, 0) +
                                 projection->options.keys->key_indexes[effect],
                       .level_stride = batch->records.table->record_size / sizeof(uint32_t)};
}

/* Returns the part of the array `by_level` of `projection` that belongs to `effect`. */
static Quad *get_effect_part(const Projection *projection, double *by_level, int effect) {
    return (Quad *)(by_level + projection->options.keys->first_levels[effect] * projection->stride);
}

/* Sets projection->residuals to the rows of `batch` minus the origins. */
static void shift_batch(const Projection *projection, const StoredBatch *batch) {
    LevelRows shifted = get_level_rows(projection, batch, 0);
    kernels->shift_rows(batch->rows, (const Quad *)projection->origins, &shifted);
}

/*
 * Adds projection->residuals, with 0 for the constant and the weights of `batch`, to the sums of
 * their levels, and to the optional `squares`.
 */
static void add_to_levels(Projection *projection, const StoredBatch *batch, double *squares) {
    for (int r = 0; r < batch->row_count; r++) {
        projection->weights[r] = batch->rows[r].weight;
        projection->residuals[(size_t)r * projection->stride + CONSTANT_COLUMN] = 0;
    }
    for (int k = 0; k < projection->options.keys->sizes.effect_count; k++) {
        LevelRows rows = get_level_rows(projection, batch, k);
        kernels->add_to_levels(&rows, get_effect_part(projection, projection->sums, k),
                               k == 0 ? (Quad *)squares : nullptr);
    }
}

void projection_sum_rows(Projection *projection, StoredRows rows) {
    size_t stride = projection->stride;
    effect_solver_clear_rows(projection->solver);
    free_corrections(projection);
    memset(projection->sums, 0, get_array_length(projection) * sizeof(double));
    memset(projection->totals, 0, stride * sizeof(double));
    memset(projection->squares, 0, stride * sizeof(double));
    projection->weight_sum = 0;
    FOR_EACH_BATCH (batch, rows) {
        shift_batch(projection, &batch);
        add_to_levels(projection, &batch, projection->squares);
        double weight_sum = 0;
        for (int r = 0; r < batch.row_count; r++)
            weight_sum += projection->weights[r];
        projection->weight_sum += weight_sum;
        LevelBatch levels = effect_keys_gather(projection->options.keys, &batch.records);
        levels.weights = projection->weights;
        levels.weight_stride = 1;
        effect_solver_add_rows(projection->solver, &levels);
    }
    for (size_t level = 0; level < projection->options.keys->first_levels[1]; level++)
        for (size_t j = 0; j < stride; j++)
            projection->totals[j] += projection->sums[level * stride + j];
}

/* As the plain subtraction, but the only rounding error is that of the result. */
static void compute_refined_residuals(const Projection *projection, const StoredBatch *batch,
                                      int row_index, double *residuals) {
    const EffectKeys *keys = projection->options.keys;
    const Row *row = &batch->rows[row_index];
    double low[MAX_COLUMNS];
    for (int j = RESPONSE_COLUMN; j < projection->column_count; j++) {
        residuals[j] = -projection->origins[j];
        low[j] = 0;
    }
    for (int i = RESPONSE_COLUMN; i < row->entry_count; i++) {
        int column = row_get_column(row, i);
        dd shifted = dd_add(row_get_entry(row, i), dd_from_double(residuals[column]));
        residuals[column] = shifted.hi;
        low[column] = shifted.lo;
    }
    for (int k = 0; k < keys->sizes.effect_count; k++) {
        size_t start =
            effect_keys_get_level(keys, &batch->records, row_index, k) * projection->stride;
        for (int j = RESPONSE_COLUMN; j < projection->column_count; j++) {
            dd difference = two_sum(residuals[j], -projection->effects[start + (size_t)j]);
            residuals[j] = difference.hi;
            low[j] += difference.lo - projection->corrections[start + (size_t)j];
        }
    }
    for (int j = RESPONSE_COLUMN; j < projection->column_count; j++)
        residuals[j] += low[j];
}

static void compute_residuals(RowStage *stage, StoredBatch *batch) {
    const Projection *projection = (const Projection *)stage;
    const EffectKeys *keys = projection->options.keys;
    size_t stride = projection->stride;
    bool is_refined = projection->corrections != nullptr;
    if (!is_refined)
        shift_batch(projection, batch);
    for (int k = 0; k < keys->sizes.effect_count && !is_refined; k++) {
        LevelRows rows = get_level_rows(projection, batch, k);
        kernels->subtract_levels(&rows, get_effect_part(projection, projection->effects, k));
    }
    for (int r = 0; r < batch->row_count; r++) {
        double *residuals = projection->residuals + (size_t)r * stride;
        if (is_refined)
            compute_refined_residuals(projection, batch, r, residuals);
        residuals[CONSTANT_COLUMN] = 1;
        batch->rows[r] = (Row){.entry_count = projection->column_count,
                               .dense_count = projection->column_count,
                               .values = residuals,
                               .weight = batch->rows[r].weight};
    }
}

StoredRows projection_add_stage(Projection *projection, StoredRows rows) {
    return stored_rows_add_stage(rows, &projection->stage, compute_residuals);
}

/* Solves for `effects`, to within projection->errors. */
static void run_solver(Projection *projection, double *effects) {
    double scales[MAX_COLUMNS];
    for (int j = 0; j < projection->column_count; j++)
        scales[j] = projection->errors[j] / SOLVER_TOLERANCE;
    EffectSolution solution = effect_solver_solve(
        projection->solver, &(EffectProblem){.column_count = projection->column_count,
                                             .sums = projection->sums,
                                             .effects = effects,
                                             .scales = scales,
                                             .tolerance = SOLVER_TOLERANCE,
                                             .max_iterations = projection->options.max_iterations});
    projection->result.converged &= solution.converged;
    projection->result.iteration_count += solution.iteration_count;
}

static const Design *compute_residual_design(Projection *projection, StoredRows rows,
                                             unsigned flags) {
    Stats *stats = stored_rows_compute_gram(projection_add_stage(projection, rows));
    GramView gram = stats_get_gram(stats);
    for (int j = RESPONSE_COLUMN; j < gram.column_count; j++) {
        double origin = projection->origins[j];
        double raw_square = projection->squares[j] +
                            origin * (2 * projection->totals[j] + origin * projection->weight_sum);
        gram_set(&gram, j, CONSTANT_COLUMN, dd_from_double(0));
        gram.absorbed[j] = fmax(raw_square - gram_get(&gram, j, j).hi, 0);
        /* The solver's error only enlarges a residual, so it cannot matter to one this small. */
        bool is_absorbed = j != RESPONSE_COLUMN &&
                           gram_get(&gram, j, j).hi <= squared(COLLINEAR_TOLERANCE) * raw_square;
        gram.merge_error_bound[j] = is_absorbed ? 0 : squared(projection->errors[j]);
        if (raw_square == 0)
            gram_clear_column(&gram, j);
    }
    int64_t parameter_count = count_effect_parameters(projection->options.structure, nullptr);
    stats->counts.groups =
        parameter_count < stats->counts.rows ? parameter_count : stats->counts.rows;
    const Design *design = rows.encoding->create_design(rows.encoding, &gram, flags | STATS_WITHIN);
    host_free(stats);
    return design;
}

/* Returns whether the solver's error is significant in a column of `design`, given the others. */
static bool needs_refinement(const Projection *projection, const Design *design) {
    constexpr double MAX_RELATIVE_ERROR = 1e-7;
    if (design_get_status(design) != FIT_OK)
        return false;
    LdlFactorization *factor = ldl_create(design, nullptr, DROP_DEPENDENT);
    bool is_needed = false;
    int row_count =
        projection->options.is_newton_step ? factor->predictor_count : factor->row_count;
    for (int i = 0; i < row_count; i++) {
        ErrorBound bound = ldl_get_error_bound(
            factor, i, i < factor->predictor_count ? i : factor->predictor_count);
        double norm =
            factor->rows[i].is_independent ? sqrt(fabs(ldl_get_entry(factor, i, i).hi)) : 0;
        is_needed |= bound.merging > MAX_RELATIVE_ERROR * norm &&
                     bound.merging > COLLINEAR_TOLERANCE / 16 * bound.norm;
    }
    host_free(factor);
    return is_needed;
}

static void refine_solution(Projection *projection, StoredRows rows, const GramView *gram) {
    constexpr double MIN_RELATIVE_ERROR = 0x1p-52;
    projection->corrections = create_level_array(projection);
    memset(projection->sums, 0, get_array_length(projection) * sizeof(double));
    StoredRows residual_rows = projection_add_stage(projection, rows);
    FOR_EACH_BATCH (batch, residual_rows)
        add_to_levels(projection, &batch, nullptr);
    for (int j = RESPONSE_COLUMN; j < gram->column_count; j++)
        projection->errors[j] = fmin(SOLVER_TOLERANCE * sqrt(gram_get(gram, j, j).hi),
                                     MIN_RELATIVE_ERROR * sqrt(gram_get_raw_square(gram, j)));
    run_solver(projection, projection->corrections);
}

const Design *projection_solve(Projection *projection, StoredRows rows, unsigned flags) {
    size_t stride = projection->stride;
    size_t length = get_array_length(projection);
    double unit_norm = sqrt(projection->weight_sum);
    for (int j = 0; j < projection->column_count; j++)
        projection->errors[j] = SOLVER_TOLERANCE * sqrt(projection->squares[j]);
    projection->errors[NULL_VECTOR_COLUMN] = SOLVER_TOLERANCE * unit_norm;
    if (projection->options.is_newton_step) {
        projection->errors[RESPONSE_COLUMN] =
            fmin(projection->errors[RESPONSE_COLUMN], SOLVER_TOLERANCE * unit_norm);
        for (size_t i = RESPONSE_COLUMN; i < length; i += stride)
            projection->effects[i] = 0;
    }
    projection->result = (ProjectionResult){.converged = true};
    run_solver(projection, projection->effects);
    for (size_t i = RESPONSE_COLUMN; i < length; i += stride)
        projection->result.response_square += projection->effects[i] * projection->sums[i];

    const Design *design = compute_residual_design(projection, rows, flags);
    if (!projection->result.converged || !needs_refinement(projection, design))
        return design;
    refine_solution(projection, rows, &design->gram);
    return compute_residual_design(projection, rows, flags);
}

ProjectionResult projection_get_result(const Projection *projection) {
    return projection->result;
}

dd projection_combine(const Projection *projection, const dd *combination, double *by_level) {
    dd constant = combination[CONSTANT_COLUMN];
    for (int j = RESPONSE_COLUMN; j < projection->column_count; j++)
        constant = dd_add(constant, dd_mul_double(combination[j], projection->origins[j]));
    Row row = {.entry_count = projection->column_count - RESPONSE_COLUMN,
               .dense_count = projection->column_count - RESPONSE_COLUMN};
    for (size_t level = 0; level < effect_keys_get_level_count(projection->options.keys); level++) {
        host_check_interrupts();
        size_t start = level * projection->stride + RESPONSE_COLUMN;
        row.values = projection->effects + start;
        row.low = projection->corrections != nullptr ? projection->corrections + start : nullptr;
        by_level[level] += kernels->compute_dot_product(&row, combination + RESPONSE_COLUMN).hi;
    }
    return constant;
}

bool projection_add_null_vector(const Projection *projection, double *by_level) {
    if (!needs_null_vector(projection))
        return false;
    for (size_t level = 0; level < effect_keys_get_level_count(projection->options.keys); level++)
        by_level[level] += projection->effects[level * projection->stride + NULL_VECTOR_COLUMN];
    return true;
}

double projection_get_spread(const Projection *projection, int column) {
    return sqrt(projection->squares[column] / projection->weight_sum);
}
