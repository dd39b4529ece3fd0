#include "formula/terms/typing.h"

static ColumnType get_sum_type(ColumnType left, ColumnType right, bool is_difference) {
    if (!is_temporal_type(left) || !is_temporal_type(right))
        return is_temporal_type(left) ? left : right;
    if (left == right && is_difference)
        return left == TYPE_DATE ? TYPE_NUMBER : TYPE_INTERVAL;
    return left < right ? left : right;
}

/* A multiple of an interval is an interval. */
static ColumnType get_product_type(ColumnType left, ColumnType right) {
    return (left == TYPE_INTERVAL && !is_temporal_type(right)) ||
                   (right == TYPE_INTERVAL && !is_temporal_type(left))
               ? TYPE_INTERVAL
               : TYPE_NUMBER;
}

StaticType infer_result_type(const FormulaFunction *function, StaticType left, StaticType right) {
    TypeRule rule = function->rule;
    bool is_identity = function->apply == nullptr && function->evaluate == nullptr;
    bool is_coarse = left.precision != PRECISION_FLOAT8 || right.precision != PRECISION_FLOAT8;
    Precision relative = is_coarse ? PRECISION_FLOAT4 : PRECISION_FLOAT8;
    switch (rule) {
    case RULE_NUMBER:
        return (StaticType){TYPE_NUMBER, is_identity ? left.precision : relative,
                            .has_low_word = is_identity && left.has_low_word};
    case RULE_LOGARITHM:
        return (StaticType){TYPE_NUMBER,
                            .precision = is_coarse ? PRECISION_LOG_FLOAT4 : PRECISION_FLOAT8};
    case RULE_SAME_TYPE:
        left.is_condition &= is_identity;
        return left;
    case RULE_SUM:
    case RULE_DIFFERENCE:
        return (StaticType){get_sum_type(left.type, right.type, rule == RULE_DIFFERENCE),
                            left.precision == right.precision ? left.precision : PRECISION_FLOAT8,
                            .has_low_word = true};
    case RULE_PRODUCT:
        return (StaticType){get_product_type(left.type, right.type), relative,
                            .has_low_word = true};
    case RULE_QUOTIENT:
        return (StaticType){TYPE_NUMBER, relative, .has_low_word = true};
    case RULE_POWER:
        /* The powers of a real are exact functions of it, so they add no rounding error. */
        return (StaticType){TYPE_NUMBER, .has_low_word = true};
    case RULE_CHOICE:
        return (StaticType){get_sum_type(left.type, right.type, false),
                            get_coarser_precision(left.precision, right.precision),
                            .has_low_word = left.has_low_word || right.has_low_word};
    case RULE_COMPARISON:
    case RULE_CONDITION:
        return (StaticType){TYPE_NUMBER, .is_condition = true};
    case RULE_EXACT:
        break;
    }
    return (StaticType){.type = TYPE_NUMBER};
}
