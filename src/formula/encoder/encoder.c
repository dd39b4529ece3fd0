#include "formula/encoder/encoder.h"

#include <assert.h>

#include "formula/terms/bins.h"

constexpr int COMPUTED = -1;
constexpr int NOT_REQUIRED = -2;

typedef struct VariableEvaluator {
    int input_index; /* or COMPUTED or NOT_REQUIRED */
    Program program;
    DictionaryKey *keys; /* of a computed category, by row */
} VariableEvaluator;

int choose_batch_capacity(int column_count) {
    /* Each row can create a state, and memory is checked between batches. This is 1 MB of sums. */
    constexpr int64_t MAX_SUMS_PER_BATCH = 1 << 17;
    int64_t capacity = MAX_SUMS_PER_BATCH / ((int64_t)column_count * column_count);
    return capacity > MAX_BATCH_ROWS ? MAX_BATCH_ROWS : capacity < 1 ? 1 : (int)capacity;
}

int formula_choose_batch_capacity(const Formula *formula) {
    return choose_batch_capacity(formula->dense_column_count > formula->variable_count
                                     ? formula->dense_column_count
                                     : formula->variable_count);
}

/* Returns `columns`, with the type that each input of `formula` had in the fit. */
static ColumnList get_expected_columns(const Formula *formula, const ColumnList *columns) {
    Column *expected = NEW(Column, columns->count);
    for (int i = 0; i < columns->count; i++) {
        expected[i] = columns->items[i];
        expected[i].type = formula->has_types ? TYPE_NUMBER : TYPE_UNKNOWN;
        expected[i].element_count = 0;
    }
    for (int i = 0; i < formula->input_count; i++) {
        int column = name_index_find(columns->names, formula->inputs[i].name);
        if (column >= 0) {
            expected[column].type = formula->inputs[i].type;
            expected[column].element_count = formula->inputs[i].element_count;
        }
    }
    return (ColumnList){columns->count, expected, columns->names};
}

static void bind_variable(Encoder *encoder, int variable_index) {
    const FormulaVariable *variable = &encoder->formula->variables[variable_index];
    const ColumnList *columns = &encoder->columns;
    VariableEvaluator *evaluator = &encoder->evaluators[variable_index];
    const AstNode *expression = parse_expression(variable->source);
    if (expression->kind == AST_NAME && variable->basis_size == 0) {
        int column = column_list_find(columns, expression);
        check_column_usable(&columns->items[column], expression, !variable->is_category);
        evaluator->input_index = variable->is_category
                                     ? input_list_add_label(&encoder->inputs, column)
                                     : input_list_add(&encoder->inputs, column);
        return;
    }
    Program *program = &evaluator->program;
    *program = variable_compile(variable, columns, &encoder->inputs);
    bool is_input = program->instruction_count == 1 && program->code->opcode == LOAD_INPUT &&
                    !variable->is_category;
    evaluator->input_index = is_input ? program->code->input : COMPUTED;
    if (is_input)
        return;
    program_prepare(program, encoder->capacity);
    if (variable->is_category)
        evaluator->keys = NEW(DictionaryKey, encoder->capacity);
}

static bool is_identity(const Encoder *encoder, const bool *required_terms) {
    const Formula *formula = encoder->formula;
    int response_count = required_terms == nullptr;
    bool matches = !formula_needs_level_dictionary(formula) && encoder->expander->low == nullptr &&
                   formula->offset_count == 0 &&
                   (response_count == 0 || encoder->evaluators[RESPONSE_VARIABLE].input_index == 0);
    for (int t = 0; t < formula->term_count && matches; t++)
        matches =
            (required_terms == nullptr || required_terms[t]) &&
            encoder->evaluators[formula->terms[t].variables[0]].input_index == t + response_count;
    return matches;
}

