#include "formula/terms/expression.h"

#include <assert.h>
#include <string.h>

#include "formula/parser/lexer.h"
#include "formula/terms/function_table.h"
#include "formula/terms/literals.h"
#include "formula/terms/typing.h"

typedef struct Compiler {
    ExpressionContext *context;
    InputList *inputs; /* null in a constant argument, which cannot read a column */
    const AstNode *root;
    Bytes code;
    Program program;
} Compiler;

/* A compiled subexpression. `name` and `source` are as in Program. */
typedef struct Operand {
    StaticType type;
    bool depends_on_sample;
    Bytes name;
    Bytes source;
} Operand;

static void append_text(Operand *operand, const char *text) {
    bytes_put_text(&operand->name, text);
    bytes_put_text(&operand->source, text);
}

/* Appends `prefix` and the text of `part` to `operand`, and frees that text. */
static void append_operand(Operand *operand, const char *prefix, const Operand *part) {
    append_text(operand, prefix);
    bytes_put_text(&operand->name, part->name.data);
    bytes_put_text(&operand->source, part->source.data);
    operand->depends_on_sample |= part->depends_on_sample;
    host_free(part->name.data);
    host_free(part->source.data);
}

static void reserve_slots(Compiler *compiler, int count) {
    if (count > compiler->program.slot_count)
        compiler->program.slot_count = count;
}

static void emit_instruction(Compiler *compiler, Instruction instruction) {
    bytes_put(&compiler->code, &instruction, sizeof instruction);
    reserve_slots(compiler, instruction.slot + 1);
}

static Program finish_program(const Compiler *compiler, const Operand *result) {
    static const char *const CONDITION_LABELS[] = {"false", "true"};
    Program program = compiler->program;
    program.name = result->name.data;
    program.source = result->source.data;
    program.code = (Instruction *)compiler->code.data;
    program.instruction_count = (int)(compiler->code.size / sizeof(Instruction));
    program.component_count += program.component_count == 0;
    program.labels = result->type.is_condition ? CONDITION_LABELS : program.labels;
    program.has_low_word = result->type.has_low_word;
    program.precision = result->type.precision;
    return program;
}

/* Emits SQL's cast of `operand` in `slot`, for use with an operand of type `other`. */
static void emit_cast(Compiler *compiler, StaticType *operand, int slot, ColumnType other) {
    ColumnType original = operand->type;
    if (operand->type == TYPE_DATE && is_temporal_type(other) && other != TYPE_DATE) {
        emit_instruction(compiler,
                         (Instruction){CALL_FUNCTION, slot, .function = &DATE_TO_TIMESTAMP});
        operand->type = TYPE_TIMESTAMP;
    }
    if (operand->type == TYPE_TIMESTAMP && other == TYPE_TIMESTAMPTZ) {
        emit_instruction(compiler,
                         (Instruction){CALL_FUNCTION, slot, .function = &TIMESTAMP_TO_TIMESTAMPTZ});
        operand->type = TYPE_TIMESTAMPTZ;
    }
    operand->has_low_word |= operand->type != original;
    compiler->program.converts_units |= operand->type != original;
}

/* Emits `call` on the `count` operands of `types` from `slot`. Returns the type of the result. */
static StaticType emit_call(Compiler *compiler, const FormulaCall *call, int slot,
                            const StaticType *types, int count) {
    const FormulaFunction *function = call->function;
    assert(count >= 1);
    StaticType left = types[count > 1 ? count - 2 : 0];
    StaticType right = types[count - 1];
    if (rule_needs_common_unit(function->rule)) {
        ColumnType original_left = left.type;
        emit_cast(compiler, &left, slot + count - 2, right.type);
        emit_cast(compiler, &right, slot + count - 1, original_left);
    }
    if (function->apply != nullptr || function->evaluate != nullptr)
        emit_instruction(compiler, (Instruction){CALL_FUNCTION, slot, .function = function,
                                                 .state = call->state, .sql_text = call->sql_text});
    return infer_result_type(function, left, right);
}

