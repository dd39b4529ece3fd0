#include "formula/export/sql_variables.h"

#include "core/model/estimability.h"
#include "formula/encoder/term_expander.h"

/* Weighted sums of 1, x and x², where x is a variable minus its origin. */
typedef struct Moments {
    dd weight;
    dd sum;
    dd square;
    double absorbed_square;
} Moments;

/* Adds the moments of x, where `column` of `gram` is x times `weight_column`. */
static void moments_add_column(Moments *moments, const GramView *gram, int column,
                               int weight_column) {
    dd weight = gram_get(gram, weight_column, weight_column);
    moments->weight = weight_column == CONSTANT_COLUMN ? weight : dd_add(moments->weight, weight);
    moments->sum = dd_add(moments->sum, gram_get(gram, column, weight_column));
    moments->square = dd_add(moments->square, gram_get(gram, column, column));
    moments->absorbed_square += gram->absorbed[column];
}

/*
 * Returns the moments of a variable from the columns of term `t`. With a `power_stride` of 0, it is
 * the term's only numeric variable. Otherwise its next power is that many columns further.
 */
static Moments compute_term_moments(const SqlVariables *variables, int t, int power_stride) {
    const LevelDictionary *levels = variables->levels;
    const FormulaTerm *term = &levels->formula->terms[t];
    Moments moments = {};
    int count = term->category_count > 0 ? level_dictionary_get_cell_count(levels) : 1;
    for (int i = 0; i < count; i++) {
        if (term->category_count > 0 && levels->cells[i].term_index != t)
            continue;
        int column = term->category_count > 0 ? levels->cells[i].first_column : term->first_column;
        moments_add_column(&moments, &variables->model->design->gram, column + power_stride,
                           power_stride > 0 ? column : CONSTANT_COLUMN);
    }
    return moments;
}

/* Returns the moments of variable `v`, or zeros if no term determines them. */
static Moments compute_moments(const SqlVariables *variables, int v) {
    const Formula *formula = variables->levels->formula;
    bool has_power_ratio = formula->variables[v].degree > 1 &&
                           !design_has_flag(variables->model->design, STATS_WITHIN);
    for (int t = 0; t < formula->term_count; t++) {
        const FormulaTerm *term = &formula->terms[t];
        for (int k = 0, stride = 1; k < term->variable_count; k++) {
            if (term->variables[k] == v && term->variable_count == term->category_count + 1)
                return compute_term_moments(variables, t, 0);
            if (term->variables[k] == v && has_power_ratio)
                return compute_term_moments(variables, t, stride);
            stride *= variable_get_component_count(&formula->variables[term->variables[k]]);
        }
    }
    return (Moments){};
}

/* Returns the center for a variable of `design`: its `origin`, unless its values are far away. */
static double choose_center(const Design *design, Moments moments, double origin) {
    constexpr double MAX_OFFSET_IN_DEVIATIONS = 64;
    dd mean = dd_div(moments.sum, moments.weight);
    double deviation = sqrt(dd_sub(dd_div(moments.square, moments.weight), dd_mul(mean, mean)).hi);
    /* Fixed effects absorb the mean, and only its square is known. Timestamps are positive. */
    double offset = design_has_flag(design, STATS_WITHIN)
                        ? sqrt(moments.absorbed_square / moments.weight.hi)
                        : mean.hi;
    if (!(deviation > 0 && fabs(offset) > MAX_OFFSET_IN_DEVIATIONS * deviation))
        return origin;
    double step = pow(10, floor(log10(deviation)));
    return round((origin + offset) / step) * step;
}

static BasePolynomial multiply_polynomials(BasePolynomial a, BasePolynomial b) {
    BasePolynomial product = {a.base, a.degree + b.degree, NEW(dd, a.degree + b.degree + 1)};
    for (int i = 0; i <= a.degree; i++)
        for (int k = 0; k <= b.degree; k++)
            product.coefficients[i + k] =
                dd_add(product.coefficients[i + k], dd_mul(a.coefficients[i], b.coefficients[k]));
    return product;
}

static BasePolynomial add_constant(BasePolynomial polynomial, double constant) {
    size_t size = ((size_t)polynomial.degree + 1) * sizeof(dd);
    polynomial.coefficients = memcpy(host_alloc(size), polynomial.coefficients, size);
    polynomial.coefficients[0] = dd_add(polynomial.coefficients[0], dd_from_double(constant));
    return polynomial;
}

/* Returns the SQL `value` as a polynomial in a base with `center`. */
static BasePolynomial create_base(const SqlVariables *variables, const char *value, double center) {
    const char *base = center == 0 ? value
                                   : format_string("(%s %c %s)", value, center < 0 ? '+' : '-',
                                                   format_number(fabs(center)));
    BasePolynomial polynomial = {dictionary_intern(variables->bases, base, strlen(base)), 1,
                                 NEW(dd, 2)};
    polynomial.coefficients[0] = dd_from_double(center);
    polynomial.coefficients[1] = dd_from_double(1);
    return polynomial;
}

/* Sets the components of `variable` to the powers of `value` minus its origin. */
static void set_powers(SqlVariable *variable, BasePolynomial value) {
    variable->components[0] = add_constant(value, -variable->origin);
    for (int c = 1; c < variable->component_count; c++)
        variable->components[c] =
            multiply_polynomials(variable->components[c - 1], variable->components[0]);
}

