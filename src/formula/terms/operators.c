#include "formula/terms/operators.h"

#include "core/kernel/elementwise.h"
#include "formula/terms/columns.h"

#define DEFINE_KERNEL_EVALUATOR(name, operation)                                                   \
    void name(Operands operands, const void *) {                                                   \
        kernels->elementwise->operation(operands.slots, get_operand(operands, 1),                  \
                                        operands.row_count);                                       \
    }
DEFINE_KERNEL_EVALUATOR(evaluate_sum, add)
DEFINE_KERNEL_EVALUATOR(evaluate_difference, subtract)
DEFINE_KERNEL_EVALUATOR(evaluate_product, multiply)
DEFINE_KERNEL_EVALUATOR(evaluate_quotient, divide)

void evaluate_square(Operands operands, const void *) {
    kernels->elementwise->multiply(operands.slots, operands.slots, operands.row_count);
}

/* Raises `count` elements of `bases` to `exponent`. Overwrites as many of `scratch`. */
static void raise_to_power(DdArray bases, double exponent, DdArray scratch, int count) {
    constexpr double MAX_EXPONENT_BY_SQUARING = 1024;
    double magnitude = fabs(exponent);
    if (!(magnitude <= MAX_EXPONENT_BY_SQUARING) || magnitude != floor(magnitude)) {
        for (size_t r = 0; r < (size_t)count; r++)
            dd_array_set(bases, r, dd_from_double(pow(bases.hi[r], exponent)));
        return;
    }
    fill_array(scratch, count, 1);
    for (unsigned bits = (unsigned)magnitude; bits != 0; bits >>= 1) {
        if ((bits & 1) != 0)
            kernels->elementwise->multiply(scratch, bases, count);
        if (bits > 1)
            kernels->elementwise->multiply(bases, bases, count);
    }
    for (size_t r = 0; r < (size_t)count; r++)
        dd_array_set(bases, r, exponent < 0 ? dd_from_double(1) : dd_array_get(scratch, r));
    if (exponent < 0)
        kernels->elementwise->divide(bases, scratch, count);
}

/* Works on runs of equal exponents, so that a constant exponent takes one pass. */
void evaluate_power(Operands operands, const void *) {
    DdArray exponents = get_operand(operands, 1);
    for (size_t start = 0, end = 1; start < (size_t)operands.row_count; start = end++) {
        while (end < (size_t)operands.row_count && exponents.hi[end] == exponents.hi[start])
            end++;
        raise_to_power(dd_array_slice(operands.slots, start), exponents.hi[start],
                       dd_array_slice(exponents, start), (int)(end - start));
    }
}

/* `result` is a dd expression of the operands A, B and C in one row. */
#define DEFINE_EVALUATOR(name, result)                                                             \
    void name(Operands operands, const void *) {                                                   \
        for (size_t r = 0; r < (size_t)operands.row_count; r++)                                    \
            dd_array_set(operands.slots, r, (result));                                             \
    }
#define A dd_array_get(get_operand(operands, 0), r)
#define B dd_array_get(get_operand(operands, 1), r)
#define C dd_array_get(get_operand(operands, 2), r)

static dd compute_modulo(double dividend, double divisor) {
    double remainder = fmod(dividend, divisor);
    bool has_wrong_sign = remainder != 0 && (remainder < 0) != (divisor < 0);
    return dd_from_double(has_wrong_sign ? remainder + divisor : remainder);
}

static dd make_condition(bool is_true, bool is_unknown) {
    return dd_from_double(is_unknown ? NAN : (double)is_true);
}

static dd compute_conjunction(double a, double b) {
    bool is_false = a == 0 || b == 0;
    return make_condition(!is_false, !is_false && isunordered(a, b));
}

static dd compute_disjunction(double a, double b) {
    bool is_true = islessgreater(a, 0) || islessgreater(b, 0);
    return make_condition(is_true, !is_true && isunordered(a, b));
}

static dd select_value(bool condition, bool is_unknown, dd if_true, dd if_false) {
    dd selected = condition ? if_true : if_false;
    return is_unknown ? dd_from_double(NAN) : selected;
}

DEFINE_EVALUATOR(evaluate_negation, dd_neg(A))
DEFINE_EVALUATOR(evaluate_abs, A.hi < 0 ? dd_neg(A) : A)
DEFINE_EVALUATOR(evaluate_modulo, compute_modulo(A.hi, B.hi))
DEFINE_EVALUATOR(evaluate_less, make_condition(A.hi < B.hi, isunordered(A.hi, B.hi)))
DEFINE_EVALUATOR(evaluate_less_equal, make_condition(A.hi <= B.hi, isunordered(A.hi, B.hi)))
DEFINE_EVALUATOR(evaluate_greater, make_condition(A.hi > B.hi, isunordered(A.hi, B.hi)))
DEFINE_EVALUATOR(evaluate_greater_equal, make_condition(A.hi >= B.hi, isunordered(A.hi, B.hi)))
DEFINE_EVALUATOR(evaluate_equal, make_condition(A.hi == B.hi, isunordered(A.hi, B.hi)))
DEFINE_EVALUATOR(evaluate_not_equal, make_condition(A.hi != B.hi, isunordered(A.hi, B.hi)))
DEFINE_EVALUATOR(evaluate_and, compute_conjunction(A.hi, B.hi))
DEFINE_EVALUATOR(evaluate_or, compute_disjunction(A.hi, B.hi))
DEFINE_EVALUATOR(evaluate_not, make_condition(A.hi == 0, isnan(A.hi)))
DEFINE_EVALUATOR(evaluate_ifelse, select_value(A.hi != 0, isnan(A.hi), B, C))
DEFINE_EVALUATOR(evaluate_minimum, select_value(A.hi <= B.hi, isunordered(A.hi, B.hi), A, B))
DEFINE_EVALUATOR(evaluate_maximum, select_value(A.hi >= B.hi, isunordered(A.hi, B.hi), A, B))
DEFINE_EVALUATOR(convert_days_to_seconds, dd_mul_double(A, SECONDS_PER_DAY))
DEFINE_EVALUATOR(convert_local_time_to_utc, two_sum(host_convert_local_time(A.hi), A.lo))
