/* Recognizes the calls of linreg's functions that take a row. */
#pragma once

#include "pg/support/pg.h"

#include "nodes/pg_list.h"

/* The pointers refer to the call's own arguments, so that a rewrite can replace them. */
typedef struct RowCall {
    Node *node; /* an Aggref, a WindowFunc or a FuncExpr */
    Oid function;
    Node **row;
    Node **formula; /* null if the call takes a model */
    List *options;  /* the other arguments that can name columns */
} RowCall;

typedef struct CallParts {
    Oid function;
    List *arguments;
} CallParts;

/* Returns the aggregate, window or plain call that `node` is. Otherwise the OID is invalid. */
CallParts get_call_parts(Node *node);

/* Returns the address of the expression in `cell` of a call's argument list. */
Node **get_argument_slot(ListCell *cell);

/*
 * Returns whether `node` calls a linreg function with a row whose representation may change, and
 * sets `call` if so. It may not if the call sorts its rows or removes duplicates.
 */
bool find_row_call(Node *node, RowCall *call);
