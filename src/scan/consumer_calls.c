#include "scan/consumer_calls.h"

#include "access/htup_details.h"
#include "optimizer/optimizer.h"
#include "optimizer/tlist.h"
#include "utils/lsyscache.h"

#include "pg/aggregates/statistics_consumer.h"
#include "pg/diagnostics/consumer.h"
#include "pg/fit/consumer.h"
#include "pg/rows/array_columns.h"
#include "scan/plan.h"

/* Compares the address of the function, because any user can reuse its name. */
static const RowConsumer *find_row_consumer(Oid function) {
    static const struct {
        PGFunction transition;
        const RowConsumer *consumer;
    } entries[] = {{linreg_step, &STATISTICS_CONSUMER},
                   {linreg_fit_step, &FIT_CONSUMER},
                   {linreg_robust_step, &ROBUST_CONSUMER},
                   {linreg_check_step, &CHECK_CONSUMER},
                   {linreg_plot_step, &PLOT_CONSUMER}};
    /* Looking up the address of any other function would load its library. */
    if (get_func_support(function) == InvalidOid)
        return nullptr;
    FmgrInfo info;
    fmgr_info(function, &info);
    for (size_t i = 0; i < lengthof(entries); i++)
        if (info.fn_addr == entries[i].transition && !info.fn_strict)
            return entries[i].consumer;
    return nullptr;
}

static bool contains_domain_check(Node *node, void *context) {
    return node != nullptr &&
           (IsA(node, CoerceToDomain) ||
            expression_tree_walker(node, TREE_WALKER(contains_domain_check), context));
}

/*
 * The executor builds a row that has a domain check, which must run even in an unused field, and a
 * row with an array, whose length is not in its type.
 */
bool can_bind_formula_once(const Aggref *aggregate) {
    List *arguments = get_tlist_exprs(aggregate->args, false);
    Node *data = lsecond(arguments);
    const Var *row = get_row_variable(data);
    return (IsA(data, RowExpr) || (row != nullptr && row->varattno == InvalidAttrNumber)) &&
           !contain_var_clause(linitial(arguments)) && !contains_domain_check(data, nullptr) &&
           !row_type_has_arrays(exprType(data), get_row_type_modifier(data));
}

/* A user-defined aggregate on linreg's transition function can have an initial value. */
static bool has_null_initial_state(const Aggref *aggregate) {
    HeapTuple tuple = SearchSysCache1(AGGFNOID, ObjectIdGetDatum(aggregate->aggfnoid));
    bool is_null = heap_attisnull(tuple, Anum_pg_aggregate_agginitval, nullptr);
    ReleaseSysCache(tuple);
    return is_null;
}

const RowConsumer *find_aggregate_consumer(const Aggref *aggregate) {
    const RowConsumer *consumer = find_row_consumer(get_transition_function(aggregate));
    if (consumer == nullptr || !has_null_initial_state(aggregate))
        return nullptr;
    if (consumer->bind == nullptr)
        return consumer;
    List *options = list_copy_tail(aggregate->args, 2);
    return can_bind_formula_once(aggregate) && !contain_var_clause((Node *)options) ? consumer
                                                                                    : nullptr;
}
