#include "formula/levels/origins.h"

#include "core/linalg/rank_test.h"

/* A column as a product: a power of each variable of `term`, in the rows that have `levels`. */
typedef struct Monomial {
    int term;
    const int *levels;
    uint8_t powers[MAX_INTERACTION]; /* 1 for a category */
} Monomial;

static const FormulaVariable *get_variable(const Formula *formula, int term, int index) {
    return &formula->variables[formula->terms[term].variables[index]];
}

static int get_variable_count(const Formula *formula, const Monomial *monomial) {
    return monomial->term == CONSTANT_TERM ? 0 : formula->terms[monomial->term].variable_count;
}

static void list_components(const Formula *formula, int term, const int *levels, Monomial *out) {
    for (int component = 0; component < formula->terms[term].component_count; component++) {
        out[component] = (Monomial){.term = term, .levels = levels};
        for (int k = 0, quotient = component; k < formula->terms[term].variable_count; k++) {
            int degree = variable_get_component_count(get_variable(formula, term, k));
            out[component].powers[k] = (uint8_t)(1 + quotient % degree);
            quotient /= degree;
        }
    }
}

/* Returns the monomial of each column. The constant, response and levels have CONSTANT_TERM. */
static Monomial *list_monomials(const LevelDictionary *dictionary) {
    const Formula *formula = dictionary->formula;
    Monomial *monomials = NEW(Monomial, dictionary->column_count);
    for (int j = 0; j < dictionary->column_count; j++)
        monomials[j].term = CONSTANT_TERM;
    for (int t = 0; t < formula->term_count; t++)
        if (formula->terms[t].category_count == 0)
            list_components(formula, t, nullptr, monomials + formula->terms[t].first_column);
    for (const Cell *cell = dictionary->cells;
         cell < dictionary->cells + level_dictionary_get_cell_count(dictionary); cell++)
        if (cell->term_index != LEVEL_CELL)
            list_components(formula, cell->term_index, cell->level_indexes,
                            monomials + cell->first_column);
    return monomials;
}

/*
 * Returns the column of `monomial`, or NO_COLUMN if it is zero in every row. Only a shifted
 * variable may have the power 0.
 */
static int find_column(LevelDictionary *dictionary, const Monomial *monomial) {
    const Formula *formula = dictionary->formula;
    int t = monomial->term;
    int component = 0;
    for (int k = get_variable_count(formula, monomial) - 1; k >= 0; k--) {
        if (monomial->powers[k] == 0)
            t = formula->terms[t].lower_terms[k];
        else
            component = component * variable_get_component_count(get_variable(formula, t, k)) +
                        monomial->powers[k] - 1;
    }
    if (t == CONSTANT_TERM)
        return CONSTANT_COLUMN;
    if (formula->terms[t].category_count == 0)
        return formula->terms[t].first_column + component;
    int cell =
        formula->terms[t].variable_count == 1
            ? monomial->levels[0]
            : level_dictionary_find_combination(dictionary, t, monomial->levels, MISS_REPORT);
    return cell == NOT_FOUND ? NO_COLUMN : dictionary->cells[cell].first_column + component;
}

/* Returns the column of `monomial` divided by its variable at `index`. */
static int find_lower_column(LevelDictionary *dictionary, Monomial monomial, int index) {
    monomial.powers[index]--;
    return find_column(dictionary, &monomial);
}

/* Each variable u becomes scale·u + shift. */
typedef struct Substitution {
    LevelDictionary *dictionary;
    const double *scales;
    dd *shifts;
    Bytes entries;
} Substitution;

static double get_scale(const Substitution *substitution, int variable) {
    return substitution->scales != nullptr ? substitution->scales[variable] : 1;
}

/* Appends `factor` times the binomial expansion of the variables of `monomial` from `index` on. */
static void expand_monomial(Substitution *substitution, Monomial monomial, int index, dd factor) {
    const Formula *formula = substitution->dictionary->formula;
    if (index == get_variable_count(formula, &monomial)) {
        BasisEntry entry = {find_column(substitution->dictionary, &monomial), factor};
        if (entry.column != NO_COLUMN)
            bytes_put(&substitution->entries, &entry, sizeof entry);
        return;
    }
    int variable = formula->terms[monomial.term].variables[index];
    int degree = monomial.powers[index];
    double scale = get_scale(substitution, variable);
    dd shift = substitution->shifts[variable];
    for (int power = 0; power < degree && scale != 1; power++)
        factor = dd_mul_double(factor, scale);
    for (int power = degree; power >= (shift.hi != 0 ? 0 : degree); power--) {
        monomial.powers[index] = (uint8_t)power;
        expand_monomial(substitution, monomial, index + 1, factor);
        factor = dd_div(dd_mul_double(dd_mul(factor, shift), power),
                        dd_from_double((degree - power + 1) * scale));
    }
}