/* Emits the operator `symbol` on the `count` operands of `types` from `slot`. */
static StaticType emit_operator(Compiler *compiler, char symbol, int slot, const StaticType *types,
                                int count) {
    return emit_call(compiler, &(FormulaCall){.function = find_operator(symbol, count)}, slot,
                     types, count);
}

[[noreturn]] static void raise_not_arithmetic(const AstNode *node, size_t offset) {
    RAISE_ERROR(ERROR_SYNTAX, .formula = node->formula, .offset = offset,
                .message = "only columns, numbers, functions and operators can stand in arithmetic",
                .hint = "A column's name takes double quotes or backticks. Single quotes enclose a "
                        "level or a date to compare with, as in I(region == 'west').");
}

static Operand compile_number(Compiler *compiler, int slot, double value, const char *name) {
    emit_instruction(compiler, (Instruction){LOAD_NUMBER, slot, .number = value});
    Operand operand = {.type.type = TYPE_NUMBER};
    bytes_put_text(&operand.source, format_constant(value));
    bytes_put_text(&operand.name, name != nullptr ? name : operand.source.data);
    return operand;
}

const char *quote_column_name(const char *name) {
    return is_plain_name(name) ? name : quote_text(name, '"');
}

/* Returns the columns that names can refer to, or null in a constant argument. */
static const ColumnList *get_visible_columns(const Compiler *compiler) {
    return compiler->inputs != nullptr ? compiler->context->columns : nullptr;
}

static Operand compile_column(Compiler *compiler, const AstNode *node, int slot) {
    const ColumnList *columns = get_visible_columns(compiler);
    const NamedConstant *constant = find_named_constant(node);
    if (constant != nullptr &&
        (columns == nullptr || (!constant->is_argument_only && !compiler->context->is_stored &&
                                name_index_find(columns->names, node->text) == NOT_FOUND)))
        return compile_number(compiler, slot, constant->value, constant->name);
    if (columns == nullptr)
        RAISE_ERROR_AT(node, ERROR_SYNTAX,
                       .message =
                           format_string("expected a constant, found the name \"%s\"", node->text),
                       .hint = "Write a number, quoted text, or a list such as c(10, 20).");
    int index = column_list_find(columns, node);
    const Column *column = &columns->items[index];
    int subscript = node->kind == AST_ELEMENT ? (int)node->number : 0;
    check_column_usable(column, node, true);
    emit_instruction(compiler, (Instruction){LOAD_INPUT, slot,
                                             .input = input_list_add_element(compiler->inputs,
                                                                             index, subscript)});
    Operand operand = {.type = {subscript > 0 ? TYPE_NUMBER : column->type, column->precision}};
    append_text(&operand, quote_column_name(column->name));
    if (subscript > 0)
        append_text(&operand, format_string("[%d]", subscript));
    return operand;
}

/* A quoted literal in `node` is a value of `literal_type`. The result goes to `slot`. */
static Operand compile_node(Compiler *compiler, const AstNode *node, int slot,
                            ColumnType literal_type);

/* Returns the value of the constant expression `node`, and appends its text to `name`. */
static double evaluate_constant(ExpressionContext *context, const AstNode *node,
                                ColumnType literal_type, Bytes *name) {
    Compiler compiler = {.context = context};
    Operand operand = compile_node(&compiler, node, 0, literal_type);
    Program program = finish_program(&compiler, &operand);
    program_prepare(&program, 1);
    program_run(&program, &(ProgramInputs){.row_count = 1});
    bytes_put_text(name, program.name);
    double value = program.stack.hi[0];
    if (isnan(value))
        RAISE_ERROR_AT(node, ERROR_INVALID_ARGUMENT,
                       .message = format_string("the constant %s is not a number", program.name),
                       .hint =
                           "Check it for a division by zero or a logarithm of a negative value.");
    return value;
}