Encoder *encoder_create(const Formula *formula, const ColumnList *columns,
                        const bool *required_terms, int capacity) {
    assert(capacity >= 1 && capacity <= MAX_BATCH_ROWS);
    Encoder *encoder = NEW(Encoder, 1);
    *encoder = (Encoder){.formula = formula,
                         .columns = get_expected_columns(formula, columns),
                         .inputs = input_list_create(columns),
                         .capacity = capacity,
                         .evaluators = NEW(VariableEvaluator, formula->variable_count)};
    const bool *required_variables = find_required_variables(formula, required_terms);
    bool has_low_words = formula->offset_count > 0 && required_terms == nullptr;
    if (has_low_words)
        encoder->net_response = dd_array_create((size_t)capacity);
    for (int v = 0; v < formula->variable_count; v++) {
        encoder->evaluators[v].input_index = NOT_REQUIRED;
        if (required_variables[v])
            bind_variable(encoder, v);
        has_low_words |= encoder->evaluators[v].program.has_low_word &&
                         !formula->variables[v].is_category && !formula->variables[v].is_offset;
        encoder->has_programs |= encoder->evaluators[v].input_index == COMPUTED;
    }
    encoder->expander =
        term_expander_create(formula, required_terms, required_variables, has_low_words, capacity);
    encoder->is_identity = is_identity(encoder, required_terms);
    return encoder;
}

int encoder_add_input(Encoder *encoder, int column, ColumnType expected, bool needs_label) {
    InputList *inputs = &encoder->inputs;
    /* The items are the encoder's own copy. */
    if (inputs->index_by_column[column] == 0)
        ((Column *)encoder->columns.items)[column].type = expected;
    encoder->is_identity &= input_list_find(inputs, column, 0) != NOT_FOUND;
    return needs_label ? input_list_add_label(inputs, column) : input_list_add(inputs, column);
}

RowBatch row_batch_create(const Encoder *encoder, int input_count, int capacity) {
    bool has_response = encoder == nullptr || encoder->expander->required_terms == nullptr;
    int first_input = has_response ? RESPONSE_COLUMN : FIRST_PREDICTOR_COLUMN;
    int stride = first_input + input_count;
    bool has_keys = false;
    for (int i = 0; i < input_count && encoder != nullptr; i++)
        has_keys |= encoder->inputs.needs_label[i];
    RowBatch batch = {.capacity = capacity,
                      .first_input = first_input,
                      .stride = stride,
                      .numbers = NEW(double, stride *capacity),
                      .keys = has_keys ? NEW(DictionaryKey, capacity * input_count) : nullptr,
                      .formats = has_keys ? NEW(LevelFormat, input_count) : nullptr};
    for (int r = 0; r < capacity; r++)
        batch.numbers[r * stride + CONSTANT_COLUMN] = 1;
    return batch;
}

static Label format_listed_label(const LevelFormat *format, const DictionaryKey *key, double *) {
    double index;
    memcpy(&index, &key->word, sizeof index);
    const char *label = index >= 0 ? ((const char *const *)format->context)[(int)index] : "";
    return (Label){label, strlen(label)};
}

/* Returns where `variable_index` has its values: in `batch`, or on the stack of its program. */
static VariableValues locate_variable(const Encoder *encoder, int variable_index,
                                      const RowBatch *batch) {
    const VariableEvaluator *evaluator = &encoder->evaluators[variable_index];
    const Program *program = &evaluator->program;
    int input_index = evaluator->input_index;
    if (input_index == COMPUTED)
        return (VariableValues){
            .hi = program->stack.hi,
            .lo = program->has_low_word ? program->stack.lo : nullptr,
            .row_stride = 1,
            .component_stride = program->capacity,
            .keys = evaluator->keys,
            .format =
                program->labels != nullptr
                    ? (LevelFormat){format_listed_label, .context = (const void *)program->labels}
                    : NUMBER_LEVEL_FORMAT};
    VariableValues values = {.hi = row_batch_get_numbers(batch, 0) + input_index,
                             .row_stride = batch->stride};
    if (encoder->formula->variables[variable_index].is_category) {
        values.keys = row_batch_get_keys(batch, input_index);
        values.format = batch->formats[input_index];
    }
    return values;
}

