/* A compiled expression: code for a machine whose stack slots have a double-double for each row. */
#pragma once

#include "core/base/dictionary.h"
#include "core/stats/stats.h"
#include "formula/terms/function.h"

typedef enum Opcode : uint8_t {
    LOAD_INPUT,
    LOAD_NUMBER,
    MATCH_LABELS, /* 1 if the label of `input` is one of `labels`, otherwise 0 */
    MATCH_INPUTS, /* 1 if `input` and `other_input` have the same label, otherwise 0 */
    CALL_FUNCTION,
} Opcode;

typedef struct Instruction {
    Opcode opcode;
    int slot; /* of the result, and of a function's first operand */
    int input;
    union {
        double number;
        const Dictionary *labels;
        int other_input;
        struct {
            const FormulaFunction *function;
            void *state;
            const char *sql_text;
        };
    };
} Instruction;

typedef struct Program {
    const char *name;   /* the canonical text of the expression, with R's spacing */
    const char *source; /* the same, but independent of the session and of the other rows */
    int instruction_count;
    Instruction *code;
    int slot_count;
    bool converts_units; /* whether it combines temporal types of different units */
    /* Of the result: */
    FunctionRole role;
    int component_count;
    const char *const *labels; /* by value, for a condition or bins; otherwise null */
    bool has_low_word;
    Precision precision;
    /* Set by program_prepare. The result has component c of row r at index c * capacity + r. */
    int capacity;
    DdArray stack;
} Program;

/* Prepares `program` to run on up to `capacity` rows at a time. */
void program_prepare(Program *program, int capacity);

typedef struct ProgramInputs {
    int row_count;
    const double *numbers; /* input i of row r is at index r * stride + i */
    ptrdiff_t stride;
    /* Returns the UTF-8 label of `input` in row `row_index`. */
    DictionaryKey (*get_label)(const struct ProgramInputs *inputs, int input, int row_index);
} ProgramInputs;

/* Evaluates `program` on `inputs`. The result replaces the start of its stack. */
void program_run(const Program *program, const ProgramInputs *inputs);
