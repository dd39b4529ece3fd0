#include "formula/terms/scaling.h"

#include "core/base/bytes.h"

enum { SCALE_OPERAND, SCALE_CENTER, SCALE_DIVISOR };

const Parameter SCALE_PARAMETERS[] = {
    [SCALE_OPERAND] = {.name = "x"},
    [SCALE_CENTER] = {"center", PARAMETER_NUMBER, .is_optional = true},
    [SCALE_DIVISOR] = {"scale", PARAMETER_NUMBER, .is_optional = true},
    {},
};

typedef struct Scaling {
    double center;
    double divisor;
} Scaling;

/* Returns whether argument `index` of `call` is TRUE, or is omitted and `default_value` holds. */
static bool is_from_sample(const FormulaCall *call, int index, bool default_value) {
    const Argument *argument = &call->arguments[index];
    return (argument->count == 0 || argument->is_logical) &&
           get_flag_argument(call, index, default_value);
}

/*
 * Sets argument `index` of `call` to a number and returns it: the given one, `statistic` if
 * `from_sample`, or else `neutral_value`. That also replaces a statistic that is 0 or undefined.
 */
static double resolve_argument(FormulaCall *call, int index, bool from_sample,
                               SampleStatistic statistic, double neutral_value) {
    const Argument *argument = &call->arguments[index];
    double value = neutral_value;
    if (from_sample) {
        SampleParameter key = {.statistic = statistic, .lower = -INFINITY, .upper = INFINITY};
        value = get_sample_statistic(call, key, "scale(x, center = 10, scale = 2)");
        value = isfinite(value) && value != 0 ? value : neutral_value;
    } else if (argument->count > 0 && !argument->is_logical) {
        value = argument->numbers[0];
    }
    if (isinf(value) || (index == SCALE_DIVISOR && value == 0))
        raise_invalid_argument(call, index, index == SCALE_DIVISOR ? "finite and not 0" : "finite");
    set_numbers_argument(call, index, &value, 1);
    return value;
}

void bind_scale(FormulaCall *call) {
    bool uses_mean = is_from_sample(call, SCALE_CENTER, true);
    bool uses_deviation =
        is_from_sample(call, SCALE_DIVISOR, call->function->variant == SCALING_STANDARDIZE);
    /* R would divide by the root mean square about the given center. */
    if (uses_deviation && !uses_mean)
        raise_invalid_argument(call, SCALE_DIVISOR, "a number or FALSE, unless center is TRUE");
    Scaling *scaling = NEW(Scaling, 1);
    scaling->center = resolve_argument(call, SCALE_CENTER, uses_mean, SAMPLE_MEAN, 0);
    scaling->divisor =
        resolve_argument(call, SCALE_DIVISOR, uses_deviation, SAMPLE_STANDARD_DEVIATION, 1);
    call->state = scaling;
}

void evaluate_scale(Operands operands, const void *state) {
    const Scaling *scaling = state;
    for (size_t r = 0; r < (size_t)operands.row_count; r++) {
        dd value = dd_array_get(operands.slots, r);
        dd_array_set(operands.slots, r,
                     dd_from_double((value.hi - scaling->center + value.lo) / scaling->divisor));
    }
}

const char *build_scale_sql(const void *state, int) {
    const Scaling *scaling = state;
    return format_string("(($1 - %s) / %s)", format_sql_number(scaling->center),
                         format_sql_number(scaling->divisor));
}
