#include "formula/terms/program_sql.h"

#include <string.h>

#include "formula/terms/expression.h"

static ColumnKind get_column_kind(ColumnType type) {
    if (is_array_type(type))
        return COLUMN_ARRAY;
    if (is_text_type(type))
        return COLUMN_CATEGORY;
    return type == TYPE_BOOLEAN ? COLUMN_BOOLEAN : COLUMN_NUMBER;
}

ColumnList formula_list_columns(const Formula *formula, int first_variable, int variable_count) {
    Dictionary *names = dictionary_create(NEW(char, 1));
    for (int v = first_variable; v < first_variable + variable_count; v++)
        collect_column_names(parse_expression(formula->variables[v].source), names);
    Column *columns = NEW(Column, names->count);
    for (int i = 0; i < names->count; i++)
        columns[i] = (Column){.name = names->keys[i].data,
                              .type = formula->has_types ? TYPE_NUMBER : TYPE_UNKNOWN};
    for (const FormulaInput *input = formula->inputs;
         input < formula->inputs + formula->input_count; input++) {
        int index = dictionary_find(names, input->name, strlen(input->name));
        if (index != NOT_FOUND) {
            columns[index].type = input->type;
            columns[index].element_count = input->element_count;
        }
    }
    for (int i = 0; i < names->count; i++) {
        columns[i].kind = get_column_kind(columns[i].type);
        columns[i].type_name = get_column_type_name(columns[i].type);
    }
    return column_list_create(columns, names->count);
}

typedef struct Translator {
    const SqlWriter *writer;
    ColumnList columns;
    InputList inputs;
} Translator;

/* Templates repeat their operands, so nesting can make the SQL grow exponentially. */
static void check_sql_size(const Bytes *sql) {
    constexpr size_t MAX_SQL_SIZE = 16 << 20;
    host_check_interrupts();
    if (sql->size > MAX_SQL_SIZE)
        RAISE_ERROR(ERROR_LIMIT_EXCEEDED,
                    .message = format_string("the SQL of one term exceeds %zu bytes", MAX_SQL_SIZE),
                    .hint = "Compute nested functions as columns of a subquery before the fit.");
}

/* Returns `template` with each $1 to $3 replaced by that one of `operands`, and $t by `literal`. */
static char *expand_template(const char *template, char *const *operands, const char *literal) {
    Bytes sql = {};
    for (const char *marker; (marker = strchr(template, '$')) != nullptr; template = marker + 2) {
        bytes_put(&sql, template, (size_t)(marker - template));
        bytes_put_text(&sql, marker[1] == 't' ? literal : operands[marker[1] - '1']);
        check_sql_size(&sql);
    }
    bytes_put_text(&sql, template);
    return sql.data;
}

static const Column *get_input_column(const Translator *translator, int input) {
    return &translator->columns.items[translator->inputs.columns[input]];
}

static char *translate_column(const Translator *translator, int input, const char *template) {
    const Column *column = get_input_column(translator, input);
    const SqlWriter *writer = translator->writer;
    char *operands[] = {(char *)writer->get_column(writer->context, column->name, column->type),
                        format_string("%d", translator->inputs.subscripts[input])};
    return expand_template(template, operands, "");
}

/* SQL orders NaN above every number, so an operand's NaN becomes NULL. */
static char *translate_number(const Translator *translator, int input, bool is_operand) {
    static const char *const templates[LAST_COLUMN_TYPE + 1] = {
        [TYPE_BOOLEAN] = "$1::int::float8",
        [TYPE_DATE] = "(date_part('epoch', $1::date) / 86400)",
        [TYPE_TIMESTAMP] = "date_part('epoch', $1::timestamp)",
        [TYPE_TIMESTAMPTZ] = "date_part('epoch', $1::timestamptz AT TIME ZONE 'UTC')",
        [TYPE_TIME] = "date_part('epoch', $1::time)",
        [TYPE_INTERVAL] = "date_part('epoch', $1::interval)",
        [TYPE_MONEY] = "$1::numeric::float8",
        [TYPE_ARRAY] = "$1[$2]::float8",
        [TYPE_VECTOR] = "($1::real[])[$2]::float8",
    };
    ColumnType type = get_input_column(translator, input)->type;
    const char *template = templates[type] != nullptr ? templates[type] : "$1::float8";
    if (is_operand && (templates[type] == nullptr || type == TYPE_ARRAY))
        template = format_string("nullif(%s, 'NaN')", template);
    return translate_column(translator, input, template);
}

static char *translate_label(const Translator *translator, int input) {
    ColumnType type = get_input_column(translator, input)->type;
    if (type == TYPE_PADDED_TEXT)
        return translate_column(translator, input, "$1::bpchar::text");
    return translate_column(translator, input,
                            type == TYPE_CITEXT ? "lower($1::text)" : "$1::text");
}

static char *translate_match(const Translator *translator, const Instruction *instruction) {
    const SqlWriter *writer = translator->writer;
    Bytes sql = {};
    bytes_printf(&sql, "(%s COLLATE \"C\" = ", translate_label(translator, instruction->input));
    if (instruction->opcode == MATCH_INPUTS) {
        bytes_put_text(&sql, translate_label(translator, instruction->other_input));
    } else {
        bytes_put_text(&sql, "ANY (ARRAY[");
        for (int i = 0; i < instruction->labels->count; i++)
            bytes_printf(&sql, "%s%s", i > 0 ? ", " : "",
                         writer->quote_literal(writer->context, instruction->labels->keys[i].data));
        bytes_put_text(&sql, "]::text[])");
    }
    bytes_put_text(&sql, ")::int::float8");
    return sql.data;
}

static char *translate_call(const Translator *translator, const Instruction *instruction,
                            char *const *operands, int component) {
    const FormulaFunction *function = instruction->function;
    const SqlWriter *writer = translator->writer;
    return expand_template(function->sql != nullptr
                               ? function->sql
                               : function->build_sql(instruction->state, component),
                           operands,
                           instruction->sql_text != nullptr
                               ? writer->quote_literal(writer->context, instruction->sql_text)
                               : "");
}

/* Returns the SQL of `instruction`, for `component` of its result. `slots` has its operands. */
static char *translate_instruction(const Translator *translator, const Instruction *instruction,
                                   char *const *slots, bool is_last, int component) {
    switch (instruction->opcode) {
    case LOAD_INPUT:
        return translate_number(translator, instruction->input, !is_last);
    case LOAD_NUMBER:
        return format_string("%s", format_sql_number(instruction->number));
    case CALL_FUNCTION:
        return translate_call(translator, instruction, slots + instruction->slot, component);
    default:
        return translate_match(translator, instruction);
    }
}

const char **variable_to_sql(const Formula *formula, int variable, const SqlWriter *writer) {
    Translator translator = {.writer = writer,
                             .columns = formula_list_columns(formula, variable, 1)};
    translator.inputs = input_list_create(&translator.columns);
    Program program =
        variable_compile(&formula->variables[variable], &translator.columns, &translator.inputs);
    program_prepare(&program, 1);
    char **slots = NEW(char *, program.slot_count);
    const Instruction *last = program.code + program.instruction_count - 1;
    for (const Instruction *instruction = program.code; instruction < last; instruction++) {
        char *sql = translate_instruction(&translator, instruction, slots, false, 0);
        if (slots[instruction->slot] != nullptr)
            host_free(slots[instruction->slot]);
        slots[instruction->slot] = sql;
    }
    const char **components = NEW(const char *, program.component_count);
    for (int c = 0; c < program.component_count; c++)
        components[c] = translate_instruction(&translator, last, slots, true, c);
    return components;
}
