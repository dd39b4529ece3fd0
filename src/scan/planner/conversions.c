/*
 * Where no fused scan applies, as above a join, in a window or in a prediction, much of a call's
 * time goes to ARRAY[…] and to the cast of numeric through text. This file replaces them with
 * linreg_array and linreg_float8, and a formula's ROW(…) with linreg_row. It modifies only a
 * finished plan, so it affects neither the choice of plan nor the SQL sent to a foreign server.
 *
 * Each part is kept for its measured gain. The factors are the executor's instructions without that
 * part over those with the full rewrite, for a fit of 10 predictors above a join, linreg_coef of 3
 * predictors in a window of 252 rows, and linreg_predict of 10 predictors:
 *
 *                                          float8 columns           numeric columns
 *     without                          join  window  predict    join  window  predict
 *     linreg_array                     1.33   1.07    1.47      2.05   1.28    2.39
 *     linreg_float8                    1      1       1         1.29   1.19    1
 *     the rewrite of plain functions   1      1       1.47      1      1       5.86
 *     any rewrite                      1.33   1.07    1.47      4.97   1.98    5.86
 */
#include "scan/planner/conversions.h"

#include "access/transam.h"
#include "catalog/objectaccess.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "pg/compat/plan_tree.h"
#include "pg/functions/conversions.h"
#include "scan/numbers.h"
#include "scan/rewrite/function_lookup.h"
#include "scan/rewrite/row_call.h"
#include "scan/rewrite/rows.h"

/* The function OIDs are valid only inside a call of a linreg function, and otherwise invalid. */
typedef struct ConversionContext {
    PlannedStmt *statement;
    Oid numeric_cast;
    Oid array_constructor;
} ConversionContext;

/* Invalidates `statement` when `function` or its privileges change. Returns `function`. */
static Oid add_plan_dependency(PlannedStmt *statement, Oid function) {
    PlanInvalItem *item = makeNode(PlanInvalItem);
    item->cacheId = PROCOID;
    item->hashValue = GetSysCacheHashValue1(PROCOID, ObjectIdGetDatum(function));
    statement->invalItems = lappend(statement->invalItems, item);
    return function;
}

/*
 * The executor cannot check the EXECUTE privilege on a cast that the plan no longer calls. So
 * `casts` may be replaced only if every role has it, and the plan then depends on them.
 */
static bool try_bypass_casts(PlannedStmt *statement, List *casts) {
    /* A security module must see the functions that the query calls. */
    if (object_access_hook != nullptr && casts != NIL)
        return false;
    ListCell *cell;
    foreach (cell, casts)
        if (!is_publicly_executable(add_plan_dependency(statement, lfirst_oid(cell))))
            return false;
    return true;
}

static Node *convert_array_argument(Node *argument, const ConversionContext *conversion) {
    List *elements = exprType(argument) == FLOAT8ARRAYOID ? get_array_elements(argument) : NIL;
    if (elements == NIL || list_length(elements) > FUNC_MAX_ARGS ||
        !OidIsValid(conversion->array_constructor) ||
        !try_bypass_casts(conversion->statement, list_removed_casts(argument)))
        return argument;
    List *numbers = NIL;
    ListCell *cell;
    foreach (cell, elements)
        numbers = lappend(numbers, strip_float8_casts(lfirst(cell)));
    return (Node *)makeFuncExpr(
        add_plan_dependency(conversion->statement, conversion->array_constructor), FLOAT8ARRAYOID,
        numbers, InvalidOid, InvalidOid, COERCE_EXPLICIT_CALL);
}

/* A false positive is harmless: the rewritten arguments have the same values. */
static bool has_linreg_prefix(Oid function) {
    const char *name = function >= FirstNormalObjectId ? get_func_name(function) : nullptr;
    return name != nullptr && strncmp(name, "linreg", strlen("linreg")) == 0;
}

static Node *convert_row_argument(Node *argument, Oid schema, PlannedStmt *statement) {
    FuncExpr *constructor = make_row_constructor((RowExpr *)argument, schema);
    if (constructor == nullptr)
        return argument;
    add_plan_dependency(statement, constructor->funcid);
    return (Node *)constructor;
}

static void convert_arguments(List *arguments, Oid schema, const ConversionContext *conversion) {
    ListCell *cell;
    foreach (cell, arguments) {
        Node **argument = get_argument_slot(cell);
        *argument = IsA(*argument, RowExpr) && exprType(*argument) == RECORDOID
                        ? convert_row_argument(*argument, schema, conversion->statement)
                        : convert_array_argument(*argument, conversion);
    }
}

static bool visit_expression(Node *node, void *context) {
    if (node == nullptr)
        return false;
    ConversionContext conversion = *(ConversionContext *)context;
    CallParts call = get_call_parts(node);
    if (call.function == F_FLOAT8_NUMERIC && OidIsValid(conversion.numeric_cast) &&
        try_bypass_casts(conversion.statement, list_make1_oid(F_FLOAT8_NUMERIC))) {
        ((FuncExpr *)node)->funcid =
            add_plan_dependency(conversion.statement, conversion.numeric_cast);
        ((FuncExpr *)node)->funcformat = COERCE_EXPLICIT_CALL;
    } else if (has_linreg_prefix(call.function)) {
        Oid schema = get_func_namespace(call.function);
        conversion.numeric_cast =
            find_public_function(schema, "linreg_float8", (Oid[]){NUMERICOID}, 1, linreg_float8);
        conversion.array_constructor =
            find_public_function(schema, "linreg_array", (Oid[]){ANYOID}, 1, linreg_array);
        convert_arguments(call.arguments, schema, &conversion);
    }
    return expression_tree_walker(node, TREE_WALKER(visit_expression), &conversion);
}

static void visit_plan(Plan *plan, void *top_level) {
    visit_expression((Node *)plan->targetlist, top_level);
    visit_expression((Node *)plan->qual, top_level);
}

void replace_conversions(PlannedStmt *statement) {
    visit_plan_nodes(statement, visit_plan, &(ConversionContext){.statement = statement});
}
