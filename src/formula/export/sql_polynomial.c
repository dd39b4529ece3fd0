#include "formula/export/sql_polynomial.h"

/*
 * The part of a monomial that is the same for all levels. Its bytes are a dictionary key, up to
 * `powers[base_count]`.
 */
typedef struct Shape {
    int category_count;
    int categories[MAX_INTERACTION]; /* ascending */
    int base_count;
    struct {
        int base;
        int exponent;
    } powers[MAX_INTERACTION]; /* by ascending base */
} Shape;

/* The monomials of one shape, keyed by the cells of their levels. */
typedef struct Summand {
    Shape shape;
    Dictionary *cells;
    dd *coefficients;
    bool is_complete; /* it lists every level, and is written even if it is 0 */
} Summand;

struct Polynomial {
    const SqlVariables *variables;
    Dictionary *shapes;
    Summand *summands; /* with the indexes of `shapes` */
    size_t expansion_count;
};

static size_t get_shape_size(const Shape *shape) {
    return offsetof(Shape, powers) + (size_t)shape->base_count * sizeof *shape->powers;
}

static Summand *get_summand(Polynomial *polynomial, const Shape *shape) {
    int count = polynomial->shapes->count;
    int index = dictionary_intern(polynomial->shapes, shape, get_shape_size(shape));
    if (index == count) {
        RESIZE(polynomial->summands, polynomial->shapes->slot_count);
        polynomial->summands[index] =
            (Summand){*shape, dictionary_create(polynomial), NEW(dd, 1), false};
    }
    return &polynomial->summands[index];
}

static void add_monomial(Summand *summand, const int *cells, dd coefficient) {
    int count = summand->cells->count;
    int index = dictionary_intern(summand->cells, cells,
                                  (size_t)summand->shape.category_count * sizeof(int));
    if (index == count) {
        RESIZE(summand->coefficients, summand->cells->slot_count);
        summand->coefficients[index] = dd_from_double(0);
    }
    summand->coefficients[index] = dd_add(summand->coefficients[index], coefficient);
}

static Shape multiply_by_power(Shape shape, int base, int exponent) {
    int k = 0;
    while (k < shape.base_count && shape.powers[k].base < base)
        k++;
    if (exponent > 0 && (k == shape.base_count || shape.powers[k].base != base)) {
        memmove(shape.powers + k + 1, shape.powers + k,
                (size_t)(shape.base_count++ - k) * sizeof *shape.powers);
        shape.powers[k].base = base;
        shape.powers[k].exponent = 0;
    }
    if (exponent > 0)
        shape.powers[k].exponent += exponent;
    return shape;
}

/* Adds `coefficient` times `shape` at `cells`, times each of the `factor_count` `factors`. */
static void add_product(Polynomial *polynomial, const Shape *shape, const int *cells,
                        dd coefficient, const BasePolynomial *factors, int factor_count) {
    /* Lower bounds on the size of the SQL, which also limit the time and the memory. */
    constexpr size_t MIN_SUMMAND_SIZE = 256;
    if (factor_count == 0) {
        add_monomial(get_summand(polynomial, shape), cells, coefficient);
        check_export_size(++polynomial->expansion_count +
                          MIN_SUMMAND_SIZE * (size_t)polynomial->shapes->count);
        return;
    }
    for (int exponent = 0; exponent <= factors->degree; exponent++) {
        if (factors->coefficients[exponent].hi == 0)
            continue;
        Shape product = multiply_by_power(*shape, factors->base, exponent);
        add_product(polynomial, &product, cells,
                    dd_mul(coefficient, factors->coefficients[exponent]), factors + 1,
                    factor_count - 1);
    }
}

/* Adds the columns of `term` at the levels `cells`, whose coefficients start at `coefficients`. */
static void add_term(Polynomial *polynomial, const FormulaTerm *term, const int *cells,
                     const dd *coefficients) {
    for (int component = 0; component < term->component_count; component++) {
        if (coefficients[component].hi == 0)
            continue;
        Shape shape = {};
        BasePolynomial factors[MAX_INTERACTION];
        int factor_count = 0;
        /* The first variable varies fastest. */
        for (int k = 0, rest = component; k < term->variable_count; k++) {
            const SqlVariable *variable = &polynomial->variables->items[term->variables[k]];
            if (variable->key != nullptr) {
                shape.categories[shape.category_count++] = term->variables[k];
            } else {
                factors[factor_count++] = variable->components[rest % variable->component_count];
                rest /= variable->component_count;
            }
        }
        add_product(polynomial, &shape, cells, coefficients[component], factors, factor_count);
    }
}

static void add_formula_columns(Polynomial *polynomial, const dd *coefficients) {
    const SqlVariables *variables = polynomial->variables;
    const LevelDictionary *levels = variables->levels;
    for (int t = 0; t < levels->formula->term_count; t++) {
        const FormulaTerm *term = &levels->formula->terms[t];
        if (!variables->required_terms[t])
            continue;
        if (term->category_count == 0)
            add_term(polynomial, term, &(int){0}, coefficients + term->first_column);
        for (int i = 0; i < level_dictionary_get_cell_count(levels) && term->category_count > 0;
             i++) {
            const Cell *cell = &levels->cells[i];
            if (cell->term_index == t)
                add_term(polynomial, term, cell->level_indexes, coefficients + cell->first_column);
            else if (cell->term_index == LEVEL_CELL && term->variable_count == 1 &&
                     cell->variable_index == term->variables[0])
                add_term(polynomial, term, &i, coefficients + cell->first_column);
        }
    }
}

