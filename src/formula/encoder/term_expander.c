/*
 * Powers, products and dense columns are computed a column at a time, and so are the levels that
 * exist. New cells are added in row order, so that their columns do not depend on the batch size.
 */
#include "formula/encoder/term_expander.h"

#include "core/kernel/elementwise.h"

/* Copies a component of a numeric term to a dense column. */
typedef struct DenseStep {
    const VariableValues *values;
    int component;
    int column;
} DenseStep;

/* Looks up the level of a category. */
typedef struct LevelStep {
    const VariableValues *values;
    int variable_index;
} LevelStep;

/* Looks up the cell of an interaction that has a category. */
typedef struct InteractionStep {
    const VariableValues *values; /* the product of its numeric variables, or null without any */
    int term_index;
    int categories[MAX_INTERACTION];
} InteractionStep;

static bool is_term_required(const bool *required_terms, int term_index) {
    return required_terms == nullptr || required_terms[term_index];
}

bool *find_required_variables(const Formula *formula, const bool *required_terms) {
    bool *is_required = NEW(bool, formula->variable_count);
    for (int v = 0; v < formula->variable_count; v++)
        is_required[v] = formula->variables[v].is_offset;
    is_required[RESPONSE_VARIABLE] = required_terms == nullptr;
    for (int t = 0; t < formula->term_count; t++) {
        const FormulaTerm *term = &formula->terms[t];
        for (int k = 0; k < term->variable_count && is_term_required(required_terms, t); k++)
            is_required[term->variables[k]] = true;
    }
    return is_required;
}

/* Allocates `component_count` contiguous columns for `values`, unless it has them. */
static void allocate_intermediate(TermExpander *expander, VariableValues *values,
                                  int component_count) {
    if (values->hi != nullptr)
        return;
    DdArray words = dd_array_create((size_t)component_count * (size_t)expander->capacity);
    *values = (VariableValues){
        .hi = words.hi, .lo = words.lo, .row_stride = 1, .component_stride = expander->capacity};
    expander->has_intermediates = true;
}

/* Returns `component` of the intermediate result `values`, from row `first_row`. */
static DdArray get_intermediate_column(const VariableValues *values, int component, int first_row) {
    return dd_array_slice((DdArray){(double *)values->hi, (double *)values->lo},
                          (size_t)(component * values->component_stride + first_row));
}

static const VariableValues *get_powers(const TermExpander *expander, int variable_index) {
    const VariableValues *powers = &expander->powers[variable_index];
    return powers->hi != nullptr ? powers : &expander->variables[variable_index];
}

static int get_numeric_variable_count(const FormulaTerm *term) {
    return term->variable_count - term->category_count;
}

static void allocate_intermediates(TermExpander *expander, int term_index) {
    const FormulaTerm *term = &expander->formula->terms[term_index];
    bool is_product = get_numeric_variable_count(term) > 1;
    if (is_product)
        allocate_intermediate(expander, &expander->products[term_index], term->component_count);
    for (int k = 0; k < term->variable_count; k++) {
        const FormulaVariable *variable = &expander->formula->variables[term->variables[k]];
        if (!variable->is_category && (is_product || variable->is_shifted || variable->degree > 1))
            allocate_intermediate(expander, &expander->powers[term->variables[k]],
                                  variable_get_component_count(variable));
    }
}

static void add_term_steps(TermExpander *expander, int term_index) {
    const FormulaTerm *term = &expander->formula->terms[term_index];
    InteractionStep step = {.term_index = term_index};
    for (int k = 0, category_count = 0; k < term->variable_count; k++) {
        if (expander->formula->variables[term->variables[k]].is_category)
            step.categories[category_count++] = term->variables[k];
        else
            step.values = get_powers(expander, term->variables[k]);
    }
    if (get_numeric_variable_count(term) > 1)
        step.values = &expander->products[term_index];
    for (int c = 0; c < term->component_count && term->category_count == 0; c++)
        expander->dense_steps[expander->dense_step_count++] =
            (DenseStep){step.values, c, term->first_column + c};
    if (term->category_count > 0 && term->variable_count > 1)
        expander->interaction_steps[expander->interaction_step_count++] = step;
}

