/* Splits linreg_fit's formula: response ~ terms [| fixed effects] [| endogenous ~ instruments]. */
#pragma once

#include "formula/terms/columns.h"

/* Columns whose combinations of values group the rows: a fixed effect, a cluster or a unit. */
typedef struct Grouping {
    const char *name; /* the columns' names, joined by "^" */
    int column_count;
    int *columns;
} Grouping;

typedef struct GroupingList {
    int count;
    Grouping *items;
} GroupingList;

/* Each part is a plain formula in which every token has its offset in the whole formula. */
typedef struct FormulaParts {
    const char *text;        /* the whole formula, as the user wrote it */
    const char *exogenous;   /* response ~ terms */
    const char *endogenous;  /* response ~ endogenous; nullptr without instruments */
    const char *instruments; /* response ~ instruments; likewise */
    const char *all_terms;   /* the sum of those three */
    GroupingList effects;
    bool *is_named; /* by column: it occurs after the first "|" */
} FormulaParts;

/* Splits the formula `text`, and resolves its fixed effects in `columns`. */
FormulaParts split_formula(const char *text, const ColumnList *columns);

/*
 * Appends to `groupings` those of `text`, the value of an option. It is the name of one of
 * `columns`, or is written as the fixed effects of a formula are, after an optional "~".
 */
void parse_groupings(const char *text, const ColumnList *columns, GroupingList *groupings);
