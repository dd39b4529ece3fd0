#include "formula/terms/variables.h"

#include <string.h>

#include "formula/terms/function_table.h"
#include "formula/terms/literals.h"

constexpr int MAX_VARIABLES = 2 * MAX_PREDICTORS;

VariableTable variable_table_create(ExpressionContext *context) {
    VariableEntry *entries = NEW(VariableEntry, 1);
    return (VariableTable){context, input_list_create(context->columns), dictionary_create(entries),
                           entries};
}

/* An expression, as the variable that it is if no function such as factor() describes it. */
typedef struct Candidate {
    const AstNode *expression;
    FormulaVariable variable;
    const Column *column; /* null unless the expression is a name */
    Program program;      /* zeroed for a name */
} Candidate;

static Candidate describe_expression(VariableTable *table, const AstNode *expression) {
    Candidate candidate = {.expression = expression};
    if (expression->kind == AST_NAME) {
        const ColumnList *columns = table->context->columns;
        const Column *column = &columns->items[column_list_find(columns, expression)];
        candidate.column = column;
        candidate.variable = (FormulaVariable){.source = quote_column_name(column->name),
                                               .name = column->name,
                                               .is_category = column->kind != COLUMN_NUMBER};
        return candidate;
    }
    Program program = expression_compile(expression, table->context, &table->inputs);
    candidate.program = program;
    candidate.variable =
        (FormulaVariable){.source = program.source,
                          .name = program.name,
                          .is_category = program.labels != nullptr,
                          .basis_size = program.component_count > 1 ? program.component_count : 0,
                          .has_harmonics = program.role == ROLE_HARMONICS};
    return candidate;
}

/* As describe_expression, for an `expression` that `usage` needs as one number. */
static Candidate describe_number(VariableTable *table, const AstNode *expression,
                                 const char *usage) {
    Candidate candidate = describe_expression(table, expression);
    require_scalar_result(&candidate.program, expression, usage);
    candidate.variable.is_category = false;
    return candidate;
}

/* Returns the index of the variable of `candidate`. Its key omits its reference level. */
static int intern_variable(VariableTable *table, const Candidate *candidate) {
    FormulaVariable variable = candidate->variable;
    FormulaVariable identity = variable;
    identity.reference_level = nullptr;
    Bytes key = {};
    variable_write(&identity, &key);
    int new_index = table->keys->count;
    int index = dictionary_intern(table->keys, key.data, key.size);
    host_free(key.data);
    if (index == MAX_VARIABLES)
        RAISE_ERROR_AT(candidate->expression, ERROR_LIMIT_EXCEEDED,
                       .message =
                           format_string("the formula has more than %d terms", MAX_PREDICTORS),
                       .hint = "Use fewer columns.");
    if (index == new_index) {
        RESIZE(table->entries, table->keys->slot_count);
        table->entries[index] = (VariableEntry){variable, candidate->expression};
    } else if (variable.reference_level != nullptr) {
        const char **reference = &table->entries[index].variable.reference_level;
        if (*reference != nullptr && strcmp(*reference, variable.reference_level) != 0)
            RAISE_ERROR_AT(
                candidate->expression, ERROR_SYNTAX,
                .message = format_string("\"%s\" is given two reference levels", variable.name),
                .hint = "Give ref once: it applies to every occurrence of the category.");
        *reference = variable.reference_level;
    }
    return index;
}

void variable_table_add_response(VariableTable *table, const AstNode *response) {
    Candidate candidate = describe_number(table, response, "the response");
    intern_variable(table, &candidate);
    variable_table_compile(table, RESPONSE_VARIABLE, &table->inputs);
}

static Candidate describe_poly(VariableTable *table, FormulaCall *call) {
    const AstNode *degree = call->arguments[POLY_DEGREE].node;
    if (degree->kind != AST_NUMBER || degree->number < 1 || degree->number > MAX_DEGREE ||
        degree->number != floor(degree->number))
        RAISE_ERROR_AT(degree, ERROR_SYNTAX,
                       .message =
                           format_string("poly() needs a whole degree from 1 to %d", MAX_DEGREE),
                       .hint = "Write it as in poly(x, 3).");
    const AstNode *raw = call->arguments[POLY_RAW].node;
    const NamedConstant *flag = raw != nullptr ? find_named_constant(raw) : nullptr;
    if (raw != nullptr && (flag == nullptr || flag->value != 1))
        RAISE_ERROR_AT(raw, ERROR_SYNTAX, .message = "poly() takes an expression and a degree",
                       .hint = "Its powers are always raw, as with raw = TRUE in R.");
    Candidate candidate = describe_number(table, call->arguments[0].node, "in poly()");
    candidate.variable.degree = (int)degree->number;
    if (candidate.expression->kind > AST_GROUP)
        candidate.variable.name = format_string("(%s)", candidate.variable.name);
    return candidate;
}

/* Returns the label of the level of `category` that `node` gives, or null if it is no literal. */
static const char *read_level(const Candidate *category, const AstNode *node) {
    if (node->kind == AST_NEGATION && node->first_child->kind == AST_NUMBER)
        return format_number(0 - node->first_child->number);
    if (node->kind == AST_NUMBER)
        return format_number(node->number);
    if (node->kind != AST_STRING && node->kind != AST_NAME)
        return nullptr;
    if (category->column != nullptr)
        return normalize_level(category->column, node->text);
    bool is_condition = category->program.labels != nullptr && category->program.role != ROLE_BINS;
    return is_condition ? host_fold_case(node->text) : node->text;
}

