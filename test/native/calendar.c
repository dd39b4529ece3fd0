/*
 * A mock of core/base/calendar.h with one time zone, UTC. Its dates are arbitrary numbers, which is
 * sufficient for fuzzing; test/formula compares PostgreSQL's implementation with extract.
 */
#include "core/base/calendar.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct HostTimeZone {
    const char *name;
};

static const HostTimeZone UTC_ZONE = {"UTC"};

const char *host_get_time_zone_name(void) {
    return UTC_ZONE.name;
}

const HostTimeZone *host_find_time_zone(const char *name) {
    return strcmp(name, UTC_ZONE.name) == 0 ? &UTC_ZONE : nullptr;
}

const char *host_get_canonical_zone_name(const HostTimeZone *zone) {
    return zone->name;
}

void host_convert_to_zone(const HostTimeZone *, double *, int) {
}

void host_extract_date_field(DateField field, double *days, int count) {
    for (int i = 0; i < count; i++)
        days[i] = fmod(days[i], 2 + field);
}

double host_parse_time_literal(const char *text, TimeLiteralKind, const HostTimeZone *) {
    return strtod(text, nullptr) * 86400;
}
