#include "formula/terms/fourier.h"

#include "core/base/bytes.h"

enum { FOURIER_OPERAND, FOURIER_PERIOD, FOURIER_ORDER };

const Parameter FOURIER_PARAMETERS[] = {
    [FOURIER_OPERAND] = {.name = "t"},
    [FOURIER_PERIOD] = {"period", PARAMETER_PERIOD},
    [FOURIER_ORDER] = {"k", PARAMETER_NUMBER},
    {},
};

typedef struct Harmonics {
    double period;
    int count;
} Harmonics;

void bind_fourier(FormulaCall *call) {
    Harmonics *harmonics = NEW(Harmonics, 1);
    *harmonics = (Harmonics){call->arguments[FOURIER_PERIOD].numbers[0],
                             get_integer_argument(call, FOURIER_ORDER, 1, MAX_BASIS_SIZE / 2)};
    if (!(harmonics->period > 0 && isfinite(harmonics->period)))
        raise_invalid_argument(
            call, FOURIER_PERIOD,
            format_string("positive and finite, found %s", format_constant(harmonics->period)));
    call->state = harmonics;
    call->component_count = 2 * harmonics->count;
}

/* Returns `value` less the nearest multiple of `period`. */
static double reduce_phase(dd value, double period) {
    return fma(-rint(value.hi / period), period, value.hi) + value.lo;
}

/*
 * Computes the sine and cosine of 2π·`turns`, for |`turns`| up to about 1/2. They are exact at the
 * quarter turns, so that a harmonic that vanishes on the data is zero, not rounding error.
 */
static void compute_sine_and_cosine(double turns, double *sine, double *cosine) {
    double quarters = rint(4 * turns);
    double s;
    double c;
    sincos(2 * M_PI * (turns - quarters / 4), &s, &c);
    double rotation_sine = fabs(quarters) == 1 ? quarters : 0;
    double rotation_cosine = 1 - fabs(quarters);
    *sine = s * rotation_cosine + c * rotation_sine;
    *cosine = c * rotation_cosine - s * rotation_sine;
}

void evaluate_fourier(Operands operands, const void *state) {
    const Harmonics *harmonics = state;
    double period = harmonics->period;
    for (size_t r = 0; r < (size_t)operands.row_count; r++) {
        double phase = reduce_phase(dd_array_get(operands.slots, r), period);
        for (int j = 0; j < harmonics->count; j++)
            compute_sine_and_cosine(reduce_phase(two_product(j + 1, phase), period) / period,
                                    &get_operand(operands, 2 * j).hi[r],
                                    &get_operand(operands, 2 * j + 1).hi[r]);
    }
}

const char *build_fourier_sql(const void *state, int component) {
    const char *period = format_sql_number(((const Harmonics *)state)->period);
    return format_string("%s(%d * pi() * ($1 - %s * round($1 / %s)) / %s)",
                         component % 2 == 0 ? "sin" : "cos", 2 * (component / 2 + 1), period,
                         period, period);
}
