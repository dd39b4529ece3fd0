/* On the nullable side of an outer join, `t.*` is NULL where ROW(t.a, t.b) is a row of NULLs. */
#pragma once

#include "pg/support/pg.h"

#include "nodes/parsenodes.h"

typedef struct Nullability {
    bool is_nullable;
    /* A column that is NULL exactly where the row is, or InvalidAttrNumber if none is known. */
    AttrNumber key;
} Nullability;

/* Returns how the joins of `query` can replace the row of range table entry `index` with NULL. */
Nullability find_nullability(const Query *query, int index);

/* Returns CASE WHEN `key` IS NOT NULL THEN `row` END. `key` is tested as a scalar. */
Node *make_nullable_row(Node *key, Node *row);