static void create_steps(TermExpander *expander, const bool *required_variables) {
    const Formula *formula = expander->formula;
    int interaction_count = 0;
    for (int t = 0; t < formula->term_count; t++) {
        interaction_count += formula->terms[t].category_count > 0;
        if (is_term_required(expander->required_terms, t))
            allocate_intermediates(expander, t);
    }
    expander->dense_steps = NEW(DenseStep, formula->dense_column_count);
    expander->level_steps = NEW(LevelStep, formula->variable_count);
    expander->interaction_steps = NEW(InteractionStep, interaction_count);
    if (expander->required_terms == nullptr)
        expander->dense_steps[expander->dense_step_count++] =
            (DenseStep){&expander->variables[RESPONSE_VARIABLE], 0, RESPONSE_COLUMN};
    for (int v = 0; v < formula->variable_count; v++)
        if (required_variables[v] && formula->variables[v].is_category)
            expander->level_steps[expander->level_step_count++] =
                (LevelStep){&expander->variables[v], v};
    /* Terms without a numeric variable are first, because a row starts with its indicators. */
    for (int pass = 0; pass < 2; pass++)
        for (int t = 0; t < formula->term_count; t++)
            if (is_term_required(expander->required_terms, t) &&
                (get_numeric_variable_count(&formula->terms[t]) > 0) == pass)
                add_term_steps(expander, t);
}

static void allocate_output(TermExpander *expander, bool has_low_words) {
    const Formula *formula = expander->formula;
    int entry_count = formula->dense_column_count + expander->level_step_count;
    for (int v = 0; v < formula->variable_count; v++)
        has_low_words |= formula->variables[v].degree > 1;
    for (const FormulaTerm *term = formula->terms; term < formula->terms + formula->term_count;
         term++) {
        entry_count +=
            term->category_count > 0 && term->variable_count > 1 ? term->component_count : 0;
        has_low_words |= get_numeric_variable_count(term) > 1;
    }
    expander->stride = (size_t)entry_count;
    size_t output_count = expander->stride * (size_t)expander->capacity;
    expander->columns = NEW(int, output_count);
    expander->values = NEW(double, output_count);
    expander->low = has_low_words ? NEW(double, output_count) : nullptr;
    for (double *row = expander->values; row < expander->values + output_count;
         row += entry_count) {
        row[CONSTANT_COLUMN] = 1;
        for (int k = 0; k < expander->level_step_count; k++)
            row[formula->dense_column_count + k] = 1;
    }
}

TermExpander *term_expander_create(const Formula *formula, const bool *required_terms,
                                   const bool *required_variables, bool has_low_words,
                                   int capacity) {
    TermExpander *expander = NEW(TermExpander, 1);
    *expander = (TermExpander){.formula = formula,
                               .required_terms = required_terms,
                               .variables = NEW(VariableValues, formula->variable_count),
                               .capacity = capacity,
                               .powers = NEW(VariableValues, formula->variable_count),
                               .products = NEW(VariableValues, formula->term_count),
                               .level_indexes = NEW(int, capacity * formula->variable_count)};
    create_steps(expander, required_variables);
    allocate_output(expander, has_low_words);
    return expander;
}

/* Sets `count` elements of `product`, which may be `left`, to `left` times `right`. */
static void multiply_columns(DdArray product, DdArray left, DdArray right, int count) {
    if (count == 1) {
        dd_array_set(product, 0, dd_mul(dd_array_get(left, 0), dd_array_get(right, 0)));
        return;
    }
    memmove(product.hi, left.hi, (size_t)count * sizeof(double));
    memmove(product.lo, left.lo, (size_t)count * sizeof(double));
    kernels->elementwise->multiply(product, right, count);
}

