/* The algebra of terms (Wilkinson and Rogers, 1973), with terms in the order that R gives them. */
#include <string.h>

#include "core/stats/gram.h"
#include "formula/parser/lexer.h"
#include "formula/terms/expression.h"
#include "formula/terms/formula.h"
#include "formula/terms/function_table.h"
#include "formula/terms/literals.h"
#include "formula/terms/variables.h"

/* Limits the work too, because products that add no new terms never reach the term limit. */
constexpr int MAX_EXPANSION_STEPS = 2000000;

typedef struct Expander {
    VariableTable variable_table;
    bool *is_expanded_array;  /* by column */
    int response_input_count; /* the first inputs of `variable_table` */
    Dictionary *terms;        /* keys are ascending arrays of variables */
    bool intercept;
    int step_count;
} Expander;

/* Distinct term indexes, in order of first occurrence. */
typedef Dictionary TermSet;

static TermSet *set_create(const Expander *expander) {
    return dictionary_create(expander->terms);
}

static int set_get_term(const TermSet *set, int i) {
    return *(const int *)set->keys[i].data;
}

static void count_expansion_step(Expander *expander, const AstNode *location) {
    host_check_interrupts();
    if (++expander->step_count > MAX_EXPANSION_STEPS)
        RAISE_ERROR_AT(location, ERROR_LIMIT_EXCEEDED,
                       .message = format_string("expanding the formula takes more than %d steps",
                                                MAX_EXPANSION_STEPS),
                       .hint = "Write each term once.");
}

static void set_add(Expander *expander, TermSet *set, int term, const AstNode *location) {
    count_expansion_step(expander, location);
    if (dictionary_intern(set, &term, sizeof term) == MAX_PREDICTORS)
        RAISE_ERROR_AT(location, ERROR_LIMIT_EXCEEDED,
                       .message =
                           format_string("the formula has more than %d terms", MAX_PREDICTORS),
                       .hint = "Use fewer columns or a lower order of interaction.");
}

static void set_add_all(Expander *expander, TermSet *set, const TermSet *other,
                        const AstNode *location) {
    for (int i = 0; i < other->count; i++)
        set_add(expander, set, set_get_term(other, i), location);
}

static FormulaTerm get_term(const Expander *expander, int term) {
    const DictionaryKey *key = &expander->terms->keys[term];
    return (FormulaTerm){.variable_count = (int)(key->size / sizeof(int)),
                         .variables = (int *)key->data};
}

static int intern_interaction(Expander *expander, int left, int right, const AstNode *location) {
    FormulaTerm a = get_term(expander, left);
    FormulaTerm b = get_term(expander, right);
    int merged[2 * MAX_INTERACTION];
    int merged_count = 0;
    for (int i = 0, j = 0; i < a.variable_count || j < b.variable_count;) {
        int from_a = i < a.variable_count ? a.variables[i] : INT32_MAX;
        int from_b = j < b.variable_count ? b.variables[j] : INT32_MAX;
        merged[merged_count++] = from_a < from_b ? from_a : from_b;
        i += from_a <= from_b;
        j += from_b <= from_a;
    }
    if (merged_count > MAX_INTERACTION)
        RAISE_ERROR_AT(
            location, ERROR_LIMIT_EXCEEDED,
            .message = format_string("an interaction has more than %d variables", MAX_INTERACTION),
            .hint = "Compute the product as a column of a subquery.");
    return dictionary_intern(expander->terms, merged, (size_t)merged_count * sizeof(int));
}

static TermSet *set_multiply(Expander *expander, const TermSet *a, const TermSet *b,
                             const AstNode *location) {
    TermSet *product = set_create(expander);
    for (int i = 0; i < a->count; i++)
        for (int j = 0; j < b->count; j++)
            set_add(expander, product,
                    intern_interaction(expander, set_get_term(a, i), set_get_term(b, j), location),
                    location);
    return product;
}

static TermSet *set_subtract(Expander *expander, const TermSet *set, const TermSet *excluded,
                             const AstNode *location) {
    TermSet *difference = set_create(expander);
    for (int i = 0; i < set->count; i++)
        if (dictionary_find(excluded, set->keys[i].data, sizeof(int)) == NOT_FOUND)
            set_add(expander, difference, set_get_term(set, i), location);
    return difference;
}

/* Returns the interaction of all terms in `set`, within which the operator `/` nests. */
static TermSet *set_multiply_all(Expander *expander, const TermSet *set, const AstNode *location) {
    TermSet *product = set_create(expander);
    if (set->count > 0) {
        int term = set_get_term(set, 0);
        for (int i = 1; i < set->count; i++)
            term = intern_interaction(expander, term, set_get_term(set, i), location);
        set_add(expander, product, term, location);
    }
    return product;
}

