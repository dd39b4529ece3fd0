#include "formula/levels/level_key.h"

#include <stdio.h>

Label format_number_label(double value, char text[NUMBER_TEXT_SIZE]) {
    bool is_large_integer = fabs(value) >= 1e15 && fabs(value) <= 0x1p53 && value == floor(value);
    int size = is_large_integer ? snprintf(text, NUMBER_TEXT_SIZE, "%.0f", value)
                                : host_format_number(value + 0.0, text);
    return (Label){text, (size_t)size};
}

static Label format_number_key(const LevelFormat *, const DictionaryKey *key, double *) {
    double value;
    memcpy(&value, &key->word, sizeof value);
    return format_number_label(value, NEW(char, NUMBER_TEXT_SIZE));
}

const LevelFormat NUMBER_LEVEL_FORMAT = {.format_key = format_number_key};