/* Collects the elements of a constant argument. */
typedef struct ConstantList {
    ExpressionContext *context;
    ParameterKind kind;
    ColumnType type; /* of the call's first operand */
    Argument *argument;
    Bytes numbers;
    Bytes texts;
    bool has_text;
    Bytes name;
} ConstantList;

static void add_element(ConstantList *list, const AstNode *node, double number, const char *text) {
    constexpr int MAX_CONSTANT_COUNT = 1 << 17;
    if (++list->context->constant_count > MAX_CONSTANT_COUNT)
        RAISE_ERROR_AT(node, ERROR_LIMIT_EXCEEDED,
                       .message = format_string("the formula's lists have more than %d elements",
                                                MAX_CONSTANT_COUNT),
                       .hint = "Use shorter sequences.");
    bytes_put(&list->numbers, &number, sizeof number);
    bytes_put(&list->texts, (const void *)&text, sizeof text);
    list->has_text |= text != nullptr;
    list->argument->count++;
}

static void add_single_constant(ConstantList *list, const AstNode *node) {
    bool needs_text = list->kind == PARAMETER_TEXT || list->kind == PARAMETER_TEXTS;
    bool is_period = list->kind == PARAMETER_PERIOD;
    if (is_text_literal(node, nullptr) &&
        (needs_text || (is_temporal_type(list->type) && list->kind != PARAMETER_NUMBER))) {
        bytes_put_text(&list->name, quote_text(node->text, '\''));
        add_element(list, node,
                    needs_text ? 0 : parse_time_literal(node, list->type, is_period, list->context),
                    node->text);
    } else if (needs_text || is_text_literal(node, nullptr)) {
        RAISE_ERROR_AT(node, ERROR_TYPE_MISMATCH,
                       .message = needs_text ? "expected quoted text in the formula"
                                             : "expected a number in the formula, found text",
                       .hint = "Quote levels, and the dates and intervals that go with a column of "
                               "a temporal type. Write numbers without quotes.");
    } else {
        const NamedConstant *constant = find_named_constant(node);
        list->argument->is_logical = constant != nullptr && constant->is_logical;
        add_element(list, node, evaluate_constant(list->context, node, TYPE_NUMBER, &list->name),
                    nullptr);
    }
}

/* Adds the elements of `node`, which is from:to or seq(from, to, by). */
static void add_sequence(ConstantList *list, const AstNode *node) {
    static const char *const keywords[] = {"from", "to", "by"};
    bool is_call = node->kind == AST_CALL;
    double bounds[] = {NAN, NAN, NAN};
    size_t count = 0;
    bytes_put_text(&list->name, is_call ? "seq(" : "");
    const AstNode *child = node->first_child;
    for (; child != nullptr && count < (is_call ? 3 : 2); child = child->next_sibling, count++) {
        if (child->keyword != nullptr && strcmp(child->keyword, keywords[count]) != 0)
            break;
        bytes_put_text(&list->name, count == 0 ? "" : is_call ? ", " : ":");
        if (child->keyword != nullptr)
            bytes_printf(&list->name, "%s = ", child->keyword);
        bounds[count] = evaluate_constant(list->context, child, TYPE_NUMBER, &list->name);
    }
    bytes_put_text(&list->name, is_call ? ")" : "");
    double step = count == 3 ? bounds[2] : copysign(1, bounds[1] - bounds[0]);
    double step_count = (bounds[1] - bounds[0]) / step;
    if (child != nullptr || !(step_count >= 0) || !isfinite(step_count * step))
        RAISE_ERROR_AT(node, ERROR_SYNTAX, .message = "invalid sequence in the formula",
                       .hint = "Write it as 1:5 or seq(0, 100, by = 10), with finite numbers.");
    /* The tolerance is R's, and admits a last element that rounding has moved past the end. */
    for (int i = 0; i <= step_count + 1e-10; i++) {
        double value = bounds[0] + i * step;
        add_element(list, node, step > 0 ? fmin(value, bounds[1]) : fmax(value, bounds[1]),
                    nullptr);
    }
}