/* Returns null for the identity. `scales` and `origins` are as in convert_gram_origins. */
static BasisChange *create_basis_change(LevelDictionary *dictionary, const Monomial *monomials,
                                        const double *scales, const double *origins) {
    const Formula *formula = dictionary->formula;
    Substitution substitution = {dictionary, scales, NEW(dd, formula->variable_count), {}};
    bool has_changes = false;
    for (int v = 0; v < formula->variable_count; v++) {
        dd origin =
            two_product(level_dictionary_get_origin(dictionary, v), get_scale(&substitution, v));
        substitution.shifts[v] =
            dd_sub(origin, dd_from_double(origins != nullptr ? origins[v] : 0));
        has_changes |= substitution.shifts[v].hi != 0 || get_scale(&substitution, v) != 1;
    }
    if (!has_changes)
        return nullptr;

    BasisChange *change = NEW(BasisChange, 1);
    *change = (BasisChange){.column_count = dictionary->column_count,
                            .start = NEW(int, dictionary->column_count + 1),
                            .degree = NEW(int, dictionary->column_count)};
    for (int j = 0; j < dictionary->column_count; j++) {
        host_check_interrupts();
        const Monomial *monomial = &monomials[j];
        if (monomial->term == CONSTANT_TERM) {
            double scale = j == RESPONSE_COLUMN ? get_scale(&substitution, RESPONSE_VARIABLE) : 1;
            bytes_put(&substitution.entries, &(BasisEntry){j, dd_from_double(scale)},
                      sizeof(BasisEntry));
        } else {
            expand_monomial(&substitution, *monomial, 0, dd_from_double(1));
        }
        for (int k = 0; k < get_variable_count(formula, monomial); k++)
            if (substitution.shifts[formula->terms[monomial->term].variables[k]].hi != 0)
                change->degree[j] += monomial->powers[k];
        change->start[j + 1] = (int)(substitution.entries.size / sizeof(BasisEntry));
    }
    change->entries = (BasisEntry *)substitution.entries.data;
    return change;
}

void convert_gram_origins(LevelDictionary *dictionary, const GramView *into, const GramView *from,
                          unsigned flags, const double *scales, const double *origins) {
    const BasisChange *change =
        create_basis_change(dictionary, list_monomials(dictionary), scales, origins);
    if (change == nullptr)
        gram_copy(into, from);
    else
        basis_change_apply(change, into, from, (flags & STATS_WITHIN) != 0);
}

void bound_nonzero_counts(LevelDictionary *dictionary, double *nonzero_counts) {
    const Formula *formula = dictionary->formula;
    if (!formula->has_origins)
        return;
    Monomial *monomials = list_monomials(dictionary);
    for (int j = 0; j < dictionary->column_count; j++) {
        Monomial *monomial = &monomials[j];
        if (monomial->term == CONSTANT_TERM ||
            formula->terms[monomial->term].lower_terms == nullptr)
            continue;
        for (int k = 0; k < get_variable_count(formula, monomial); k++)
            if (get_variable(formula, monomial->term, k)->is_shifted)
                monomial->powers[k] = 0;
        int support_column = find_column(dictionary, monomial);
        nonzero_counts[j] = support_column == NO_COLUMN ? 0 : nonzero_counts[support_column];
    }
    host_free(monomials);
}

/* Moments of a shifted variable u, from the first term that has it. */
typedef struct OriginMoments {
    int term; /* the term's index plus one; 0 if none is assigned */
    double weight;
    double sum;
    double square;
} OriginMoments;