/* As terms, x^2, x:x and x*x all expand to x. They are rejected as a likely mistake for I(x^2). */
[[noreturn]] static void raise_self_interaction(const Expander *expander, const TermSet *set,
                                                const AstNode *operand, double order) {
    int index = get_term(expander, set_get_term(set, 0)).variables[0];
    const VariableEntry *entry = &expander->variable_table.entries[index];
    /* A column's name lacks its quotes, and a call's source can have placeholders. */
    const char *source =
        entry->expression->kind == AST_NAME ? entry->variable.source : entry->variable.name;
    RAISE_ERROR_AT(
        operand, ERROR_SYNTAX,
        .message = format_string("the interaction of %s with itself is not a power", source),
        .hint = format_string("For that power alone, write I(%s^%g). For all powers up to it, "
                              "write poly(%s, %g).",
                              source, order, source, order));
}

static bool contains_dot(const AstNode *node) {
    bool found = node->kind == AST_DOT;
    for (const AstNode *operand = node->first_child; operand && !found;
         operand = operand->next_sibling)
        found = contains_dot(operand);
    return found;
}

/* Returns whether `set`, the expansion of `node`, is one variable that does not come from a dot. */
static bool is_single_variable(const Expander *expander, const TermSet *set, const AstNode *node) {
    return set->count == 1 && get_term(expander, set_get_term(set, 0)).variable_count == 1 &&
           !contains_dot(node);
}

/* Returns the result of the operator before `operand`. Takes ownership of `left` and `right`. */
static TermSet *apply_set_operator(Expander *expander, TermSet *left, TermSet *right,
                                   const AstNode *operand) {
    TermSet *result = left;
    TermSet *product = nullptr;
    switch (operand->operator_symbol) {
    case '+':
        set_add_all(expander, left, right, operand);
        break;
    case '-':
        result = set_subtract(expander, left, right, operand);
        break;
    case SYMBOL_IN:
        result = set_multiply(expander, left, set_multiply_all(expander, right, operand), operand);
        break;
    case ':':
        result = set_multiply(expander, left, right, operand);
        break;
    case '*':
        product = set_multiply(expander, left, right, operand);
        set_add_all(expander, left, right, operand);
        break;
    default:
        product = set_multiply(expander, set_multiply_all(expander, left, operand), right, operand);
    }
    if (product != nullptr) {
        set_add_all(expander, left, product, operand);
        dictionary_free(product);
    }
    if (result != left)
        dictionary_free(left);
    dictionary_free(right);
    return result;
}

/* The operator context of a subexpression, which determines the meaning of the terms 0 and 1. */
typedef enum TermContext { CONTEXT_ADDED, CONTEXT_REMOVED, CONTEXT_MULTIPLIED } TermContext;

static void add_term(Expander *expander, TermSet *set, const AstNode *node, TermContext context) {
    TermVariables variables = variable_table_add(&expander->variable_table, node);
    if (expander->variable_table.entries[variables.indexes[0]].variable.is_offset) {
        if (context != CONTEXT_ADDED)
            RAISE_ERROR_AT(node, ERROR_SYNTAX,
                           .message = "offset() cannot be removed or be part of an interaction",
                           .hint = "Add it by itself, as in y ~ x + offset(-a * b).");
        return;
    }
    int term = dictionary_intern(expander->terms, &variables.indexes[0], sizeof(int));
    if (variables.count > 1)
        term = intern_interaction(
            expander, term, dictionary_intern(expander->terms, &variables.indexes[1], sizeof(int)),
            node);
    set_add(expander, set, term, node);
}

/* Returns whether the response reads element `subscript` of `column`, or for 0 the column. */
static bool is_in_response(const Expander *expander, int column, int subscript) {
    int input = input_list_find(&expander->variable_table.inputs, column, subscript);
    return input != NOT_FOUND && input < expander->response_input_count;
}

/* Adds the term of element `subscript` of column `index`, or of the column if that is 0. */
static void add_input(Expander *expander, TermSet *set, int index, int subscript,
                      const AstNode *location) {
    if (location->kind == AST_DOT && is_in_response(expander, index, subscript))
        return;
    AstNode *name = NEW(AstNode, 1);
    *name = (AstNode){.kind = subscript > 0 ? AST_ELEMENT : AST_NAME,
                      .formula = location->formula,
                      .offset = location->offset,
                      .text = expander->variable_table.context->columns->items[index].name,
                      .number = subscript};
    /* Counts as several steps, because adding a variable allocates memory. */
    expander->step_count += subscript > 0 ? 128 : 16;
    add_term(expander, set, name, CONTEXT_ADDED);
}