static void describe_array_variables(SqlVariables *variables, const SqlWriter *writer) {
    const Design *design = variables->model->design;
    for (int v = 0; v < variables->count; v++) {
        SqlVariable *variable = &variables->items[v];
        *variable = (SqlVariable){.is_required = variables->required_terms[v],
                                  .component_count = 1,
                                  .components = NEW(BasePolynomial, 1)};
        const char *value = format_string(
            "%s::float8",
            writer->get_column(writer->context, design_get_name(design, v + 1), TYPE_NUMBER));
        Moments moments = {};
        moments_add_column(&moments, &design->gram, design->columns[v + 1], CONSTANT_COLUMN);
        set_powers(variable, create_base(variables, value, choose_center(design, moments, 0)));
    }
}

static void describe_category(const SqlVariables *variables, int v, const SqlWriter *writer) {
    const LevelDictionary *levels = variables->levels;
    SqlVariable *variable = &variables->items[v];
    bool is_column = parse_expression(levels->formula->variables[v].source)->kind == AST_NAME;
    const Column *column = is_column ? formula_list_columns(levels->formula, v, 1).items : nullptr;
    variable->key = is_column ? format_level_key(writer, column->name, column->type)
                              : variable_to_sql(levels->formula, v, writer)[0];
    variable->level_cells = NEW(int, level_dictionary_get_cell_count(levels));
    for (int i = 0; i < level_dictionary_get_cell_count(levels); i++) {
        const Cell *cell = &levels->cells[i];
        if (cell->term_index != LEVEL_CELL || cell->variable_index != v)
            continue;
        variable->level_cells[variable->level_count++] = i;
        variables->level_literals[i] =
            format_level_literal(writer, is_column ? cell->label : format_number(cell->sort_key),
                                 is_column ? column->type : TYPE_NUMBER);
    }
}

static void describe_number(const SqlVariables *variables, int v, const SqlWriter *writer) {
    const Formula *formula = variables->levels->formula;
    SqlVariable *variable = &variables->items[v];
    variable->component_count = variable_get_component_count(&formula->variables[v]);
    variable->components = NEW(BasePolynomial, variable->component_count);
    variable->values = variable_to_sql(formula, v, writer);
    if (formula->variables[v].basis_size > 0) {
        for (int c = 0; c < variable->component_count; c++)
            variable->components[c] = create_base(variables, variable->values[c], 0);
        return;
    }
    const Design *design = variables->model->design;
    if (design->unshift != nullptr)
        variable->origin = level_dictionary_get_origin(variables->levels, v);
    double center = choose_center(design, compute_moments(variables, v), variable->origin);
    set_powers(variable, create_base(variables, variable->values[0], center));
}

/* If variable `v` is I(x^k), and x is a variable too, rewrites it as a polynomial in x's base. */
static void share_base_of_power(const SqlVariables *variables, int v) {
    const Formula *formula = variables->levels->formula;
    const char *source = formula->variables[v].source;
    const AstNode *power = parse_expression(source)->first_child;
    if (strncmp(source, "I(", 2) != 0 || power == nullptr || power->kind != AST_POWER)
        return;
    const AstNode *exponent = power->first_child->next_sibling;
    SqlVariable *variable = &variables->items[v];
    if (exponent->kind != AST_NUMBER || exponent->number != floor(exponent->number) ||
        exponent->number < 1 || exponent->number * variable->component_count > MAX_DEGREE)
        return;
    const char *operand = format_string("%s%.*s", power->first_child->kind == AST_GROUP ? "I" : "",
                                        (int)(strrchr(source, '^') - (source + 2)), source + 2);
    for (int other = 0; other < variables->count; other++) {
        const SqlVariable *root = &variables->items[other];
        if (root->component_count == 0 || formula->variables[other].basis_size > 0 ||
            root->components[0].degree != 1 ||
            strcmp(formula->variables[other].source, operand) != 0)
            continue;
        BasePolynomial root_value = add_constant(root->components[0], root->origin);
        BasePolynomial value = root_value;
        for (int k = 1; k < (int)exponent->number; k++)
            value = multiply_polynomials(value, root_value);
        set_powers(variable, value);
        return;
    }
}

SqlVariables sql_variables_create(const Model *model, const SqlWriter *writer) {
    const Design *design = model->design;
    SqlVariables variables = {.model = model,
                              .required_terms = model_find_required_terms(model),
                              .count = design->term_count,
                              .bases = dictionary_create(model)};
    if (design->formula == nullptr) {
        variables.items = NEW(SqlVariable, variables.count);
        describe_array_variables(&variables, writer);
        return variables;
    }
    variables.levels = level_dictionary_read(stats_get_descriptor(design->stats));
    const Formula *formula = variables.levels->formula;
    variables.count = formula->variable_count;
    variables.items = NEW(SqlVariable, variables.count);
    variables.level_literals = NEW(const char *, level_dictionary_get_cell_count(variables.levels));
    const bool *is_required = find_required_variables(formula, variables.required_terms);
    for (int v = 0; v < variables.count; v++) {
        host_check_interrupts();
        variables.items[v].is_required = is_required[v];
        if (!variables.items[v].is_required)
            continue;
        if (formula->variables[v].is_category)
            describe_category(&variables, v, writer);
        else
            describe_number(&variables, v, writer);
    }
    for (int v = 0; v < variables.count; v++)
        if (variables.items[v].component_count > 0 && formula->variables[v].basis_size == 0)
            share_base_of_power(&variables, v);
    return variables;
}