/* The rounding error of the highest power grows as (|mean| / standard deviation)^degree. */
[[gnu::noinline]] bool has_distant_origin(LevelDictionary *dictionary, const GramView *gram) {
    constexpr double MAX_LOST_BITS = 16;
    /* Above the ratio for the first row of evenly spaced values, so that restarts stay rare. */
    constexpr double MIN_RATIO = 4;
    const Formula *formula = dictionary->formula;
    Monomial *monomials = list_monomials(dictionary);
    OriginMoments *moments = NEW(OriginMoments, formula->variable_count);
    int max_degree = 1;
    for (int j = 0; j < dictionary->column_count; j++) {
        const Monomial *monomial = &monomials[j];
        int degree = 0;
        for (int k = 0; k < get_variable_count(formula, monomial); k++) {
            OriginMoments *variable_moments = &moments[formula->terms[monomial->term].variables[k]];
            if (!get_variable(formula, monomial->term, k)->is_shifted)
                continue;
            degree += monomial->powers[k];
            variable_moments->term =
                variable_moments->term != 0 ? variable_moments->term : monomial->term + 1;
            int lower = variable_moments->term == monomial->term + 1 && monomial->powers[k] == 1
                            ? find_lower_column(dictionary, *monomial, k)
                            : NO_COLUMN;
            if (lower == NO_COLUMN)
                continue;
            variable_moments->weight += dd_round(gram_get(gram, lower, lower));
            variable_moments->sum += dd_round(gram_get(gram, j, lower));
            variable_moments->square += dd_round(gram_get(gram, j, j));
        }
        max_degree = degree > max_degree ? degree : max_degree;
    }
    double max_ratio = fmax(MIN_RATIO, exp2(MAX_LOST_BITS / max_degree));
    bool has_excluded_rows = gram->counts->overflowed + gram->counts->non_finite > 0;
    bool is_distant = false;
    for (int v = 0; v < formula->variable_count; v++) {
        /* An origin that is itself out of range makes the other rows overflow. */
        is_distant |= has_excluded_rows &&
                      pow(level_dictionary_get_origin(dictionary, v), 2 * max_degree) >= MAX_SQUARE;
        double mean_square_sum = moments[v].sum * (moments[v].sum / moments[v].weight);
        is_distant |= mean_square_sum > squared(max_ratio) * (moments[v].square - mean_square_sum);
    }
    host_free(moments);
    host_free(monomials);
    return is_distant;
}

static double get_column_norm(const Design *design, int column) {
    return column == NO_COLUMN ? 0 : sqrt(fabs(gram_get_raw_square(&design->gram, column)));
}

/*
 * Only first powers get the rounding bound of their variables. Higher powers are exact functions of
 * the first, and separate bounds would make the rank test drop terms of a high degree.
 */
void describe_design_columns(LevelDictionary *dictionary, Design *design) {
    const Formula *formula = dictionary->formula;
    if (!formula->has_origins &&
        !descriptor_has_section(stats_get_descriptor(design->stats), SECTION_PRECISION))
        return;
    const Monomial *monomials = list_monomials(dictionary);
    Precision *precision = NEW(Precision, dictionary->column_count);
    double *origin_rounding = NEW(double, dictionary->column_count);
    bool *may_be_zero = NEW(bool, dictionary->column_count);
    precision[RESPONSE_COLUMN] = formula->variables[RESPONSE_VARIABLE].precision;
    for (int j = 0; j < dictionary->column_count; j++) {
        const Monomial *monomial = &monomials[j];
        bool underflows = false;
        for (int k = 0; k < get_variable_count(formula, monomial); k++) {
            const FormulaTerm *term = &formula->terms[monomial->term];
            const FormulaVariable *variable = get_variable(formula, monomial->term, k);
            int power = monomial->powers[k];
            bool is_coarse = variable->precision != PRECISION_FLOAT8;
            if (is_coarse && power == 1)
                precision[j] = term->variable_count == 1 ? variable->precision : PRECISION_FLOAT4;
            if (!variable->is_shifted)
                continue;
            double origin = fabs(level_dictionary_get_origin(dictionary, term->variables[k]));
            double lower_norm =
                get_column_norm(design, find_lower_column(dictionary, *monomial, k));
            if (power == 1)
                origin_rounding[j] +=
                    (is_coarse ? FLOAT4_TOLERANCE : COLLINEAR_TOLERANCE) * origin * lower_norm;
            may_be_zero[j] = true;
            underflows |= (power > 1 && lower_norm > 0 &&
                           pow(lower_norm, 2.0 * power / (power - 1)) < MIN_SQUARE) ||
                          (origin != 0 && pow(origin, 2 * power) < MIN_SQUARE);
        }
        may_be_zero[j] &= !underflows;
    }
    design->precision = precision;
    design->may_be_zero = may_be_zero;
    design->unshift = create_basis_change(dictionary, monomials, nullptr, nullptr);
    design->origin_rounding = design->unshift != nullptr ? origin_rounding : nullptr;
}