/*
 * Adds the terms of column `index`, which `location` names: one, or one for each element. If they
 * `are_removed`, only the elements that have occurred matter, however long the array is.
 */
static void add_column(Expander *expander, TermSet *set, int index, const AstNode *location,
                       bool are_removed) {
    const Column *column = &expander->variable_table.context->columns->items[index];
    const InputList *inputs = &expander->variable_table.inputs;
    if (column->kind != COLUMN_ARRAY) {
        add_input(expander, set, index, 0, location);
    } else if (are_removed) {
        for (int i = 0; i < inputs->count; i++) {
            count_expansion_step(expander, location);
            if (inputs->columns[i] == index)
                add_input(expander, set, index, inputs->subscripts[i], location);
        }
    } else {
        expander->is_expanded_array[index] = true;
        /* Two elements that no array has stand for an unknown number of them. */
        int last = column->element_count > 0 ? column->element_count : UNKNOWN_ARRAY_LENGTH;
        for (int before = column->element_count > 0 ? 0 : last - 2; before < last; before++)
            add_input(expander, set, index, before + 1, location);
    }
}

/* Returns whether `node` is the name of `column`, or a sum in parentheses that has it. */
static bool names_column(Expander *expander, const AstNode *node, int column) {
    count_expansion_step(expander, node);
    const ColumnList *columns = expander->variable_table.context->columns;
    if (node->kind == AST_NAME)
        return name_index_find(columns->names, node->text) == column;
    bool is_found = false;
    if (node->kind == AST_GROUP || is_chain_of(node, '+'))
        for (const AstNode *child = node->first_child; child; child = child->next_sibling)
            is_found = child->operator_symbol == '-'
                           ? false
                           : is_found || names_column(expander, child, column);
    return is_found;
}

/* Returns whether `dot` excludes `column`. A removed array may be too long to be expanded. */
static bool is_excluded_from_dot(Expander *expander, const AstNode *dot, int column) {
    const Column *item = &expander->variable_table.context->columns->items[column];
    for (const AstNode *later = dot->next_sibling; later && item->kind == COLUMN_ARRAY;
         later = later->next_sibling)
        if (later->operator_symbol == '-' && names_column(expander, later, column))
            return true;
    return item->is_reserved;
}

/* Adds the terms of `node`, a dot or a name. */
static void add_columns(Expander *expander, TermSet *set, const AstNode *node,
                        TermContext context) {
    const ColumnList *columns = expander->variable_table.context->columns;
    bool are_removed = context == CONTEXT_REMOVED || node->operator_symbol == '-';
    if (node->kind == AST_NAME)
        add_column(expander, set, column_list_find(columns, node), node, are_removed);
    for (int i = 0; i < columns->count && node->kind == AST_DOT; i++)
        if (!is_excluded_from_dot(expander, node, i))
            add_column(expander, set, i, node, are_removed);
}

static TermContext negate_context(TermContext context) {
    if (context == CONTEXT_MULTIPLIED)
        return context;
    return context == CONTEXT_ADDED ? CONTEXT_REMOVED : CONTEXT_ADDED;
}

static TermSet *expand_node(Expander *expander, const AstNode *node, TermContext context);

static TermSet *expand_chain(Expander *expander, const AstNode *chain, TermContext context) {
    char operator_symbol = chain->first_child->next_sibling->operator_symbol;
    if (operator_symbol != '+' && operator_symbol != '-')
        context = CONTEXT_MULTIPLIED;
    TermSet *set = expand_node(expander, chain->first_child, context);
    for (const AstNode *operand = chain->first_child->next_sibling; operand;
         operand = operand->next_sibling) {
        if (operand->operator_symbol == SYMBOL_MODULO ||
            (operand->operator_symbol == SYMBOL_IN && is_call_of(operand, "c")))
            RAISE_ERROR_AT(chain, ERROR_SYNTAX,
                           .message = format_string("among terms, %s is not arithmetic",
                                                    get_symbol_text(operand->operator_symbol)),
                           .hint = "Put it in I(), as in I(x %% 7) or I(g %in% c('a', 'b')).");
        TermSet *right = expand_node(
            expander, operand, operand->operator_symbol == '-' ? negate_context(context) : context);
        if ((operand->operator_symbol == ':' || operand->operator_symbol == '*') &&
            operand == chain->first_child->next_sibling &&
            is_single_variable(expander, set, chain->first_child) &&
            is_single_variable(expander, right, operand) &&
            set_get_term(set, 0) == set_get_term(right, 0))
            raise_self_interaction(expander, set, operand, 2);
        set = apply_set_operator(expander, set, right, operand);
    }
    return set;
}

