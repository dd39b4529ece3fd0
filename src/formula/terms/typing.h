/* The static types of subexpressions, and the rules that give a function's from its operands'. */
#pragma once

#include "formula/terms/columns.h"
#include "formula/terms/function.h"

typedef struct StaticType {
    ColumnType type;
    Precision precision;
    bool has_low_word;
    bool is_condition;
} StaticType;

/* Returns whether the last two operands of a function with `rule` need a common unit. */
static inline bool rule_needs_common_unit(TypeRule rule) {
    return rule == RULE_SUM || rule == RULE_DIFFERENCE || rule == RULE_CHOICE ||
           rule == RULE_COMPARISON;
}

/* Returns the type of `function`, whose last two operands, or only one, are `left` and `right`. */
StaticType infer_result_type(const FormulaFunction *function, StaticType left, StaticType right);
