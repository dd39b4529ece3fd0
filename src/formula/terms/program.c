#include "formula/terms/program.h"

#include "formula/terms/operators.h"

void program_prepare(Program *program, int capacity) {
    program->capacity = capacity;
    program->stack = dd_array_create((size_t)program->slot_count * (size_t)capacity);
    for (const Instruction *instruction = program->code;
         instruction < program->code + program->instruction_count; instruction++)
        if (instruction->opcode == CALL_FUNCTION && instruction->function->prepare != nullptr)
            instruction->function->prepare(instruction->state);
}

static void call_function(const Instruction *instruction, Operands operands) {
    double (*apply)(double) = instruction->function->apply;
    if (apply == nullptr) {
        instruction->function->evaluate(operands, instruction->state);
        return;
    }
    for (size_t r = 0; r < (size_t)operands.row_count; r++)
        operands.slots.hi[r] = apply(operands.slots.hi[r]);
    clear_low_words(operands.slots, operands.row_count);
}

static bool match_label(const Instruction *instruction, const ProgramInputs *inputs,
                        int row_index) {
    DictionaryKey label = inputs->get_label(inputs, instruction->input, row_index);
    if (instruction->opcode == MATCH_LABELS)
        return dictionary_find_key(instruction->labels, &label) != NOT_FOUND;
    DictionaryKey other = inputs->get_label(inputs, instruction->other_input, row_index);
    return dictionary_keys_equal(&label, &other);
}

void program_run(const Program *program, const ProgramInputs *inputs) {
    size_t stride = (size_t)program->capacity;
    int row_count = inputs->row_count;
    for (const Instruction *instruction = program->code;
         instruction < program->code + program->instruction_count; instruction++) {
        DdArray slot = dd_array_slice(program->stack, (size_t)instruction->slot * stride);
        switch (instruction->opcode) {
        case LOAD_INPUT: {
            const double *number = inputs->numbers + instruction->input;
            ptrdiff_t input_stride = inputs->stride;
#pragma GCC unroll 4
            for (int r = 0; r < row_count; r++)
                slot.hi[r] = number[r * input_stride];
            clear_low_words(slot, row_count);
            break;
        }
        case LOAD_NUMBER:
            fill_array(slot, row_count, instruction->number);
            break;
        case MATCH_LABELS:
        case MATCH_INPUTS:
            for (int r = 0; r < row_count; r++)
                dd_array_set(slot, (size_t)r, dd_from_double(match_label(instruction, inputs, r)));
            break;
        case CALL_FUNCTION:
            call_function(instruction, (Operands){slot, stride, row_count});
            break;
        }
    }
}