static void add_constants(ConstantList *list, const AstNode *node) {
    bool is_list = list->kind == PARAMETER_VALUES || list->kind == PARAMETER_TEXTS;
    if (is_list && is_call_of(node, "c")) {
        bytes_put_text(&list->name, "c(");
        for (const AstNode *child = node->first_child; child; child = child->next_sibling) {
            bytes_put_text(&list->name, child != node->first_child ? ", " : "");
            add_constants(list, child);
        }
        bytes_put_text(&list->name, ")");
    } else if (list->kind == PARAMETER_VALUES &&
               (is_call_of(node, "seq") || is_chain_of(node, ':'))) {
        add_sequence(list, node);
    } else {
        add_single_constant(list, node);
    }
}

/* Sets the value of `argument`, a constant of `kind` for an operand of `type`. Returns its text. */
static const char *read_constant_argument(ExpressionContext *context, Argument *argument,
                                          ParameterKind kind, ColumnType type) {
    ConstantList list = {.context = context, .kind = kind, .type = type, .argument = argument};
    add_constants(&list, argument->node);
    argument->numbers = (double *)list.numbers.data;
    argument->texts = list.has_text ? (const char **)list.texts.data : nullptr;
    return list.name.data;
}

/* Appends the value of `argument`, a constant of `kind`, to `source`. */
static void print_constant_argument(const Argument *argument, ParameterKind kind, Bytes *source) {
    bool is_list = kind == PARAMETER_VALUES || kind == PARAMETER_TEXTS;
    bytes_put_text(source, is_list ? "c(" : "");
    for (int i = 0; i < argument->count; i++) {
        bytes_put_text(source, i > 0 ? ", " : "");
        if (kind == PARAMETER_TEXT || kind == PARAMETER_TEXTS)
            bytes_put_text(source, quote_text(argument->texts[i], '\''));
        else if (argument->is_logical && !is_list)
            bytes_put_text(source, argument->numbers[i] != 0 ? "TRUE" : "FALSE");
        else
            bytes_put_text(source, format_constant(argument->numbers[i]));
    }
    bytes_put_text(source, is_list ? ")" : "");
}

/* Appends the arguments of `call` to `name`, as they were written. `texts` is by parameter. */
static void print_written_arguments(const FormulaCall *call, const char *const *texts,
                                    Bytes *name) {
    for (const AstNode *node = call->node->first_child; node; node = node->next_sibling) {
        for (int i = 0; i < MAX_PARAMETERS; i++) {
            if (call->arguments[i].node != node)
                continue;
            bytes_put_text(name, node != call->node->first_child ? ", " : "");
            if (node->keyword != nullptr)
                bytes_printf(name, "%s = ", call->function->parameters[i].name);
            bytes_put_text(name, texts[i]);
        }
    }
}

