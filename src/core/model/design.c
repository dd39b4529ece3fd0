#include "core/model/design.h"

#include "core/base/host.h"
#include "core/kernel/kernel.h"
#include "core/stats/column_names.h"

Design *design_create(const Stats *stats, int coefficient_count, bool intercept) {
    Design *design = host_alloc(sizeof(Design) + ((size_t)coefficient_count + 1) * sizeof(int));
    design->stats = stats;
    design->gram = stats_get_gram(stats);
    design->coefficient_count = coefficient_count;
    design->has_intercept = intercept && (stats->flags & STATS_WITHIN) == 0;
    design->columns = (int *)(design + 1);
    design->columns[INTERCEPT_INDEX] = stats->column_count > 0 ? CONSTANT_COLUMN : NO_COLUMN;
    design->columns[coefficient_count] = stats->column_count > 0 ? RESPONSE_COLUMN : NO_COLUMN;
    return design;
}

Design *design_create_from_arrays(const Stats *stats, bool intercept) {
    StatsDescriptor descriptor = stats_get_descriptor(stats);
    Design *design =
        design_create(stats, 1 + descriptor_get_predictor_count(descriptor), intercept);
    design->term_count = design->coefficient_count - 1;
    design->precision = descriptor_get_precision(descriptor);
    for (int coefficient_index = 1; coefficient_index < design->coefficient_count;
         coefficient_index++)
        design->columns[coefficient_index] = descriptor.response_count + coefficient_index;

    if (descriptor_has_section(descriptor, SECTION_NAMES)) {
        const char **names = descriptor_get_column_names(descriptor);
        design->names = NEW(const char *, design->coefficient_count + 1);
        for (int coefficient_index = 1; coefficient_index <= design->coefficient_count;
             coefficient_index++)
            design->names[coefficient_index] = names[design->columns[coefficient_index]];
    }
    return design;
}

const Design *design_unshift(const Design *design) {
    if (design->unshift == nullptr)
        return design;
    Design *unshifted = NEW(Design, 1);
    *unshifted = *design;
    unshifted->gram =
        stats_get_gram(stats_create((StatsDescriptor){.column_count = design->gram.column_count}));
    basis_change_apply(design->unshift, &unshifted->gram, &design->gram,
                       design_has_flag(design, STATS_WITHIN));
    unshifted->unshift = nullptr;
    unshifted->origin_rounding = nullptr;
    return unshifted;
}

double design_get_raw_norm(const Design *design, int coefficient_index) {
    int column = design->columns[coefficient_index];
    return column == NO_COLUMN ? 0 : sqrt(gram_get_raw_square(&design->gram, column));
}

dd design_compute_centered_product(const Design *design, int a, int b) {
    dd mean = dd_div(design_get_product(design, a, INTERCEPT_INDEX), design_get_weight_sum(design));
    return dd_sub(design_get_product(design, a, b),
                  dd_mul(mean, design_get_product(design, b, INTERCEPT_INDEX)));
}

dd design_compute_total_square(const Design *design, int coefficient_index) {
    return design->has_intercept
               ? design_compute_centered_product(design, coefficient_index, coefficient_index)
               : design_get_product(design, coefficient_index, coefficient_index);
}

dd design_compute_rss(const Design *design, const dd *coef) {
    const GramView *gram = &design->gram;
    if (gram->column_count == 0)
        return dd_from_double(0);
    dd *residual_coef = NEW(dd, gram->column_count); /* by column: x·coef - y */
    residual_coef[RESPONSE_COLUMN] = dd_from_double(-1);
    for (int coefficient_index = 0; coefficient_index < design->coefficient_count;
         coefficient_index++)
        if (design->columns[coefficient_index] != NO_COLUMN)
            residual_coef[design->columns[coefficient_index]] = coef[coefficient_index];
    dd rss = {};
    for (int i = 0; i < gram->column_count; i++) {
        if (residual_coef[i].hi == 0)
            continue;
        host_check_interrupts();
        DdArray gram_row = dd_array_slice((DdArray){gram->hi, gram->lo}, get_triangle_size(i));
        dd cross_terms = dd_scale(dd_array_dot(gram_row, residual_coef, i), 2);
        rss = dd_add(rss,
                     dd_mul(residual_coef[i],
                            dd_add(cross_terms, dd_mul(residual_coef[i], gram_get(gram, i, i)))));
    }
    host_free(residual_coef);
    return rss.hi < 0 ? dd_from_double(0) : rss;
}

double design_get_observation_count(const Design *design) {
    return design_has_flag(design, STATS_FREQUENCY) ? design_get_weight_sum(design).hi
                                                    : (double)design->stats->counts.rows;
}

FitStatus design_get_status(const Design *design) {
    constexpr double MAX_RELATIVE_MERGE_ERROR = 1e-10;
    const GramView *gram = &design->gram;
    if (gram->counts->non_finite > 0)
        return FIT_NON_FINITE;
    if (gram->counts->overflowed > 0)
        return FIT_OUT_OF_RANGE;
    if (gram->counts->rows == 0)
        return FIT_NO_ROWS;

    FitStatus status = FIT_OK;
    for (int j = 0; j < gram->column_count; j++) {
        double square = gram_get_raw_square(gram, j);
        bool has_lost_precision =
            gram->merge_error_bound[j] > MAX_RELATIVE_MERGE_ERROR * fabs(square);
        if (square < MIN_SQUARE && design->may_be_zero != nullptr && design->may_be_zero[j])
            continue;
        if (!isfinite(square) ||
            (gram->nonzero_count[j] > 0 && square < MIN_SQUARE && !has_lost_precision))
            return FIT_OUT_OF_RANGE;
        if (has_lost_precision)
            status = FIT_PRECISION_LOST;
    }
    return status;
}

const char *design_get_name(const Design *design, int coefficient_index) {
    if (coefficient_index == INTERCEPT_INDEX)
        return "(intercept)";
    if (design->names != nullptr)
        return design->names[coefficient_index];
    return coefficient_index == design->coefficient_count
               ? "y"
               : format_numbered_name('x', coefficient_index);
}

ModelTerm design_get_term(const Design *design, int term_index) {
    if (design->terms != nullptr)
        return design->terms[term_index];
    return (ModelTerm){.name = design_get_name(design, term_index + 1),
                       .first_coefficient = term_index + 1,
                       .coefficient_count = 1};
}

bool model_term_contains(ModelTerm outer, ModelTerm inner) {
    int match_count = 0;
    for (int i = 0; i < outer.variable_count && match_count < inner.variable_count; i++)
        match_count += outer.variables[i] == inner.variables[match_count];
    return match_count == inner.variable_count && match_count < outer.variable_count;
}
