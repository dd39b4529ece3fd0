/* The implementation of core/base/calendar.h for PostgreSQL. */
#include "pg/support/pg.h"

#include <math.h>

#include "pgtime.h"
#include "utils/builtins.h"
#include "utils/date.h"
#include "utils/datetime.h"
#include "utils/timestamp.h"

#include "core/base/calendar.h"
#include "pg/support/text.h"

const char *host_get_time_zone_name(void) {
    return to_utf8(pg_get_timezone_name(session_timezone));
}

const HostTimeZone *host_find_time_zone(const char *name) {
    pg_tz *zone = pg_tzset(from_utf8(name));
    return zone != nullptr && pg_tz_acceptable(zone) ? (const HostTimeZone *)zone : nullptr;
}

const char *host_get_canonical_zone_name(const HostTimeZone *zone) {
    long offset;
    bool is_utc = pg_get_timezone_offset((const pg_tz *)zone, &offset) && offset == 0;
    return is_utc ? "UTC" : to_utf8(pg_get_timezone_name((pg_tz *)zone));
}

static bool is_valid_day(double day) {
    return day >= DATETIME_MIN_JULIAN - UNIX_EPOCH_JDATE &&
           day < DATE_END_JULIAN - UNIX_EPOCH_JDATE;
}

void host_convert_to_zone(const HostTimeZone *zone, double *seconds, int count) {
    /* `offset` holds from `start` until just before `end`. */
    double start = 0;
    double end = 0;
    long offset = 0;
    for (int i = 0; i < count; i++) {
        if (!(seconds[i] >= start && seconds[i] < end)) {
            if (!is_valid_day(seconds[i] / SECS_PER_DAY)) {
                seconds[i] = NAN;
                continue;
            }
            pg_time_t instant = (pg_time_t)seconds[i];
            pg_time_t boundary;
            long next_offset;
            int is_dst;
            int next_is_dst;
            int found = pg_next_dst_boundary(&instant, &offset, &is_dst, &boundary, &next_offset,
                                             &next_is_dst, (const pg_tz *)zone);
            if (found < 0)
                elog(ERROR, "could not find the time zone offset at %.0f seconds", seconds[i]);
            start = seconds[i];
            end = found > 0 ? (double)boundary : (double)DATE_END_JULIAN * SECS_PER_DAY;
        }
        seconds[i] += (double)offset;
    }
}

/* There is no year 0: the year before 1 AD is -1. */
static int skip_year_zero(int year) {
    return year > 0 ? year : year - 1;
}

static int extract_from_julian_day(DateField field, int julian_day) {
    int year;
    int month;
    int day;
    j2date(julian_day, &year, &month, &day);
    switch (field) {
    case FIELD_YEAR:
        return skip_year_zero(year);
    case FIELD_ISOYEAR:
        return skip_year_zero(date2isoyear(year, month, day));
    case FIELD_QUARTER:
        return (month - 1) / 3 + 1;
    case FIELD_MONTH:
        return month;
    case FIELD_WEEK:
        return date2isoweek(year, month, day);
    case FIELD_DAY:
        return day;
    case FIELD_DOW:
        return j2day(julian_day);
    case FIELD_ISODOW:
        return j2day(julian_day - 1) + 1;
    case FIELD_DOY:
        return julian_day - date2j(year, 1, 1) + 1;
    default:
        elog(ERROR, "field %d is not a field of a date", field);
    }
}

void host_extract_date_field(DateField field, double *days, int count) {
    double previous_day = NAN;
    double value = NAN;
    for (int i = 0; i < count; i++) {
        if (days[i] != previous_day) {
            previous_day = days[i];
            value = NAN;
            if (is_valid_day(days[i]))
                value = extract_from_julian_day(field, (int)days[i] + UNIX_EPOCH_JDATE);
        }
        days[i] = value;
    }
}

static Datum call_input_function(PGFunction input_function, const char *text) {
    return DirectFunctionCall3(input_function, CStringGetDatum(from_utf8(text)),
                               ObjectIdGetDatum(InvalidOid), Int32GetDatum(-1));
}

/* timestamptz_in takes its default zone from session_timezone only. */
static Datum parse_timestamp_in_zone(const char *text, const HostTimeZone *zone) {
    pg_tz *saved_zone = session_timezone;
    Datum timestamp;
    PG_TRY();
    {
        session_timezone = (pg_tz *)zone;
        timestamp = call_input_function(timestamptz_in, text);
    }
    PG_FINALLY();
    {
        session_timezone = saved_zone;
    }
    PG_END_TRY();
    return timestamp;
}

static double extract_epoch(PGFunction part_function, Datum value) {
    return DatumGetFloat8(DirectFunctionCall2(part_function, CStringGetTextDatum("epoch"), value));
}

double host_parse_time_literal(const char *text, TimeLiteralKind kind, const HostTimeZone *zone) {
    if (kind == LITERAL_TIME)
        return extract_epoch(time_part, call_input_function(time_in, text));
    if (kind == LITERAL_TIMESTAMP)
        return extract_epoch(timestamp_part, zone != nullptr
                                                 ? parse_timestamp_in_zone(text, zone)
                                                 : call_input_function(timestamp_in, text));
    constexpr double EXTRA_DAYS_PER_MONTH = DAYS_PER_YEAR / MONTHS_PER_YEAR - DAYS_PER_MONTH;
    Datum interval = call_input_function(interval_in, text);
    int month_count =
        kind == LITERAL_PERIOD ? DatumGetIntervalP(interval)->month % MONTHS_PER_YEAR : 0;
    return extract_epoch(interval_part, interval) +
           month_count * EXTRA_DAYS_PER_MONTH * SECS_PER_DAY;
}