/* Compiles the arguments of `call` from `slot`, and binds it. Returns the number of operands. */
static int compile_arguments(Compiler *compiler, FormulaCall *call, int slot, StaticType *types,
                             Operand *result) {
    const Parameter *parameters = call->function->parameters;
    const char *texts[MAX_PARAMETERS] = {};
    int count = 0;
    for (; parameters[count].name != nullptr && parameters[count].kind == PARAMETER_OPERAND;
         count++) {
        Operand operand = compile_node(compiler, call->arguments[count].node, slot + count,
                                       count > 0 ? types[count - 1].type : TYPE_NUMBER);
        types[count] = operand.type;
        texts[count] = operand.name.data;
        bytes_printf(&result->source, "%s%s", count > 0 ? ", " : "", operand.source.data);
        result->depends_on_sample |= operand.depends_on_sample;
        if (count == 0) {
            call->operand_type = operand.type.type;
            call->operand_source = operand.source.data;
            call->operand_depends_on_sample = operand.depends_on_sample;
        }
    }
    for (int i = count; parameters[i].name != nullptr; i++)
        if (call->arguments[i].node != nullptr)
            texts[i] = read_constant_argument(compiler->context, &call->arguments[i],
                                              parameters[i].kind, call->operand_type);
    print_written_arguments(call, texts, &result->name);
    if (call->function->bind != nullptr)
        call->function->bind(call);
    for (int i = count; parameters[i].name != nullptr; i++) {
        if (call->arguments[i].count == 0)
            continue;
        bytes_printf(&result->source, ", %s = ", parameters[i].name);
        print_constant_argument(&call->arguments[i], parameters[i].kind, &result->source);
    }
    result->depends_on_sample |= call->depends_on_sample;
    return count;
}

static Operand compile_call(Compiler *compiler, const AstNode *node, int slot) {
    const FormulaFunction *function = find_function(node);
    if (function->role >= ROLE_POLY || (function->role != ROLE_SCALAR && node != compiler->root))
        RAISE_ERROR_AT(node, ERROR_SYNTAX,
                       .message = format_string("%s() can only be a term, not part of an "
                                                "expression or the response",
                                                function->name),
                       .hint =
                           "Put the arithmetic inside it, and write a product of terms as a:b.");
    FormulaCall call = match_arguments(function, node);
    call.context = compiler->context;
    Operand result = {};
    append_text(&result, format_string("%s(", function->name));
    StaticType types[MAX_PARAMETERS] = {};
    int count = compile_arguments(compiler, &call, slot, types, &result);
    assert(count >= 1);
    result.type = emit_call(compiler, &call, slot, types, count);
    for (const AstNode *extra = call.arguments[count - 1].node->next_sibling;
         extra != nullptr && function->is_variadic; extra = extra->next_sibling) {
        Operand operand = compile_node(compiler, extra, slot + 1, result.type.type);
        result.type =
            emit_call(compiler, &call, slot, (StaticType[]){result.type, operand.type}, 2);
        append_operand(&result, ", ", &operand);
    }
    append_text(&result, ")");
    if (function->role != ROLE_SCALAR) {
        compiler->program.role = function->role;
        compiler->program.component_count = call.component_count;
        compiler->program.labels = call.labels;
        reserve_slots(compiler, call.component_count);
    }
    return result;
}

/* Returns the index of the column `node` if its values are text, and otherwise NOT_FOUND. */
static int find_text_column(const Compiler *compiler, const AstNode *node) {
    const ColumnList *columns = get_visible_columns(compiler);
    int index = columns != nullptr && node->kind == AST_NAME
                    ? name_index_find(columns->names, node->text)
                    : NOT_FOUND;
    if (index < 0 || !is_text_type(columns->items[index].type))
        return NOT_FOUND;
    check_column_usable(&columns->items[index], node, false);
    return index;
}

/* Returns the levels of `column` that `node` lists, and appends their text to `operand`. */
static const Dictionary *read_levels(Compiler *compiler, const Column *column, const AstNode *node,
                                     bool is_list, Operand *operand) {
    if (!is_list && !is_text_literal(node, compiler->context->columns))
        RAISE_ERROR_AT(node, ERROR_TYPE_MISMATCH,
                       .message = format_string("column \"%s\" has type %s, so it can only be "
                                                "compared with text",
                                                column->name, column->type_name),
                       .hint = "Put a level in single quotes, as in I(region == 'west').");
    ParameterKind kind = is_list ? PARAMETER_TEXTS : PARAMETER_TEXT;
    Argument argument = {.node = node};
    bytes_put_text(&operand->name,
                   read_constant_argument(compiler->context, &argument, kind, TYPE_TEXT));
    Dictionary *labels = dictionary_create(operand->name.data);
    for (int i = 0; i < argument.count; i++) {
        argument.texts[i] = normalize_level(column, argument.texts[i]);
        dictionary_intern(labels, argument.texts[i], strlen(argument.texts[i]));
    }
    print_constant_argument(&argument, kind, &operand->source);
    return labels;
}

