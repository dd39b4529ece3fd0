/*
 * The host's calendar and time zones. PostgreSQL implements them in pg/support/calendar.c and the
 * standalone tests in test/native/calendar.c. Days and seconds count from 1970-01-01.
 */
#pragma once

typedef struct HostTimeZone HostTimeZone;

/* Returns the name of the session's time zone. */
const char *host_get_time_zone_name(void);
/* Returns the time zone called `name`, which stays valid, or null if there is none. */
const HostTimeZone *host_find_time_zone(const char *name);
/* Returns the canonical name of `zone`. Every zone without an offset is "UTC". */
const char *host_get_canonical_zone_name(const HostTimeZone *zone);
/* Converts `count` whole `seconds` from UTC to local time in `zone`. Out of range gives NaN. */
void host_convert_to_zone(const HostTimeZone *zone, double *seconds, int count);

/* The fields of SQL's extract. */
typedef enum DateField {
    FIELD_YEAR,
    FIELD_ISOYEAR,
    FIELD_QUARTER,
    FIELD_MONTH,
    FIELD_WEEK,
    FIELD_DAY,
    FIELD_DOW,
    FIELD_ISODOW,
    FIELD_DOY,
    /* Of the time of day: */
    FIELD_HOUR,
    FIELD_MINUTE,
} DateField;

/*
 * Replaces each of `count` whole `days` with its `field`, which must precede FIELD_HOUR. A day that
 * is out of range gives NaN.
 */
void host_extract_date_field(DateField field, double *days, int count);

typedef enum TimeLiteralKind {
    LITERAL_TIMESTAMP,
    LITERAL_TIME,
    LITERAL_INTERVAL, /* as extract(epoch FROM …) gives it: a month has 30 days */
    LITERAL_PERIOD,   /* an interval in which a month is a twelfth of 365.25 days */
} TimeLiteralKind;

/*
 * Returns the seconds of the literal `text` of `kind`, or raises an error. If `zone` is not null, a
 * timestamp is converted to UTC from its own zone, or else from `zone`.
 */
double host_parse_time_literal(const char *text, TimeLiteralKind kind, const HostTimeZone *zone);
