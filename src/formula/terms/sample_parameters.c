#include "formula/terms/sample_parameters.h"

#include <string.h>

#include "core/base/bytes.h"
#include "core/base/host.h"
#include "core/base/row.h"

double sample_parameters_get_value(SampleParameters *parameters, SampleParameter key) {
    constexpr int MAX_SAMPLE_PARAMETERS = 2 * (MAX_PREDICTORS + 1);
    host_check_interrupts();
    for (int i = 0; i < parameters->count; i++) {
        const SampleParameter *item = &parameters->items[i];
        if (item->probability == key.probability && item->statistic == key.statistic &&
            item->lower == key.lower && item->upper == key.upper &&
            strcmp(item->source, key.source) == 0)
            return item->value;
    }
    if (parameters->count == MAX_SAMPLE_PARAMETERS)
        RAISE_ERROR(ERROR_LIMIT_EXCEEDED,
                    .message = format_string("the formula needs more than %d quantiles and moments",
                                             MAX_SAMPLE_PARAMETERS),
                    .hint = "Use fewer splines, or a lower df.");
    if (parameters->items == nullptr)
        parameters->items = NEW(SampleParameter, 1);
    RESIZE(parameters->items, parameters->count + 1);
    key.source = format_string("%s", key.source);
    key.value = NAN;
    parameters->items[parameters->count++] = key;
    return NAN;
}
