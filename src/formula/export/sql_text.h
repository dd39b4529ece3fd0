/* The pieces of SQL that an exported model is made of. */
#pragma once

#include "formula/terms/program_sql.h"

/* Raises an error if `size` bytes of SQL exceed the limit of an export. Checks for interrupts. */
void check_export_size(size_t size);

/* Returns the SQL that compares with the literals of levels, for the column `name` of `type`. */
const char *format_level_key(const SqlWriter *writer, const char *name, ColumnType type);
/* Returns the level `label` as a literal, which takes the type of its column. */
const char *format_level_literal(const SqlWriter *writer, const char *label, ColumnType type);

typedef struct LookupEntry {
    const char **literals; /* for each key, and then nullptr */
    double value;
} LookupEntry;

/* A function of one or more keys, given by its value at each combination of literals. */
typedef struct Lookup {
    const char **keys; /* ends with nullptr */
    int entry_count;
    LookupEntry *entries;
    bool defaults_to_zero; /* otherwise the value without an entry is NULL */
} Lookup;

/* Returns `lookup` as a float8 CASE expression. Sorts its entries. */
const char *format_lookup(Lookup lookup);

/* Initialize with {}. */
typedef struct SqlSum {
    Bytes text;
    int summand_count;
} SqlSum;

/* Adds `coefficient` times the float8 `factor` to `sum`. A `factor` of nullptr means 1. */
void sql_sum_add(SqlSum *sum, double coefficient, const char *factor);
/* Returns `sum` as float8 SQL without enclosing parentheses. Nothing may be added afterwards. */
const char *sql_sum_finish(SqlSum *sum);