/*
 * If `summand` has one category, and nearly the same coefficient at all its levels, moves the
 * common part to the summand without that category. It may cancel there.
 */
static void extract_common_coefficient(Polynomial *polynomial, Summand summand) {
    constexpr double MAX_RELATIVE_SPREAD = 1.0 / 64;
    if (summand.shape.category_count != 1 ||
        summand.cells->count <
            polynomial->variables->items[summand.shape.categories[0]].level_count)
        return;
    dd common = summand.coefficients[0];
    for (int i = 0; i < summand.cells->count; i++)
        if (fabs(dd_sub(summand.coefficients[i], common).hi) >
            MAX_RELATIVE_SPREAD * fabs(common.hi))
            return;
    for (int i = 0; i < summand.cells->count; i++)
        summand.coefficients[i] = dd_sub(summand.coefficients[i], common);
    summand.shape.category_count = summand.shape.categories[0] = 0;
    add_monomial(get_summand(polynomial, &summand.shape), &(int){0}, common);
}

Polynomial *polynomial_create(const SqlVariables *variables, const dd *coefficients) {
    Polynomial *polynomial = NEW(Polynomial, 1);
    *polynomial = (Polynomial){variables, dictionary_create(polynomial), NEW(Summand, 1), 0};
    add_product(polynomial, &(Shape){}, &(int){0}, coefficients[CONSTANT_COLUMN], nullptr, 0);
    if (variables->levels != nullptr)
        add_formula_columns(polynomial, coefficients);
    for (int v = 0; v < variables->count && variables->levels == nullptr; v++) {
        dd coefficient = coefficients[variables->model->design->columns[v + 1]];
        if (coefficient.hi != 0)
            add_product(polynomial, &(Shape){}, &(int){0}, coefficient,
                        variables->items[v].components, 1);
    }
    for (int i = 0; i < polynomial->shapes->count; i++)
        extract_common_coefficient(polynomial, polynomial->summands[i]);
    return polynomial;
}

static bool is_written(const Summand *summand) {
    for (int i = 0; i < summand->cells->count; i++)
        if (summand->coefficients[i].hi != 0)
            return true;
    return summand->is_complete;
}

void polynomial_complete_prediction(Polynomial *polynomial) {
    const SqlVariables *variables = polynomial->variables;
    for (int v = 0; v < variables->count && variables->levels != nullptr; v++)
        if (variables->levels->formula->variables[v].is_offset)
            add_product(polynomial, &(Shape){}, &(int){0}, dd_from_double(1),
                        variables->items[v].components, 1);

    bool *is_used = NEW(bool, variables->bases->count);
    for (int i = 0; i < polynomial->shapes->count; i++) {
        const Summand *summand = &polynomial->summands[i];
        for (int k = 0; k < summand->shape.base_count && is_written(summand); k++)
            is_used[summand->shape.powers[k].base] = true;
    }
    for (int v = 0; v < variables->count; v++) {
        const SqlVariable *variable = &variables->items[v];
        if (!variable->is_required ||
            (variable->key == nullptr && is_used[variable->components->base]))
            continue;
        Shape shape = variable->key != nullptr
                          ? (Shape){.category_count = 1, .categories = {v}}
                          : multiply_by_power((Shape){}, variable->components->base, 1);
        Summand *summand = get_summand(polynomial, &shape);
        summand->is_complete = true;
        for (int i = 0; i < variable->level_count; i++)
            add_monomial(summand, &variable->level_cells[i], dd_from_double(0));
    }
}

static const char *format_coefficient_lookup(const SqlVariables *variables,
                                             const Summand *summand) {
    int key_count = summand->shape.category_count;
    Lookup lookup = {.keys = NEW(const char *, key_count + 1),
                     .entries = NEW(LookupEntry, summand->cells->count),
                     .defaults_to_zero = !summand->is_complete};
    for (int k = 0; k < key_count; k++)
        lookup.keys[k] = variables->items[summand->shape.categories[k]].key;
    for (int i = 0; i < summand->cells->count; i++) {
        int cells[MAX_INTERACTION];
        memcpy(cells, summand->cells->keys[i].data, (size_t)key_count * sizeof(int));
        LookupEntry entry = {NEW(const char *, key_count + 1), summand->coefficients[i].hi};
        for (int k = 0; k < key_count; k++)
            entry.literals[k] = variables->level_literals[cells[k]];
        lookup.entries[lookup.entry_count++] = entry;
    }
    return format_lookup(lookup);
}

void polynomial_write(const Polynomial *polynomial, bool is_absolute, SqlSum *sum) {
    const SqlVariables *variables = polynomial->variables;
    for (int i = 0; i < polynomial->shapes->count; i++) {
        const Summand *summand = &polynomial->summands[i];
        const Shape *shape = &summand->shape;
        if (!is_written(summand))
            continue;
        Bytes factor = {};
        if (shape->category_count > 0)
            bytes_put_text(&factor, format_coefficient_lookup(variables, summand));
        for (int k = 0; k < shape->base_count; k++) {
            bytes_printf(&factor, "%s%s", factor.size > 0 ? " * " : "",
                         variables->bases->keys[shape->powers[k].base].data);
            if (shape->powers[k].exponent > 1)
                bytes_printf(&factor, " ^ %d", shape->powers[k].exponent);
        }
        double coefficient = shape->category_count > 0 ? 1 : summand->coefficients->hi;
        sql_sum_add(sum, is_absolute ? fabs(coefficient) : coefficient,
                    is_absolute && factor.size > 0 ? format_string("abs(%s)", factor.data)
                                                   : factor.data);
    }
}