/* Sets `base` to `input` less the origin of the variable, in `row_count` rows from `first_row`. */
[[gnu::always_inline]] static inline void subtract_origins(DdArray base, VariableValues input,
                                                           bool has_low, int variable_index,
                                                           int first_row, int row_count,
                                                           const EncodedRow *rows) {
    for (int r = first_row; r < first_row + row_count; r++) {
        if (rows[r].status == ROW_SKIPPED)
            continue;
        ptrdiff_t index = r * input.row_stride;
        double *origin = &rows[r].levels->origins[variable_index];
        if (__builtin_expect(isnan(*origin), false) && isfinite(input.hi[index]))
            *origin = input.hi[index];
        dd_array_set(base, (size_t)(r - first_row),
                     has_low
                         ? dd_sub((dd){input.hi[index], input.lo[index]}, dd_from_double(*origin))
                         : two_sum(input.hi[index], -*origin));
    }
}

static void compute_powers(const TermExpander *expander, int variable_index, int first_row,
                           int row_count, const EncodedRow *rows) {
    const FormulaVariable *variable = &expander->formula->variables[variable_index];
    const VariableValues input = expander->variables[variable_index];
    const VariableValues *powers = &expander->powers[variable_index];
    DdArray base = get_intermediate_column(powers, 0, first_row);
    if (variable->is_shifted && input.lo != nullptr)
        subtract_origins(base, input, true, variable_index, first_row, row_count, rows);
    else if (variable->is_shifted)
        subtract_origins(base, input, false, variable_index, first_row, row_count, rows);
    for (int c = 0; c < get_evaluated_component_count(variable) && !variable->is_shifted; c++) {
        DdArray column = get_intermediate_column(powers, c, first_row);
        for (int r = 0; r < row_count; r++)
            dd_array_set(column, (size_t)r, get_variable_value(&input, first_row + r, c));
    }
    for (int power = 1; power < variable->degree; power++)
        multiply_columns(get_intermediate_column(powers, power, first_row),
                         get_intermediate_column(powers, power - 1, first_row), base, row_count);
}

/* Computes every product of the components of the term's numeric variables, the first fastest. */
static void compute_products(const TermExpander *expander, int term_index, int first_row,
                             int row_count) {
    const FormulaTerm *term = &expander->formula->terms[term_index];
    const VariableValues *products = &expander->products[term_index];
    const VariableValues *left = nullptr;
    int left_count = 1;
    for (int k = 0; k < term->variable_count; k++) {
        const FormulaVariable *variable = &expander->formula->variables[term->variables[k]];
        if (variable->is_category)
            continue;
        const VariableValues *right = &expander->powers[term->variables[k]];
        int right_count = variable_get_component_count(variable);
        /* Descending, because the results for component 0 can overwrite their left operands. */
        for (int c = right_count - 1; c >= 0 && left != nullptr; c--)
            for (int i = 0; i < left_count; i++)
                multiply_columns(get_intermediate_column(products, c * left_count + i, first_row),
                                 get_intermediate_column(left, i, first_row),
                                 get_intermediate_column(right, c, first_row), row_count);
        left = left == nullptr ? right : products;
        left_count *= right_count;
    }
}

[[gnu::noinline]] static void compute_intermediates(const TermExpander *expander, int first_row,
                                                    int row_count, const EncodedRow *rows) {
    for (int v = 0; v < expander->formula->variable_count; v++)
        if (expander->powers[v].hi != nullptr)
            compute_powers(expander, v, first_row, row_count, rows);
    for (int t = 0; t < expander->formula->term_count; t++)
        if (expander->products[t].hi != nullptr)
            compute_products(expander, t, first_row, row_count);
}

[[gnu::always_inline]] static inline void copy_strided(double *target, size_t target_stride,
                                                       const double *source,
                                                       ptrdiff_t source_stride, int count) {
#pragma GCC unroll 4
    for (int i = 0; i < count; i++)
        target[(size_t)i * target_stride] = source[i * source_stride];
}

