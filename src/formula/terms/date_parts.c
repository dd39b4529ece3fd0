#include "formula/terms/date_parts.h"

#include <string.h>

#include "core/base/bytes.h"

enum { DATE_PART_OPERAND, DATE_PART_ZONE };

const Parameter DATE_PART_PARAMETERS[] = {
    [DATE_PART_OPERAND] = {.name = "x"},
    [DATE_PART_ZONE] = {"tz", PARAMETER_TEXT, .is_optional = true},
    {},
};

typedef struct DatePart {
    const char *name;
    DateField field;
    ColumnType type;
    const HostTimeZone *zone; /* null unless `type` is timestamptz */
} DatePart;

static void check_operand_type(const FormulaCall *call, DateField field) {
    ColumnType type = call->operand_type;
    bool is_time_field = field >= FIELD_HOUR;
    if (type == TYPE_TIMESTAMP || type == TYPE_TIMESTAMPTZ ||
        type == (is_time_field ? TYPE_TIME : TYPE_DATE))
        return;
    RAISE_ERROR_AT(call->arguments[DATE_PART_OPERAND].node, ERROR_TYPE_MISMATCH,
                   .message = format_string("%s() needs a %s or a timestamp, but %s has type %s",
                                            call->function->name, is_time_field ? "time" : "date",
                                            call->operand_source, get_column_type_name(type)),
                   .hint = "Convert the column in a subquery, with a cast or with to_timestamp.");
}

void bind_date_part(FormulaCall *call) {
    DatePart *part = NEW(DatePart, 1);
    *part = (DatePart){.name = call->function->name,
                       .field = (DateField)call->function->variant,
                       .type = call->operand_type};
    check_operand_type(call, part->field);
    call->state = part;
    Argument *zone = &call->arguments[DATE_PART_ZONE];
    if (part->type != TYPE_TIMESTAMPTZ) {
        if (zone->count > 0)
            raise_invalid_argument(call, DATE_PART_ZONE, "omitted, except for a timestamptz");
        return;
    }
    part->zone =
        resolve_time_zone(call->context, zone->count > 0 ? zone->texts[0] : nullptr, call->node);
    const char *name = host_get_canonical_zone_name(part->zone);
    *zone = (Argument){.node = zone->node, .count = 1, .texts = NEW(const char *, 1)};
    zone->texts[0] = name;
    /* AT TIME ZONE reads CET as a fixed offset. A leading colon selects the zone of that name. */
    bool may_be_abbreviation = strcmp(name, "UTC") != 0 && strpbrk(name, "/0123456789") == nullptr;
    call->sql_text = may_be_abbreviation ? format_string(":%s", name) : name;
}

/* Without SSE4.1, floor is a call of libm. */
static inline double round_down(double value) {
    if (!(fabs(value) < 0x1p52))
        return value;
    double truncated = (double)(int64_t)value;
    return truncated - (truncated > value);
}

void evaluate_date_part(Operands operands, const void *state) {
    constexpr double SECONDS_PER_MINUTE = 60;
    constexpr double SECONDS_PER_HOUR = 3600;
    const DatePart *part = state;
    double *values = operands.slots.hi;
    int count = operands.row_count;
    for (int r = 0; r < count; r++)
        dd_array_set(operands.slots, (size_t)r, dd_from_double(round_down(values[r])));
    if (part->zone != nullptr)
        host_convert_to_zone(part->zone, values, count);
    if (part->field < FIELD_HOUR) {
        for (int r = 0; r < count && part->type != TYPE_DATE; r++)
            values[r] = round_down(values[r] / SECONDS_PER_DAY);
        host_extract_date_field(part->field, values, count);
        return;
    }
    double unit = part->field == FIELD_HOUR ? SECONDS_PER_HOUR : SECONDS_PER_MINUTE;
    double cycle = part->field == FIELD_HOUR ? SECONDS_PER_DAY : SECONDS_PER_HOUR;
    /* The time 24:00 is in hour 24. */
    if (part->type == TYPE_TIME && part->field == FIELD_HOUR)
        cycle += SECONDS_PER_HOUR;
    for (int r = 0; r < count; r++)
        values[r] = round_down((values[r] - cycle * round_down(values[r] / cycle)) / unit);
}

const char *build_date_part_sql(const void *state, int) {
    const DatePart *part = state;
    if (part->type == TYPE_TIME && part->field == FIELD_HOUR)
        return "floor($1 / 3600)";
    return format_string("date_part('%s', to_timestamp(floor($1)%s) AT TIME ZONE %s)", part->name,
                         part->type == TYPE_DATE ? " * 86400" : "",
                         part->zone != nullptr ? "$t" : "'UTC'");
}
