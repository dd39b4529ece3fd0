/* Encodes the rows of a RowStore, as the first stage of each pass over them. */
#pragma once

#include "formula/fit/row_store.h"

/* A group's rows, and how to format the values of each key. */
typedef struct StoredGroup {
    const FitPlan *plan;
    const RowStore *store;
    const LevelFormat *formats; /* by input */
    /*
     * By key: nullptr, or for each value the index of the one that represents all equal values.
     * Only a type whose equal values can differ in their text needs it.
     */
    uint32_t *const *representatives;
} StoredGroup;

/*
 * Returns the rows of `table`, which has the numbers and at least the keys of `group`, encoded by
 * `formula`. That reads only inputs of the plan. `term_roles` is nullptr without instruments.
 */
StoredRows replay_rows(const StoredGroup *group, const RowTable *table, const Formula *formula,
                       const CoefficientRole *term_roles);

/* Appends to `copy` those of `rows`, a result of replay_rows, that the formula does not skip. */
void copy_encodable_rows(StoredRows rows, RowTable *copy);