/* As copy_strided for two sources and adjacent targets. The copy is limited by its stores. */
static inline void copy_strided_pair(double *target, size_t target_stride, const double *first,
                                     ptrdiff_t first_stride, const double *second,
                                     ptrdiff_t second_stride, int count) {
    typedef double Pair [[gnu::vector_size(2 * sizeof(double)), gnu::aligned(8), gnu::may_alias]];
#pragma GCC unroll 4
    for (int i = 0; i < count; i++)
        *(Pair *)(target + (size_t)i * target_stride) =
            (Pair){first[i * first_stride], second[i * second_stride]};
}

/* Returns the high or the low words of `step` from row `first_row`, or null if it has none. */
static inline const double *get_step_words(const DenseStep *step, bool is_low, int first_row) {
    const VariableValues *values = step->values;
    const double *words = is_low ? values->lo : values->hi;
    return words == nullptr ? nullptr
                            : words + first_row * values->row_stride +
                                  step->component * values->component_stride;
}

/* Writes the high or the low words of the dense columns. */
[[gnu::always_inline]] static inline void
write_dense_words(const TermExpander *expander, bool is_low, int first_row, int row_count) {
    size_t stride = expander->stride;
    double *output = (is_low ? expander->low : expander->values) + (size_t)first_row * stride;
    const DenseStep *end = expander->dense_steps + expander->dense_step_count;
    for (const DenseStep *step = expander->dense_steps; step < end; step++) {
        const double *source = get_step_words(step, is_low, first_row);
        if (source == nullptr)
            continue;
        const double *next = row_count > 1 && step + 1 < end && step[1].column == step->column + 1
                                 ? get_step_words(step + 1, is_low, first_row)
                                 : nullptr;
        if (next == nullptr) {
            copy_strided(output + step->column, stride, source, step->values->row_stride,
                         row_count);
            continue;
        }
        copy_strided_pair(output + step->column, stride, source, step->values->row_stride, next,
                          step[1].values->row_stride, row_count);
        step++;
    }
}

[[gnu::always_inline]] static inline void write_dense_columns(const TermExpander *expander,
                                                              int first_row, int row_count) {
    write_dense_words(expander, false, first_row, row_count);
    if (expander->low != nullptr)
        write_dense_words(expander, true, first_row, row_count);
}

/*
 * Returns whether the row needs no cell of the term of `step`. When cells are added, the term must
 * be zero for every origin, so that a change of origin finds all the cells that it writes to.
 */
static bool is_zero_term(const TermExpander *expander, const InteractionStep *step, int row_index,
                         MissAction miss_action) {
    const FormulaTerm *term = &expander->formula->terms[step->term_index];
    bool is_zero = term->lower_terms == nullptr || miss_action == MISS_REPORT;
    for (int c = 0; c < term->component_count && is_zero; c++)
        is_zero = get_variable_value(step->values, row_index, c).hi == 0;
    if (is_zero || term->lower_terms == nullptr ||
        get_variable_value(step->values, row_index, 0).hi != 0)
        return is_zero;
    for (int k = 0; k < term->variable_count && !is_zero; k++) {
        const FormulaVariable *variable = &expander->formula->variables[term->variables[k]];
        is_zero = !variable->is_category && !variable->is_shifted;
        for (int c = 0; c < get_evaluated_component_count(variable) && is_zero; c++)
            is_zero =
                get_variable_value(&expander->variables[term->variables[k]], row_index, c).hi == 0;
    }
    return is_zero;
}

static int *get_level_indexes(const TermExpander *expander, int variable_index) {
    return expander->level_indexes + (ptrdiff_t)variable_index * expander->capacity;
}

/* The arrays of `row` are the expander's output space, so they are writable. */
static void append_entry(Row *row, int column, dd entry) {
    ((int *)row->columns)[row->entry_count] = column;
    ((double *)row->values)[row->entry_count] = entry.hi;
    if (row->low != nullptr)
        ((double *)row->low)[row->entry_count] = entry.lo;
    row->entry_count++;
}

