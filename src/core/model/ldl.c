#include "core/model/ldl.h"

#include "core/base/host.h"

[[gnu::always_inline]] inline ErrorBound design_get_error_bound(const Design *design, int column) {
    if (column == NO_COLUMN)
        return (ErrorBound){};
    const GramView *gram = &design->gram;
    double square = gram_get_raw_square(gram, column);
    double square_error = gram->merge_error_bound[column];
    /* Near the underflow threshold, each low word is rounded to a multiple of 2^-1074. */
    if (square < 0x1p-900 && square != 0)
        square_error += gram->nonzero_count[column] * 0x1p-1074;
    ErrorBound bound = {.norm = square < 0 ? 0 : sqrt(square),
                        .merging = square_error > 0 ? sqrt(square_error) : 0};
    bound.rounding = COLLINEAR_TOLERANCE * bound.norm;
    /* The input precision of a response is ignored: its rounding error is part of the residual. */
    if (design->precision != nullptr && column > design->stats->response_count) {
        if (design->precision[column] != PRECISION_FLOAT8)
            bound.rounding = FLOAT4_TOLERANCE * bound.norm;
        if (design->precision[column] == PRECISION_LOG_FLOAT4)
            bound.rounding =
                FLOAT4_TOLERANCE * fmax(bound.norm, sqrt(design_get_weight_sum(design).hi));
    }
    if (design->origin_rounding != nullptr)
        bound.rounding += design->origin_rounding[column];
    return bound;
}

ErrorBound design_get_centered_error_bound(const Design *design, int coefficient_index) {
    return error_bound_center(design_get_error_bound(design, design->columns[coefficient_index]));
}

double design_get_centering_error(const Design *design, int coefficient_index) {
    return error_bound_get_threshold(design_get_centered_error_bound(design, coefficient_index));
}

static void initialize_row(LdlRow *row, const Design *design, int column, int coefficient_index) {
    row->coefficient_index = coefficient_index;
    row->column = column;
    row->scale =
        column == NO_COLUMN ? 1 : ldl_compute_scale(gram_get_raw_square(&design->gram, column));
    row->error = error_bound_scale(design_get_error_bound(design, column), row->scale);
}

static bool includes_coefficient(const Design *design, const bool *is_included,
                                 int coefficient_index) {
    return (coefficient_index != INTERCEPT_INDEX || design->has_intercept) &&
           (is_included == nullptr || is_included[coefficient_index]);
}

static void load_products(LdlFactorization *factor, const GramView *gram) {
    const LdlRow *rows = factor->rows;
    DdArray products = {gram->hi, gram->lo};
    DdArray entries = factor->triangle;
    for (int i = 0, row_count = factor->row_count; i < row_count; i++) {
        int column = rows[i].column;
        double scale = rows[i].scale;
        for (int j = 0; j <= i && column != NO_COLUMN; j++)
            if (rows[j].column != NO_COLUMN)
                dd_array_set(
                    entries, (size_t)j,
                    dd_scale(dd_array_get(products, get_triangle_index(column, rows[j].column)),
                             scale * rows[j].scale));
        entries = dd_array_slice(entries, get_padded_width(i + 1));
    }
}

LdlFactorization *ldl_create(const Design *design, const bool *is_included, Pivoting pivoting) {
    const Stats *stats = design->stats;
    int predictor_count = 0;
    for (int j = 0; j < design->coefficient_count; j++)
        predictor_count += includes_coefficient(design, is_included, j);
    LdlFactorization *factor = ldl_allocate(design, predictor_count, stats->response_count);

    LdlRow *next_row = factor->rows;
    for (int j = 0; j < design->coefficient_count; j++)
        if (includes_coefficient(design, is_included, j))
            initialize_row(next_row++, design, design->columns[j], j);
    for (int response = 0; response < stats->response_count; response++)
        initialize_row(next_row++, design, RESPONSE_COLUMN + response, response);
    load_products(factor, &design->gram);
    ldl_factorize(factor, pivoting, includes_coefficient(design, is_included, INTERCEPT_INDEX),
                  design_get_max_rank(design));
    return factor;
}

/* Regresses the column of `row` on `factor`, or refines the optional `initial` regression. */
static LinearDependency regress_column(const LdlFactorization *factor, const GramView *gram,
                                       const LdlRow *row, const LinearDependency *initial) {
    const LdlRow *rows = factor->rows;
    dd *residual = NEW(dd, gram->column_count + factor->predictor_count); /* by column, scaled */
    dd *products = residual + gram->column_count;
    for (int i = 0; i < factor->predictor_count && initial != nullptr; i++)
        if (rows[i].is_independent)
            residual[rows[i].column] =
                dd_scale(dd_array_get(initial->coefficients, (size_t)i), -row->scale);
    residual[row->column] = dd_add(residual[row->column], dd_from_double(row->scale));
    dd square = dd_scale(gram_multiply_combination(gram, residual, gram->column_count, row->column),
                         row->scale);
    for (int i = 0; i < factor->predictor_count; i++) {
        if (!rows[i].is_independent)
            continue;
        if (initial == nullptr) {
            products[i] =
                dd_scale(gram_get(gram, rows[i].column, row->column), rows[i].scale * row->scale);
            continue;
        }
        dd product = gram_multiply_combination(gram, residual, gram->column_count, rows[i].column);
        square = dd_sub(
            square,
            dd_mul(product, dd_scale(dd_array_get(initial->coefficients, (size_t)i), row->scale)));
        products[i] = dd_scale(product, rows[i].scale);
    }
    LinearDependency dependency = ldl_regress_column(factor, row, products, square, initial);
    host_free(residual);
    return dependency;
}

LinearDependency ldl_find_dependency(const LdlFactorization *factor, const Design *design,
                                     int column) {
    constexpr int MAX_REFINEMENTS = 2;
    LdlRow row;
    initialize_row(&row, design, column, 0);
    LinearDependency dependency = regress_column(factor, &design->gram, &row, nullptr);
    for (int i = 0; i < MAX_REFINEMENTS && dependency.needs_refinement; i++) {
        LinearDependency initial = dependency;
        dependency = regress_column(factor, &design->gram, &row, &initial);
        host_free(initial.coefficients.hi);
    }
    return dependency;
}

FitStatus design_check_status(const Design *design) {
    FitStatus status = design_get_status(design);
    if (status != FIT_OK || !design_has_flag(design, STATS_SUBTRACTED))
        return status;
    LdlFactorization *factor = ldl_create(design, nullptr, DROP_DEPENDENT);
    status = factor->precision_lost ? FIT_PRECISION_LOST : FIT_OK;
    host_free(factor);
    return status;
}