/* Compiles the test `symbol` of the text column `index` against `other`. */
static Operand compile_label_test(Compiler *compiler, int index, char symbol, const AstNode *other,
                                  int slot) {
    const Column *columns = compiler->context->columns->items;
    Operand result = {.type = {TYPE_NUMBER, .is_condition = true}};
    append_text(&result, format_string("%s %s ", quote_column_name(columns[index].name),
                                       get_symbol_text(symbol)));
    Instruction instruction = {MATCH_LABELS, slot,
                               .input = input_list_add_label(compiler->inputs, index)};
    int other_index = symbol == SYMBOL_IN ? NOT_FOUND : find_text_column(compiler, other);
    if (other_index != NOT_FOUND) {
        instruction.opcode = MATCH_INPUTS;
        instruction.other_input = input_list_add_label(compiler->inputs, other_index);
        append_text(&result, quote_column_name(columns[other_index].name));
    } else {
        instruction.labels =
            read_levels(compiler, &columns[index], other, symbol == SYMBOL_IN, &result);
    }
    emit_instruction(compiler, instruction);
    if (symbol == SYMBOL_NOT_EQUAL)
        emit_operator(compiler, '!', slot, &result.type, 1);
    return result;
}

/* Applies `%in% list` to `left`, a number in `slot`. */
static void compile_membership(Compiler *compiler, Operand *left, const AstNode *list, int slot) {
    Argument *members = NEW(Argument, 1);
    members->node = list;
    append_text(left, " %in% ");
    bytes_put_text(&left->name, read_constant_argument(compiler->context, members, PARAMETER_VALUES,
                                                       left->type.type));
    print_constant_argument(members, PARAMETER_VALUES, &left->source);
    sort_argument(members);
    FormulaCall call = {.function = find_operator(SYMBOL_IN, 1), .state = members};
    left->type = emit_call(compiler, &call, slot, &left->type, 1);
}

/* Applies the operator `symbol` to `left` in `slot` and `right` after it. */
static void combine_operands(Compiler *compiler, Operand *left, char symbol, const Operand *right,
                             int slot) {
    left->type = emit_operator(compiler, symbol, slot, (StaticType[]){left->type, right->type}, 2);
    bool has_spaces = symbol != '/' && symbol != '^';
    append_text(left, has_spaces ? " " : "");
    append_text(left, get_symbol_text(symbol));
    append_operand(left, has_spaces ? " " : "", right);
}

/* Compiles the first operand of `chain`, or the first two if one's meaning depends on the other. */
static Operand compile_chain_start(Compiler *compiler, const AstNode *chain, int slot,
                                   const AstNode **rest) {
    const AstNode *first = chain->first_child;
    const AstNode *second = first->next_sibling;
    char symbol = second->operator_symbol;
    bool is_equality = symbol == SYMBOL_EQUAL || symbol == SYMBOL_NOT_EQUAL;
    *rest = second->next_sibling;
    int column = is_equality || symbol == SYMBOL_IN ? find_text_column(compiler, first) : NOT_FOUND;
    if (column != NOT_FOUND)
        return compile_label_test(compiler, column, symbol, second, slot);
    column = is_equality ? find_text_column(compiler, second) : NOT_FOUND;
    if (column != NOT_FOUND)
        return compile_label_test(compiler, column, symbol, first, slot);
    if (first->kind == AST_STRING && find_operator(symbol, 2) != nullptr) {
        Operand right = compile_node(compiler, second, slot + 1, TYPE_NUMBER);
        Operand left = compile_node(compiler, first, slot, right.type.type);
        combine_operands(compiler, &left, symbol, &right, slot);
        return left;
    }
    *rest = second;
    return compile_node(compiler, first, slot, TYPE_NUMBER);
}

