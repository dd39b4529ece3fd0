#include "formula/fit/replay.h"

#include "formula/fit/instruments.h"
#include "formula/levels/layout.h"

typedef struct Replay {
    RowEncoding encoding;
    const RowStore *store;
    Encoder *encoder;
    InputSlot *slots; /* by input of `encoder` */
    LevelDictionary *levels;
    RowBatch batch;
    EncodedRow rows[RECORD_BATCH_ROWS];
} Replay;

static_assert(RECORD_BATCH_ROWS <= MAX_BATCH_ROWS);

static void load_input(const Replay *replay, const RecordBatch *records, int input) {
    InputSlot slot = replay->slots[input];
    double *restrict numbers = row_batch_get_numbers(&replay->batch, 0) + input;
    ptrdiff_t stride = replay->batch.stride;
    ptrdiff_t count = records->row_count;
    ptrdiff_t record_size = (ptrdiff_t)records->table->record_size;
    if (slot.key_index == NO_INDEX) {
        const double *source = record_batch_get_numbers(records, 0) + slot.number_index;
#pragma GCC unroll 4
        for (ptrdiff_t r = 0; r < count; r++)
            numbers[r * stride] = source[r * (record_size / (ptrdiff_t)sizeof *source)];
        return;
    }
    const uint32_t *source = record_batch_get_keys(records, 0) + slot.key_index;
    const double *values = replay->store->keys[slot.key_index].numbers;
    const DictionaryKey *value_keys = replay->store->keys[slot.key_index].values->keys;
    DictionaryKey *restrict keys = replay->encoder->inputs.needs_label[input]
                                       ? row_batch_get_keys(&replay->batch, input)
                                       : nullptr;
    for (ptrdiff_t r = 0; r < count; r++) {
        uint32_t index = source[r * (record_size / (ptrdiff_t)sizeof *source)];
        numbers[r * stride] = values[index];
        if (keys != nullptr)
            keys[r] = value_keys[index];
    }
}

static void encode_records(RowStage *stage, StoredBatch *batch) {
    Replay *replay = (Replay *)stage;
    int count = batch->row_count;
    for (int input = 0; input < replay->encoder->inputs.count; input++)
        load_input(replay, &batch->records, input);
    if (!replay->encoder->is_identity) {
        for (int r = 0; r < count; r++)
            replay->rows[r].status = ROW_ENCODED;
        encoder_encode(replay->encoder, &replay->batch, count, replay->rows);
    }
    for (int r = 0; r < count; r++)
        batch->rows[r] = replay->rows[r].row;
    int weight_index = replay->encoding.weight_index;
    for (int r = 0; r < count && weight_index != NO_INDEX; r++)
        batch->rows[r].weight = record_batch_get_numbers(&batch->records, r)[weight_index];
    replay->encoding.column_count = replay->levels->column_count;
}

static const Design *create_design(RowEncoding *encoding, const GramView *gram, unsigned flags) {
    const Replay *replay = (const Replay *)encoding;
    Stats *stats = stats_create(level_dictionary_get_descriptor(replay->levels, flags));
    GramView copy = stats_get_gram(stats);
    gram_copy(&copy, gram);
    stats->counts.skipped = replay->store->skipped_count;
    return design_create_from_stats(stats, true);
}

static void choose_references(RowEncoding *encoding, const GramView *gram) {
    const Replay *replay = (const Replay *)encoding;
    const LevelDictionary *levels = replay->levels;
    int variable_count = levels->formula->variable_count;
    const Cell **first_levels = NEW(const Cell *, variable_count);
    const Cell **references = NEW(const Cell *, variable_count);
    for (const Cell *cell = levels->cells;
         cell < levels->cells + level_dictionary_get_cell_count(levels); cell++) {
        if (cell->term_index != LEVEL_CELL)
            continue;
        int v = cell->variable_index;
        if (first_levels[v] == nullptr ||
            compare_levels((const void *)&cell, (const void *)&first_levels[v]) < 0)
            first_levels[v] = cell;
        if (gram->nonzero_count[cell->first_column] > 0 &&
            (references[v] == nullptr ||
             compare_levels((const void *)&cell, (const void *)&references[v]) < 0))
            references[v] = cell;
    }
    for (int v = 0; v < variable_count; v++)
        if (references[v] != nullptr && references[v] != first_levels[v] &&
            replay->encoder->formula->variables[v].reference_level == nullptr)
            levels->formula->variables[v].reference_level = references[v]->label;
}

/* Returns a copy of `formula` whose variables may be changed. */
static Formula *copy_formula(const Formula *formula) {
    Formula *copy = NEW(Formula, 1);
    *copy = *formula;
    copy->variables = memcpy(NEW(FormulaVariable, formula->variable_count), formula->variables,
                             sizeof(FormulaVariable) * (size_t)formula->variable_count);
    return copy;
}

StoredRows replay_rows(const StoredGroup *group, const RowTable *table, const Formula *formula,
                       const CoefficientRole *term_roles) {
    const FitPlan *plan = group->plan;
    int capacity =
        table->row_count < RECORD_BATCH_ROWS ? (int)table->row_count + 1 : RECORD_BATCH_ROWS;
    Encoder *encoder = encoder_create(formula, &plan->columns, nullptr, capacity);
    const InputList *inputs = &encoder->inputs;
    Replay *replay = NEW(Replay, 1);
    replay->encoding =
        (RowEncoding){.stage = {.apply = encode_records},
                      .capacity = capacity,
                      .weight_index = fit_plan_get_number_index(plan, plan->weight_input),
                      .flags = plan->flags,
                      .column_count = formula->dense_column_count,
                      .create_design = create_design,
                      .choose_references = choose_references};
    replay->store = group->store;
    replay->encoder = encoder;
    replay->slots = NEW(InputSlot, inputs->count);
    replay->levels = level_dictionary_create(copy_formula(formula));
    replay->batch = row_batch_create(encoder, inputs->count, capacity);
    if (term_roles != nullptr)
        zero_instrumented_origins(formula, term_roles, replay->levels->origins);
    for (int i = 0; i < inputs->count; i++) {
        int input =
            input_list_find(&plan->encoder->inputs, inputs->columns[i], inputs->subscripts[i]);
        replay->slots[i] = plan->slots[input];
        if (inputs->needs_label[i])
            replay->batch.formats[i] = group->formats[input];
    }
    for (int r = 0; r < capacity; r++) {
        replay->rows[r] = (EncodedRow){.levels = replay->levels,
                                       .miss_action = MISS_ADD,
                                       .row = row_batch_get_row(&replay->batch, r)};
        replay->rows[r].row.weight = 1;
    }
    return (StoredRows){table, &replay->encoding, &replay->encoding.stage};
}

void copy_encodable_rows(StoredRows rows, RowTable *copy) {
    const Replay *replay = (const Replay *)rows.encoding;
    FOR_EACH_BATCH (batch, rows)
        for (int r = 0; r < batch.row_count; r++)
            if (replay->rows[r].status != ROW_SKIPPED)
                row_table_append_copy(copy, &batch.records, r);
}