static TermSet *expand_power(Expander *expander, const AstNode *power) {
    const AstNode *order = power->first_child->next_sibling;
    if (order->kind != AST_NUMBER || order->number < 1 || order->number != floor(order->number))
        RAISE_ERROR_AT(
            order, ERROR_SYNTAX, .message = "the power of terms must be a positive integer",
            .hint = "(a + b + c)^2 gives two-way interactions. For arithmetic, write I(x^0.5).");
    TermSet *base = expand_node(expander, power->first_child, CONTEXT_MULTIPLIED);
    if (order->number > 1 && is_single_variable(expander, base, power->first_child))
        raise_self_interaction(expander, base, power, order->number);
    TermSet *set = base;
    for (int i = 1; i < order->number && i < base->count; i++) {
        TermSet *product = set_multiply(expander, base, set, power);
        if (set != base)
            dictionary_free(set);
        set = product;
    }
    if (set != base)
        dictionary_free(base);
    return set;
}

[[noreturn]] static void raise_invalid_term(const AstNode *node, TermContext context) {
    RAISE_ERROR_AT(node, ERROR_SYNTAX,
                   .message = format_string(
                       "invalid formula term: expected a column name, a function call%s, found %s",
                       context == CONTEXT_MULTIPLIED ? " or \".\"" : ", \".\", 0 or 1",
                       describe_token(read_token(node->formula, node->offset), "the end")),
                   .hint = "Put arithmetic in I(), as in I(2 * x), and names in double quotes.");
}

static TermSet *expand_node(Expander *expander, const AstNode *node, TermContext context) {
    if (node->kind == AST_GROUP && is_chain_of(node->first_child, '|'))
        RAISE_ERROR_AT(node, ERROR_UNSUPPORTED, .message = "formulas have no random effects",
                       .hint = "For fixed effects, call linreg_fit('y ~ x | g', t.*). For \"or\", "
                               "write I(a | b).");
    bool is_condition = is_logical_node(node->kind == AST_GROUP ? node->first_child : node);
    if (node->kind == AST_GROUP && !is_condition)
        return expand_node(expander, node->first_child, context);
    if (node->kind == AST_CHAIN)
        return expand_chain(expander, node, context);
    if (node->kind == AST_POWER)
        return expand_power(expander, node);

    TermSet *set = set_create(expander);
    if (node->kind == AST_CALL || node->kind == AST_ELEMENT ||
        (node->kind == AST_GROUP && is_condition))
        add_term(expander, set, node, context);
    else if (node->kind == AST_NAME || node->kind == AST_DOT)
        add_columns(expander, set, node, context);
    else if (node->kind == AST_NEGATION && context != CONTEXT_MULTIPLIED)
        dictionary_free(expand_node(expander, node->first_child, negate_context(context)));
    else if (node->kind == AST_NUMBER && context != CONTEXT_MULTIPLIED &&
             (node->number == 0 || node->number == 1))
        expander->intercept = (node->number == 1) == (context == CONTEXT_ADDED);
    else
        raise_invalid_term(node, context);
    return set;
}

/* Stores in `formula` the columns of `inputs` that are not plain numbers. */
static void collect_inputs(Formula *formula, const Expander *expander, const InputList *inputs,
                           const InputList *transformed_inputs) {
    formula->has_types = true;
    formula->inputs = NEW(FormulaInput, inputs->count);
    for (int i = 0; i < inputs->count; i++) {
        int index = inputs->columns[i];
        const Column *column = &expander->variable_table.context->columns->items[index];
        if (column->type == TYPE_NUMBER || inputs->index_by_column[index] != i + 1)
            continue;
        int length = column->element_count > 0 ? column->element_count : UNKNOWN_ARRAY_LENGTH;
        FormulaInput input = {column->name, column->type,
                              transformed_inputs->index_by_column[index] == 0,
                              expander->is_expanded_array[index] ? length : 0};
        formula->needs_array_lengths |= input.element_count == UNKNOWN_ARRAY_LENGTH;
        formula->inputs[formula->input_count++] = input;
    }
}

