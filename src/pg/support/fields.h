/* Builds the rows that functions return, field by field. NaN and a null pointer become NULL. */
#pragma once

#include "pg/support/pg.h"

#include "funcapi.h"

constexpr int MAX_FIELDS = 32;

/* Initialize with {}. */
typedef struct Fields {
    int count;
    Datum values[MAX_FIELDS];
    bool nulls[MAX_FIELDS];
} Fields;

/* Appends the non-NULL `value` to `fields`. */
void put_datum(Fields *fields, Datum value);
/* Appends NULL to `fields`. */
void put_null(Fields *fields);
/* Appends `value` to `fields` as a float8. */
void put_double(Fields *fields, double value);
/* Appends `utf8` to `fields` as a text in the database encoding. */
void put_text(Fields *fields, const char *utf8);
/* Appends the `count` `values` to `fields` as a float8[], or NULL if every one is NaN. */
void put_doubles(Fields *fields, const double *values, int count);

/* Returns `fields` as a composite datum of `type`. */
Datum fields_form_row(const Fields *fields, TupleDesc type);
/* Returns `fields` as a composite datum of the result type of `fcinfo`. */
Datum make_row_result(const Fields *fields, FunctionCallInfo fcinfo);

/*
 * The result of a set-returning function. Between result_rows_begin and result_rows_end the current
 * memory context is reset after each row, so allocate longer-lived data before.
 */
typedef struct ResultRows {
    ReturnSetInfo *info;
    MemoryContext row_memory;
    MemoryContext caller_memory;
} ResultRows;

/* Starts the materialized result of `fcinfo`, and switches to the per-row memory context. */
ResultRows result_rows_begin(FunctionCallInfo fcinfo);
/* Appends `fields` to `rows`, and resets the per-row memory context. */
void result_rows_add(const ResultRows *rows, const Fields *fields);
/* Restores the memory context that preceded `rows`, and returns the function's return value. */
Datum result_rows_end(const ResultRows *rows);

/* Returns `value` as the result of `fcinfo`, and marks the result NULL if it is NaN. */
Datum make_float8_result(FunctionCallInfo fcinfo, double value);