static Operand compile_chain(Compiler *compiler, const AstNode *chain, int slot) {
    const AstNode *node;
    Operand result = compile_chain_start(compiler, chain, slot, &node);
    for (; node != nullptr; node = node->next_sibling) {
        host_check_interrupts();
        if (node->operator_symbol == SYMBOL_IN) {
            compile_membership(compiler, &result, node, slot);
            continue;
        }
        if (find_operator(node->operator_symbol, 2) == nullptr)
            raise_not_arithmetic(node, node->operator_offset);
        Operand right = compile_node(compiler, node, slot + 1, result.type.type);
        combine_operands(compiler, &result, node->operator_symbol, &right, slot);
    }
    return result;
}

/* Compiles parentheses, a negation or a logical negation. */
static Operand compile_unary(Compiler *compiler, const AstNode *node, int slot) {
    Operand operand = compile_node(compiler, node->first_child, slot, TYPE_NUMBER);
    Operand result = {.type = operand.type};
    const char *prefix = node->kind == AST_GROUP ? "(" : node->kind == AST_NOT ? "!" : "-";
    append_operand(&result, prefix, &operand);
    if (node->kind == AST_GROUP)
        append_text(&result, ")");
    else
        result.type = emit_operator(compiler, prefix[0], slot, &operand.type, 1);
    return result;
}

static Operand compile_node(Compiler *compiler, const AstNode *node, int slot,
                            ColumnType literal_type) {
    if (is_temporal_type(literal_type) && is_text_literal(node, get_visible_columns(compiler)))
        return compile_number(compiler, slot,
                              parse_time_literal(node, literal_type, false, compiler->context),
                              quote_text(node->text, '\''));
    switch (node->kind) {
    case AST_NAME:
    case AST_ELEMENT:
        return compile_column(compiler, node, slot);
    case AST_NUMBER:
        return compile_number(compiler, slot, node->number, nullptr);
    case AST_CALL:
        return compile_call(compiler, node, slot);
    case AST_GROUP:
    case AST_NEGATION:
    case AST_NOT:
        return compile_unary(compiler, node, slot);
    case AST_POWER: {
        Operand base = compile_node(compiler, node->first_child, slot, TYPE_NUMBER);
        Operand exponent =
            compile_node(compiler, node->first_child->next_sibling, slot + 1, TYPE_NUMBER);
        combine_operands(compiler, &base, '^', &exponent, slot);
        return base;
    }
    case AST_CHAIN:
        return compile_chain(compiler, node, slot);
    case AST_STRING:
    case AST_DOT:
        break;
    }
    raise_not_arithmetic(node, node->offset);
}

Program expression_compile(const AstNode *expression, ExpressionContext *context,
                           InputList *inputs) {
    Compiler compiler = {.context = context, .inputs = inputs, .root = expression};
    Operand result = compile_node(&compiler, expression, 0, TYPE_NUMBER);
    return finish_program(&compiler, &result);
}

void require_scalar_result(const Program *program, const AstNode *expression, const char *usage) {
    if (program->role != ROLE_SCALAR)
        RAISE_ERROR_AT(expression, ERROR_SYNTAX,
                       .message = format_string("%s cannot be %s, because it is not one number",
                                                program->name, usage),
                       .hint = "Write it as a term by itself.");
}

void collect_column_names(const AstNode *source, Dictionary *names) {
    if (source->kind == AST_NAME || source->kind == AST_ELEMENT)
        dictionary_intern(names, source->text, strlen(source->text));
    /* In a source, every constant argument has a keyword or is a list. */
    for (const AstNode *child = source->first_child; child; child = child->next_sibling)
        if (child->keyword == nullptr && !is_call_of(child, "c"))
            collect_column_names(child, names);
}
