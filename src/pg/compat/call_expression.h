/* Access to the call expression of a running function, aggregate or window aggregate. */
#pragma once

#include "pg/compat/version.h"

#include "fmgr.h"
#include "nodes/execnodes.h"

/*
 * Returns the argument expressions of `fcinfo`, or NIL if they are unknown, as under Citus.
 * For an aggregate the list omits the state, so element i is fcinfo->args[i + 1].
 *
 * The expressions come from the finished plan: constants are folded, and an ARRAY[…] may have
 * become a call of linreg_array. In a window, call this from the forward transition function; the
 * result is NIL if another call with different expressions has identical by-value arguments.
 */
List *find_argument_expressions(FunctionCallInfo fcinfo);

/*
 * If `fcinfo` is a forward transition call of a window aggregate, replaces each argument expression
 * with the result of `rewrite`, for this row and all later rows. `rewrite` returns its argument to
 * leave it unchanged. Does nothing in any other call.
 */
void rewrite_window_arguments(FunctionCallInfo fcinfo, Node *(*rewrite)(Node *));