/* Points the expander's variables to their values. */
static void bind_batch(Encoder *encoder, const RowBatch *batch) {
    VariableValues *variables = encoder->expander->variables;
    for (int v = 0; v < encoder->formula->variable_count; v++)
        if (encoder->evaluators[v].input_index != NOT_REQUIRED)
            variables[v] = locate_variable(encoder, v, batch);
    if (encoder->net_response.hi != nullptr) {
        encoder->response = variables[RESPONSE_VARIABLE];
        variables[RESPONSE_VARIABLE] = (VariableValues){
            .hi = encoder->net_response.hi, .lo = encoder->net_response.lo, .row_stride = 1};
    }
    encoder->bound_numbers = batch->numbers;
}

typedef struct BatchInputs {
    ProgramInputs inputs;
    const RowBatch *batch;
    const EncodedRow *rows;
} BatchInputs;

static DictionaryKey get_input_label(const ProgramInputs *inputs, int input, int row_index) {
    const BatchInputs *self = (const BatchInputs *)inputs;
    if (self->rows[row_index].status == ROW_SKIPPED)
        return (DictionaryKey){};
    const DictionaryKey *key = &row_batch_get_keys(self->batch, input)[row_index];
    LevelFormat format = self->batch->formats[input];
    if (format.format_key == nullptr)
        return *key;
    Label label = format_level(format, key, &(double){});
    return create_bytes_key(label.text, label.size);
}

[[gnu::noinline]] static void run_programs(const Encoder *encoder, const RowBatch *batch,
                                           int row_count, EncodedRow *rows) {
    BatchInputs inputs = {
        {row_count, row_batch_get_numbers(batch, 0), batch->stride, get_input_label}, batch, rows};
    for (int v = 0; v < encoder->formula->variable_count; v++) {
        const VariableEvaluator *evaluator = &encoder->evaluators[v];
        if (evaluator->input_index != COMPUTED)
            continue;
        program_run(&evaluator->program, &inputs.inputs);
        const double *results = evaluator->program.stack.hi;
        for (int r = 0; r < row_count && evaluator->keys != nullptr; r++)
            evaluator->keys[r] = create_number_key(results[r]);
        for (int r = 0; r < row_count && evaluator->program.role == ROLE_BINS; r++)
            rows[r].status = results[r] == NO_BIN ? ROW_SKIPPED : rows[r].status;
    }
}

/* Sets the offset of the first `row_count` of `rows`, and subtracts it from their responses. */
[[gnu::noinline]] static void apply_offsets(const Encoder *encoder, int row_count,
                                            EncodedRow *rows) {
    for (int r = 0; r < row_count; r++)
        rows[r].row.offset = 0;
    for (int v = 0; v < encoder->formula->variable_count; v++)
        for (int r = 0; r < row_count && encoder->formula->variables[v].is_offset; r++)
            rows[r].row.offset += get_variable_value(&encoder->expander->variables[v], r, 0).hi;
    for (int r = 0; r < row_count && encoder->net_response.hi != nullptr; r++)
        dd_array_set(encoder->net_response, (size_t)r,
                     dd_sub(get_variable_value(&encoder->response, r, 0),
                            dd_from_double(rows[r].row.offset)));
}

[[gnu::noinline]] void encoder_encode(Encoder *encoder, const RowBatch *batch, int row_count,
                                      EncodedRow *rows) {
    assert(row_count <= encoder->capacity);
    if (encoder->bound_numbers != batch->numbers)
        bind_batch(encoder, batch);
    if (encoder->has_programs)
        run_programs(encoder, batch, row_count, rows);
    if (encoder->formula->offset_count > 0)
        apply_offsets(encoder, row_count, rows);
    term_expander_expand(encoder->expander, 0, row_count, rows);
}
