/* The columns of the rows that a formula is applied to. */
#pragma once

#include "core/base/names.h"
#include "core/stats/stats.h"
#include "formula/parser/ast.h"

typedef enum ColumnKind {
    COLUMN_NUMBER,
    COLUMN_BOOLEAN, /* a category as a term, and 0 or 1 in arithmetic */
    COLUMN_CATEGORY,
    COLUMN_ARRAY, /* of numbers */
    COLUMN_UNUSABLE,
} ColumnKind;

/* The interpretation of a column's numbers or labels. The enum values are stored. */
typedef enum ColumnType : uint8_t {
    TYPE_UNKNOWN, /* in a value of format version 1 */
    TYPE_NUMBER,
    TYPE_BOOLEAN,
    TYPE_TEXT,
    TYPE_CITEXT, /* labels are in lower case */
    TYPE_DATE,   /* in days; the next four types are in seconds */
    TYPE_TIMESTAMP,
    TYPE_TIMESTAMPTZ,
    TYPE_TIME,
    TYPE_INTERVAL,
    TYPE_MONEY,
    TYPE_ARRAY,
    TYPE_VECTOR,      /* pgvector's */
    TYPE_PADDED_TEXT, /* char(n); labels have no trailing spaces */
} ColumnType;

constexpr ColumnType LAST_COLUMN_TYPE = TYPE_PADDED_TEXT;
constexpr double SECONDS_PER_DAY = 86400;

/* Returns whether `type` is a date, a timestamp, a time or an interval. */
static inline bool is_temporal_type(ColumnType type) {
    return type >= TYPE_DATE && type <= TYPE_INTERVAL;
}

/* Returns whether a value of `type` has elements. */
static inline bool is_array_type(ColumnType type) {
    return type == TYPE_ARRAY || type == TYPE_VECTOR;
}

/* Returns whether `type` is text, citext or char(n). */
static inline bool is_text_type(ColumnType type) {
    return type == TYPE_TEXT || type == TYPE_CITEXT || type == TYPE_PADDED_TEXT;
}

/* Returns the SQL name of `type`, for messages. */
const char *get_column_type_name(ColumnType type);

typedef struct Column {
    const char *name;
    const char *type_name;
    const char *hint; /* for the error of check_column_usable */
    ColumnKind kind;
    ColumnType type;
    Precision precision;
    bool has_lower_case_labels;
    bool is_reserved;  /* it has another role, such as a weight, so a dot leaves it out */
    int element_count; /* of an array; 0 if it is unknown */
} Column;

/* Returns the label of the level of `column` that is written as `text`. */
const char *normalize_level(const Column *column, const char *text);

typedef struct ColumnList {
    int count;
    const Column *items;
    NameIndex *names;
} ColumnList;

/* Returns the `count` columns in `items`, which is not copied, with an index of their names. */
ColumnList column_list_create(const Column *items, int count);
/*
 * Returns the index in `columns` of the column `name`. Raises an error if it is unknown or
 * ambiguous.
 */
int column_list_find(const ColumnList *columns, const AstNode *name);
/*
 * Raises an error at `name` if a formula cannot use `column`, or if `as_number` and `column` is a
 * category. `name` must be an AST_ELEMENT for an array, and for no other column.
 */
void check_column_usable(const Column *column, const AstNode *name, bool as_number);