[[gnu::noinline]] static void append_interactions(const TermExpander *expander, int row_index,
                                                  EncodedRow *encoded) {
    for (int i = 0; i < expander->interaction_step_count; i++) {
        const InteractionStep *step = &expander->interaction_steps[i];
        const FormulaTerm *term = &expander->formula->terms[step->term_index];
        if (step->values != nullptr &&
            is_zero_term(expander, step, row_index, encoded->miss_action))
            continue;
        int level_indexes[MAX_INTERACTION];
        for (int k = 0; k < term->category_count; k++)
            level_indexes[k] = get_level_indexes(expander, step->categories[k])[row_index];
        int cell_index = level_dictionary_find_combination(encoded->levels, step->term_index,
                                                           level_indexes, encoded->miss_action);
        if (cell_index == NOT_FOUND) {
            encoded->status = ROW_UNSEEN_COMBINATION;
            continue;
        }
        int first_column = encoded->levels->cells[cell_index].first_column;
        for (int c = 0; c < term->component_count; c++)
            append_entry(&encoded->row, first_column + c,
                         step->values != nullptr ? get_variable_value(step->values, row_index, c)
                                                 : dd_from_double(1));
        encoded->row.indicator_count += step->values == nullptr;
    }
}

/*
 * Writes the cell and the column of the level of step `step_index` in each row whose key is known.
 * Returns a bit for each other row. `is_label` is whether the step's format has no function, and
 * `shared_levels` is the dictionary of all the rows, or null.
 */
[[gnu::always_inline]] static inline RowMask find_known_levels(const TermExpander *expander,
                                                               int step_index, bool is_label,
                                                               const LevelDictionary *shared_levels,
                                                               int first_row, int row_count,
                                                               const EncodedRow *rows) {
    const LevelStep *step = &expander->level_steps[step_index];
    const DictionaryKey *keys = step->values->keys;
    int tag = get_level_tag(step->variable_index, step->values->format);
    int *level_indexes = get_level_indexes(expander, step->variable_index);
    size_t stride = expander->stride;
    int *column = expander->columns + (size_t)first_row * stride +
                  expander->formula->dense_column_count + step_index;
    LevelLookup lookup = {};
    if (shared_levels != nullptr)
        lookup = level_lookup_create(shared_levels, is_label);
    RowMask unknown_rows = 0;
    for (ptrdiff_t r = first_row; r < first_row + row_count; r++, column += stride) {
        if (__builtin_expect(rows[r].status == ROW_SKIPPED, false))
            continue;
        if (shared_levels == nullptr)
            lookup = level_lookup_create(rows[r].levels, is_label);
        int cell_index = level_lookup_find(&lookup, tag, is_label, &keys[r]);
        if (__builtin_expect(cell_index == NOT_FOUND, false))
            unknown_rows |= (RowMask)1 << r;
        else
            *column = lookup.cells[cell_index].first_column;
        level_indexes[r] = cell_index;
    }
    return unknown_rows;
}

/* Returns the level dictionary of `row_count` `rows`, or null unless they have exactly one. */
static inline const LevelDictionary *find_shared_levels(const EncodedRow *rows, int row_count) {
    int r = 0;
    while (r < row_count && rows[r].status == ROW_SKIPPED)
        r++;
    const LevelDictionary *levels = r < row_count ? rows[r].levels : nullptr;
    for (; r < row_count; r++)
        if (rows[r].levels != levels && rows[r].status != ROW_SKIPPED)
            return nullptr;
    return levels;
}

/* find_known_levels for a batch. It is not inlined, so that its loops have all the registers. */
[[gnu::noinline]] static RowMask find_batch_levels(const TermExpander *expander, int step_index,
                                                   const LevelDictionary *shared_levels,
                                                   int first_row, int row_count,
                                                   const EncodedRow *rows) {
    bool is_label = expander->level_steps[step_index].values->format.format_key == nullptr;
    if (shared_levels == nullptr)
        return find_known_levels(expander, step_index, is_label, nullptr, first_row, row_count,
                                 rows);
    return is_label ? find_known_levels(expander, step_index, true, shared_levels, first_row,
                                        row_count, rows)
                    : find_known_levels(expander, step_index, false, shared_levels, first_row,
                                        row_count, rows);
}