/* Returns the reference of patsy's Treatment or Treatment(reference) in `call`, or null. */
static const AstNode *get_treatment_reference(const FormulaCall *call) {
    const AstNode *contrast = call->arguments[FACTOR_REFERENCE].node;
    if (contrast == nullptr)
        return nullptr;
    const AstNode *reference = contrast->first_child;
    if ((contrast->kind != AST_NAME && contrast->kind != AST_CALL) ||
        strcmp(host_fold_case(contrast->text), "treatment") != 0 ||
        (reference != nullptr && reference->next_sibling != nullptr))
        raise_invalid_argument(call, FACTOR_REFERENCE, "Treatment, the only coding of categories");
    return reference;
}

static Candidate describe_factor(VariableTable *table, const FormulaCall *call);

/* Describes the first argument of `call` as a category. It can be a call of factor() itself. */
static Candidate describe_category(VariableTable *table, const FormulaCall *call) {
    const AstNode *expression = call->arguments[0].node;
    if (expression->kind == AST_CALL && find_function(expression)->role == ROLE_FACTOR) {
        FormulaCall inner = match_arguments(find_function(expression), expression);
        return describe_factor(table, &inner);
    }
    Candidate candidate = describe_expression(table, expression);
    if (candidate.program.role != ROLE_BINS)
        require_scalar_result(&candidate.program, expression, "a category");
    candidate.variable.is_category = true;
    return candidate;
}

static Candidate describe_factor(VariableTable *table, const FormulaCall *call) {
    Candidate candidate = describe_category(table, call);
    const AstNode *reference = call->function->variant == FACTOR_WITH_CONTRAST
                                   ? get_treatment_reference(call)
                                   : call->arguments[FACTOR_REFERENCE].node;
    if (reference == nullptr)
        return candidate;
    candidate.variable.reference_level = read_level(&candidate, reference);
    if (candidate.variable.reference_level == nullptr)
        raise_invalid_argument(call, FACTOR_REFERENCE, "one level, as a number or quoted text");
    return candidate;
}

/* Sets the omitted levels of `category` to argument `index` of `call`: a level or a list. */
static void read_omitted_levels(Candidate *category, const FormulaCall *call, int index) {
    const AstNode *argument = call->arguments[index].node;
    bool is_list = is_call_of(argument, "c");
    Bytes labels = {};
    for (const AstNode *node = is_list ? argument->first_child : argument; node != nullptr;
         node = is_list ? node->next_sibling : nullptr) {
        const char *label = read_level(category, node);
        if (label == nullptr || ++category->variable.omitted_count > MAX_PREDICTORS)
            raise_invalid_argument(call, index, "a level, or a list of at most 2000 levels");
        bytes_put(&labels, (const void *)&label, sizeof label);
    }
    category->variable.omitted_levels = (const char **)labels.data;
}

static bool is_literal(const AstNode *node) {
    return node->kind == AST_NUMBER || node->kind == AST_STRING || is_call_of(node, "c") ||
           (node->kind == AST_NEGATION && node->first_child->kind == AST_NUMBER);
}

/* As in fixest: i(f) is factor(f), and otherwise i() omits exactly the levels in `ref`. */
static TermVariables add_indicators(VariableTable *table, const FormulaCall *call) {
    Candidate category = describe_category(table, call);
    const AstNode *multiplier = call->arguments[INDICATORS_MULTIPLIER].node;
    if (call->arguments[INDICATORS_REFERENCE].node != nullptr) {
        read_omitted_levels(&category, call, INDICATORS_REFERENCE);
    } else if (multiplier != nullptr && is_literal(multiplier)) {
        read_omitted_levels(&category, call, INDICATORS_MULTIPLIER);
        multiplier = nullptr;
    }
    category.variable.has_fixed_coding =
        multiplier != nullptr || category.variable.omitted_count > 0;
    if (category.variable.has_fixed_coding)
        category.variable.reference_level = nullptr;
    TermVariables variables = {1, {intern_variable(table, &category)}};
    if (multiplier != nullptr) {
        Candidate number = describe_number(table, multiplier, "the second argument of i()");
        /* A second category has all its levels. */
        number.variable.is_category = number.variable.has_fixed_coding =
            number.column != nullptr && number.column->kind == COLUMN_CATEGORY;
        variables.indexes[variables.count++] = intern_variable(table, &number);
    }
    return variables;
}

TermVariables variable_table_add(VariableTable *table, const AstNode *node) {
    const FormulaFunction *function = node->kind == AST_CALL ? find_function(node) : nullptr;
    Candidate candidate;
    if (function == nullptr || function->role < ROLE_POLY) {
        candidate = describe_expression(table, node);
    } else {
        FormulaCall call = match_arguments(function, node);
        if (function->role == ROLE_INDICATORS)
            return add_indicators(table, &call);
        if (function->role == ROLE_POLY)
            candidate = describe_poly(table, &call);
        else if (function->role == ROLE_FACTOR)
            candidate = describe_factor(table, &call);
        else
            candidate = describe_number(table, call.arguments[0].node, "an offset");
        candidate.variable.is_offset = function->role == ROLE_OFFSET;
    }
    return (TermVariables){1, {intern_variable(table, &candidate)}};
}

Program variable_table_compile(const VariableTable *table, int variable, InputList *inputs) {
    const VariableEntry *entry = &table->entries[variable];
    if (entry->expression->kind != AST_NAME || !entry->variable.is_category)
        return expression_compile(entry->expression, table->context, inputs);
    const ColumnList *columns = table->context->columns;
    int column = column_list_find(columns, entry->expression);
    check_column_usable(&columns->items[column], entry->expression, false);
    input_list_add(inputs, column);
    return (Program){};
}
