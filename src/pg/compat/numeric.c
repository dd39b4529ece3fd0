/*
 * PostgreSQL's cast converts through text, and this does not. Both round correctly, so their
 * results are equal. The layout read here is numeric.c's on-disk form, which pg_upgrade keeps
 * fixed.
 */
#include "pg/compat/numeric.h"

#include "utils/fmgrprotos.h"

#include "core/base/dd.h"

constexpr uint16 FORM_MASK = 0xC000;
constexpr uint16 SHORT_FORM = 0x8000;
constexpr uint16 SPECIAL_FORM = 0xC000;
constexpr uint16 LONG_NEGATIVE = 0x4000;
constexpr uint16 NEGATIVE = 0x2000;
constexpr uint16 WEIGHT_SIGN = 0x0040;
constexpr uint16 WEIGHT_MASK = 0x003F;
constexpr int DIGIT_BASE = 10000;
constexpr int DECIMALS_PER_DIGIT = 4;

/* All are exact doubles. */
static const double powers_of_ten[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                       1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                       1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
constexpr int MAX_POWER = lengthof(powers_of_ten) - 1;

static uint16 read_word(const char *words, int i) {
    uint16 word;
    memcpy(&word, words + (size_t)i * sizeof word, sizeof word);
    return word;
}

static uint64 join_digits(const char *digits, int first, int end) {
    uint64 value = 0;
    for (int i = first; i < end; i++)
        value = value * DIGIT_BASE + read_word(digits, i);
    return value;
}

/* The magnitude of a numeric in the short form is the integer `digits` times 10^`exponent`. */
typedef struct ShortNumeric {
    const char *digits;
    int digit_count;
    int exponent;
    bool is_negative;
} ShortNumeric;

/* Sets `*number` from `value`. Returns false if that is toasted or has another form. */
[[gnu::always_inline]] static inline bool read_short_numeric(Datum value, ShortNumeric *number) {
    const void *pointer = DatumGetPointer(value);
    if (unlikely(VARATT_IS_EXTERNAL(pointer) || VARATT_IS_COMPRESSED(pointer)))
        return false;
    const char *words = VARDATA_ANY(pointer);
    uint16 header = read_word(words, 0);
    int digit_count = (int)(VARSIZE_ANY_EXHDR(pointer) / sizeof header) - 1;
    int weight = (header & WEIGHT_MASK) - (header & WEIGHT_SIGN);
    *number =
        (ShortNumeric){words + sizeof header, digit_count,
                       DECIMALS_PER_DIGIT * (weight + 1 - digit_count), (header & NEGATIVE) != 0};
    return (header & FORM_MASK) == SHORT_FORM;
}

/*
 * Up to 24 decimals, in double-double. Its error is near 2^-50 ulp, so the high word is the
 * correctly rounded value unless the low word is almost half an ulp.
 */
static pg_noinline double convert_long_numeric(Datum value) {
    constexpr int HALF = 3;
    ShortNumeric number;
    if (read_short_numeric(value, &number) && number.digit_count <= 2 * HALF &&
        abs(number.exponent) <= 2 * MAX_POWER) {
        int split = Max(number.digit_count - HALF, 0);
        dd mantissa = two_product((double)join_digits(number.digits, 0, split), 1e12);
        dd sum =
            two_sum(mantissa.hi, (double)join_digits(number.digits, split, number.digit_count));
        mantissa = fast_two_sum(sum.hi, sum.lo + mantissa.lo);
        int part = Min(abs(number.exponent), MAX_POWER);
        dd power = two_product(powers_of_ten[part], powers_of_ten[abs(number.exponent) - part]);
        dd result = number.exponent < 0 ? dd_div(mantissa, power) : dd_mul(mantissa, power);
        if (result.hi + result.lo * (1 + 0x1p-30) == result.hi)
            return copysign(result.hi, -(int)number.is_negative);
    }
    return DatumGetFloat8(DirectFunctionCall1(numeric_float8, value));
}

/* With an exact integer and an exact power, one operation rounds correctly (Clinger, 1990). */
double numeric_to_double(Datum value) {
    ShortNumeric number;
    if (unlikely(!read_short_numeric(value, &number) || number.digit_count > 4 ||
                 abs(number.exponent) > MAX_POWER))
        return convert_long_numeric(value);
    int64 magnitude = (int64)join_digits(number.digits, 0, number.digit_count);
    if (unlikely(magnitude > INT64_C(1) << 53))
        return convert_long_numeric(value);
    double mantissa = (double)(magnitude * (1 - 2 * number.is_negative));
    return number.exponent <= 0 ? mantissa / powers_of_ten[-number.exponent]
                                : mantissa * powers_of_ten[number.exponent];
}

bool numeric_to_fixed_point(Datum value, int64 *result) {
    static_assert(FIXED_POINT_DECIMALS == DECIMALS_PER_DIGIT);
    constexpr int MAX_WEIGHT = 2;
    const struct varlena *flat = PG_DETOAST_DATUM_PACKED(value);
    const char *words = VARDATA_ANY(flat);
    uint16 header = read_word(words, 0);
    if ((header & FORM_MASK) == SPECIAL_FORM)
        return false;
    bool is_short = (header & FORM_MASK) == SHORT_FORM;
    int weight =
        is_short ? (header & WEIGHT_MASK) - (header & WEIGHT_SIGN) : (int16)read_word(words, 1);
    int first = is_short ? 1 : 2;
    int end = (int)(VARSIZE_ANY_EXHDR(flat) / sizeof header);
    /* Stored digits have no leading or trailing zeros. */
    int padding_count = weight + 2 - (end - first);
    if (weight > MAX_WEIGHT || padding_count < 0)
        return false;
    int64 magnitude = (int64)join_digits(words, first, end);
    for (int i = 0; i < padding_count; i++)
        magnitude *= DIGIT_BASE;
    *result = (header & (is_short ? NEGATIVE : LONG_NEGATIVE)) != 0 ? -magnitude : magnitude;
    return true;
}
