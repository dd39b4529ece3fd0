/*
 * A category's value in two forms. Statistics store its label. Rows have its key: the raw value,
 * which is converted to a label only when it first occurs.
 */
#pragma once

#include <math.h>

#include "core/base/dictionary.h"
#include "core/base/host.h"

/* The UTF-8 text of a level, not NUL-terminated. */
typedef struct Label {
    const char *text;
    size_t size;
} Label;

constexpr int MAX_KEY_TYPES = 256;

/* How the keys of one data type are converted to labels. */
typedef struct LevelFormat {
    /* See format_level. Null if the bytes of a key are its label. */
    Label (*format_key)(const struct LevelFormat *format, const DictionaryKey *key,
                        double *sort_key);
    int key_type; /* distinguishes the formats of one variable; less than MAX_KEY_TYPES, and 0 for
                     numbers or labels */
    const void *context; /* for `format_key` */
} LevelFormat;

/*
 * Returns the label of `key` in `format`, in the key's data or the current memory context. Sets
 * `*sort_key` if the type has an order other than that of its numbers, as an enum has.
 */
static inline Label format_level(LevelFormat format, const DictionaryKey *key, double *sort_key) {
    return format.format_key != nullptr ? format.format_key(&format, key, sort_key)
                                        : (Label){key->data, key->size};
}

/* Returns the key of `value` in NUMBER_LEVEL_FORMAT. All zeros have one key, and so do all NaNs. */
static inline DictionaryKey create_number_key(double value) {
    double canonical = isnan(value) ? NAN : value + 0.0;
    uint64_t bits;
    memcpy(&bits, &canonical, sizeof bits);
    return create_word_key(bits);
}

extern const LevelFormat NUMBER_LEVEL_FORMAT;

/* Returns the label of the numeric level `value`, written to `text`. Integers have no exponent. */
Label format_number_label(double value, char text[NUMBER_TEXT_SIZE]);
/*
 * Returns whether that label of `value` has an exponent. The label of an equal numeric has none, so
 * a row to predict that misses with its own label tries that one.
 */
static inline bool has_exponent_label(double value) {
    return value != 0 && (fabs(value) < 1e-4 || fabs(value) > 0x1p53);
}