/*
 * Writes the levels of row `row_index` that find_known_levels did not find. Returns false, and
 * truncates the row, at a level that is unseen or not finite.
 */
[[gnu::noinline]] static bool resolve_levels(const TermExpander *expander, int row_index,
                                             EncodedRow *encoded) {
    Row *row = &encoded->row;
    for (int k = 0; k < expander->level_step_count; k++) {
        const LevelStep *step = &expander->level_steps[k];
        int *cell_index = &get_level_indexes(expander, step->variable_index)[row_index];
        if (*cell_index != NOT_FOUND)
            continue;
        double sort_key = get_variable_value(step->values, row_index, 0).hi;
        if (isfinite(sort_key))
            *cell_index = level_dictionary_resolve_key(
                encoded->levels, step->variable_index, step->values->format,
                &step->values->keys[row_index], sort_key, encoded->miss_action);
        if (*cell_index == NOT_FOUND) {
            if (isfinite(sort_key))
                encoded->status = ROW_UNSEEN_LEVEL;
            else
                ((double *)row->values)[RESPONSE_COLUMN] = NAN;
            row->entry_count = row->dense_count + k;
            row->indicator_count = k;
            return false;
        }
        ((int *)row->columns)[row->dense_count + k] =
            encoded->levels->cells[*cell_index].first_column;
    }
    return true;
}

[[gnu::always_inline]] static inline void expand_rows(const TermExpander *expander, int first_row,
                                                      int row_count, EncodedRow *rows) {
    if (expander->has_intermediates)
        compute_intermediates(expander, first_row, row_count, rows);
    write_dense_columns(expander, first_row, row_count);
    int level_count = expander->level_step_count;
    RowMask unknown_rows = 0;
    const LevelDictionary *shared_levels = level_count > 0 && row_count > 1
                                               ? find_shared_levels(rows + first_row, row_count)
                                               : nullptr;
    for (int k = 0; k < level_count; k++)
        unknown_rows |=
            row_count > 1
                ? find_batch_levels(expander, k, shared_levels, first_row, row_count, rows)
                : find_known_levels(expander, k,
                                    expander->level_steps[k].values->format.format_key == nullptr,
                                    nullptr, first_row, 1, rows);

    /* A local copy, because the stores below could alias its fields. */
    const TermExpander local = *expander;
    int dense_count = local.formula->dense_column_count;
    size_t start = (size_t)first_row * local.stride;
    for (ptrdiff_t r = first_row; r < first_row + row_count; r++, start += local.stride) {
        EncodedRow *encoded = &rows[r];
        if (__builtin_expect(encoded->status == ROW_SKIPPED, false))
            continue;
        encoded->status = ROW_ENCODED;
        Row *row = &encoded->row;
        row->entry_count = dense_count + level_count;
        row->dense_count = dense_count;
        row->indicator_count = level_count;
        row->values = local.values + start;
        row->low = local.low != nullptr ? local.low + start : nullptr;
        row->columns = local.columns + start;
        if (local.required_terms != nullptr)
            local.values[start + RESPONSE_COLUMN] = 0;
        if (__builtin_expect((unknown_rows >> r & 1) != 0, false) &&
            !resolve_levels(expander, (int)r, encoded))
            continue;
        if (local.interaction_step_count > 0)
            append_interactions(expander, (int)r, encoded);
    }
}

void term_expander_expand(TermExpander *expander, int first_row, int row_count, EncodedRow *rows) {
    /* Every plan but the fused scan passes single rows, for which the loops are compiled away. */
    if (first_row == 0 && row_count == 1)
        expand_rows(expander, 0, 1, rows);
    else
        expand_rows(expander, first_row, row_count, rows);
}