/* Stores in `formula` the terms of `set`, and the variables and inputs that they use, in order. */
static void collect_terms_and_variables(Formula *formula, const Expander *expander,
                                        const TermSet *set) {
    const VariableTable *table = &expander->variable_table;
    int entry_count = table->keys->count;
    int *variable_map = NEW(int, entry_count);
    formula->term_count = set->count;
    formula->terms = NEW(FormulaTerm, set->count);
    for (int t = 0; t < set->count; t++) {
        formula->terms[t] = get_term(expander, set_get_term(set, t));
        for (int k = 0; k < formula->terms[t].variable_count; k++)
            variable_map[formula->terms[t].variables[k]] = 1;
    }

    formula->variables = NEW(FormulaVariable, entry_count);
    InputList inputs = input_list_create(table->context->columns);
    InputList transformed_inputs = input_list_create(table->context->columns);
    for (int v = 0; v < entry_count; v++) {
        const VariableEntry *entry = &table->entries[v];
        FormulaVariable variable = entry->variable;
        if (v != RESPONSE_VARIABLE && variable_map[v] == 0 && !variable.is_offset)
            continue;
        table->context->constant_count = 0;
        Program program = variable_table_compile(table, v, &inputs);
        table->context->constant_count = 0;
        if (entry->expression->kind != AST_NAME || variable.is_category || variable.is_offset)
            variable_table_compile(table, v, &transformed_inputs);
        variable.precision = variable.is_category ? PRECISION_FLOAT8 : program.precision;
        variable_map[v] = formula->variable_count++;
        formula->variables[variable_map[v]] = variable;
        formula->converts_units |= program.converts_units;
        /* The response column is then a difference, so its unit cannot be converted. */
        for (int i = 0; i < expander->response_input_count && variable.is_offset; i++)
            input_list_add(&transformed_inputs, table->inputs.columns[i]);
    }
    collect_inputs(formula, expander, &inputs, &transformed_inputs);
    for (int t = 0; t < set->count; t++)
        for (int k = 0; k < formula->terms[t].variable_count; k++)
            formula->terms[t].variables[k] = variable_map[formula->terms[t].variables[k]];
}

const char *formula_pin_time_zone(const char *text) {
    if (find_symbol(text, "@").kind != TOKEN_END)
        return text;
    for (Token token = read_token(text, 0), next; token.kind != TOKEN_END; token = next) {
        next = read_next_token(token);
        bool is_call = token.kind == TOKEN_NAME && is_symbol_in(next, "(");
        if (is_call ? is_date_part(token.text) : token.text != nullptr && has_iso_date(token.text))
            return format_string("%s@%s", text, quote_text(host_get_time_zone_name(), '\''));
    }
    return text;
}

Formula *formula_create(const char *text, const ColumnList *columns) {
    return formula_create_with_parameters(text, columns, nullptr);
}

Formula *formula_create_with_parameters(const char *text, const ColumnList *columns,
                                        SampleParameters *parameters) {
    const AstNode *response = parse_formula(text);
    const AstNode *zone = response->next_sibling->next_sibling;
    ExpressionContext context = {.columns = columns,
                                 .time_zone = zone != nullptr ? zone->text : nullptr,
                                 .sample_parameters = parameters};
    Formula *formula = NEW(Formula, 1);
    Expander expander = {.variable_table = variable_table_create(&context),
                         .is_expanded_array = NEW(bool, columns->count),
                         .terms = dictionary_create(formula),
                         .intercept = true};
    if (is_chain_of(response, '+'))
        RAISE_ERROR_AT(
            response, ERROR_SYNTAX, .message = "expected one response in the formula, found a sum",
            .hint = "For a sum, write I(a + b). For several responses, use linreg_multi.");
    int initial_parameter_count = parameters != nullptr ? parameters->count : 0;
    variable_table_add_response(&expander.variable_table, response);
    expander.response_input_count = expander.variable_table.inputs.count;

    const TermSet *terms = expand_node(&expander, response->next_sibling, CONTEXT_ADDED);
    /* Removed terms need no parameters. The others append theirs when they are compiled again. */
    if (parameters != nullptr)
        parameters->count = initial_parameter_count;
    collect_terms_and_variables(formula, &expander, terms);
    formula->has_intercept = expander.intercept;
    formula_finish(formula);
    for (int t = 0; t < formula->term_count; t++)
        if ((formula->terms[t].variable_count == 1 || formula->offset_count > 0) &&
            formula->terms[t].variables[0] == RESPONSE_VARIABLE)
            RAISE_ERROR_AT(response, ERROR_SYNTAX,
                           .message = "the response is also a term of the formula",
                           .hint = "Remove it from the right-hand side.");
    formula->text = zone != nullptr ? format_string("%.*s", (int)zone->offset, text) : text;
    return formula;
}
