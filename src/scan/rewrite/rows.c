#include "scan/rewrite/rows.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "pg/compat/planner.h"
#include "pg/functions/conversions.h"
#include "pg/support/widening.h"
#include "pg/types/column_names.h"
#include "scan/rewrite/function_lookup.h"

bool is_whole_row(const Node *node) {
    const Var *variable = (const Var *)node;
    return IsA(node, Var) && variable->varattno == InvalidAttrNumber &&
           (variable->vartype == RECORDOID || get_typtype(variable->vartype) == TYPTYPE_COMPOSITE);
}

static RowExpr *make_named_row(List *names, List *fields) {
    RowExpr *row = makeNode(RowExpr);
    row->args = fields;
    row->colnames = names;
    row->row_typeid = RECORDOID;
    row->row_format = COERCE_EXPLICIT_CALL;
    row->location = -1;
    return row;
}

/*
 * Returns the named row of the `fields` that are not null pointers. As in the executor, their names
 * are those of `type`, and `record_names` only if it is record.
 */
static RowExpr *name_fields(const List *fields, Oid type, const List *record_names) {
    TupleDesc descriptor = type != RECORDOID ? lookup_rowtype_tupdesc_copy(type, -1) : nullptr;
    RowExpr *row = make_named_row(NIL, NIL);
    int count = descriptor != nullptr ? descriptor->natts : list_length(fields);
    for (int i = 0; i < count; i++) {
        Node *field = i < list_length(fields) ? list_nth(fields, i) : nullptr;
        char *name;
        if (descriptor != nullptr) {
            const FormData_pg_attribute *attribute = TupleDescAttr(descriptor, i);
            if (attribute->attisdropped)
                continue;
            name = pstrdup(NameStr(attribute->attname));
            /* The column was added to the type after the expression was stored. */
            if (field == nullptr)
                field = (Node *)makeNullConst(attribute->atttypid, attribute->atttypmod,
                                              attribute->attcollation);
        } else {
            name = i < list_length(record_names) ? strVal(list_nth(record_names, i))
                                                 : psprintf("f%d", i + 1);
        }
        if (field != nullptr) {
            row->args = lappend(row->args, field);
            row->colnames = lappend(row->colnames, makeString(name));
        }
    }
    return row;
}

/* The copy keeps the query level of `whole_row`, and the outer joins that can make it NULL. */
static Var *make_column_reference(const Var *whole_row, AttrNumber number, const Var *column) {
    Var *reference = (Var *)copyObjectImpl(whole_row);
    reference->varattno = reference->varattnosyn = number;
    reference->varnosyn = (Index)reference->varno;
    reference->vartype = column->vartype;
    reference->vartypmod = column->vartypmod;
    reference->varcollid = column->varcollid;
    return reference;
}

RowExpr *expand_whole_row(const Var *whole_row, const Query *query) {
    List *names;
    List *columns;
    expand_range_table_entry(rt_fetch(whole_row->varno, query->rtable), whole_row->varno, &names,
                             &columns);
    ListCell *cell;
    foreach (cell, columns) {
        const Var *column = lfirst(cell);
        AttrNumber number = (AttrNumber)(foreach_current_index(cell) + 1);
        lfirst(cell) = column != nullptr && IsA(column, Var)
                           ? make_column_reference(whole_row, number, column)
                           : nullptr;
    }
    return name_fields(columns, whole_row->vartype, names);
}

RowExpr *convert_to_named_row(const RowExpr *row) {
    return name_fields(row->args, row->row_typeid, row->colnames);
}

/* Returns the names of `row` as a constant followed by its fields, or NIL without the type. */
static List *list_labeled_fields(const RowExpr *row, Oid schema) {
    Oid type = find_column_names_type(schema);
    if (!OidIsValid(type))
        return NIL;
    return lcons(
        makeConst(type, -1, InvalidOid, -1, make_column_names(row->colnames), false, false),
        list_copy(row->args));
}

RowExpr *make_labeled_row(const RowExpr *row, Oid schema) {
    List *fields = list_labeled_fields(row, schema);
    return fields != NIL
               ? make_named_row(lcons(makeString("names"), list_copy(row->colnames)), fields)
               : nullptr;
}

FuncExpr *make_row_constructor(const RowExpr *row, Oid schema) {
    const RowExpr *restored = restore_named_row((const Node *)row);
    List *arguments =
        list_labeled_fields(restored != nullptr ? restored : convert_to_named_row(row), schema);
    if (list_length(arguments) < 2 || list_length(arguments) > FUNC_MAX_ARGS)
        return nullptr;
    const Oid types[] = {exprType(linitial(arguments)), ANYOID};
    Oid function = find_public_function(schema, "linreg_row", types, lengthof(types), linreg_row);
    return OidIsValid(function) ? makeFuncExpr(function, RECORDOID, arguments, InvalidOid,
                                               InvalidOid, COERCE_EXPLICIT_CALL)
                                : nullptr;
}

/* A call that not every role may make is left to the executor's privilege check. */
static bool is_row_constructor(const FuncExpr *call) {
    return call->funcresulttype == RECORDOID && is_linreg_function(call->funcid) &&
           strcmp(get_func_name(call->funcid), "linreg_row") == 0 &&
           is_publicly_executable(call->funcid);
}

RowExpr *restore_named_row(const Node *node) {
    List *fields = NIL;
    if (IsA(node, RowExpr))
        fields = ((const RowExpr *)node)->args;
    else if (IsA(node, FuncExpr) && is_row_constructor((const FuncExpr *)node))
        fields = ((const FuncExpr *)node)->args;
    const Const *names = fields != NIL ? linitial(fields) : nullptr;
    if (names == nullptr || !IsA(names, Const) || names->constisnull ||
        !is_column_names_type(names->consttype))
        return nullptr;
    return make_named_row(parse_column_names(names->constvalue, list_length(fields) - 1),
                          list_copy_tail(fields, 1));
}
