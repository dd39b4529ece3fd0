/*
 * The differences between the supported PostgreSQL versions. pg.h includes this header. The shims
 * are macros, so only the file that calls one includes the PostgreSQL header that it needs.
 */
#pragma once

#include "postgres.h"

#if PG_VERSION_NUM < 150001
#error "linreg requires PostgreSQL 15.1 or later"
#endif

#if PG_VERSION_NUM >= 160000
#include "varatt.h"
#define TREE_WALKER(function) (function)
#define clear_presorted_flag(aggregate) ((aggregate)->aggpresorted = false)
#define check_function_acl(function, role, mode)                                                   \
    object_aclcheck(ProcedureRelationId, function, role, mode)
#define get_group_clauses(root) ((root)->processed_groupClause)
#define create_path_with_same_sets(root, sets, input, having, costs)                               \
    create_groupingsets_path(root, (sets)->path.parent, input, having, (sets)->aggstrategy,        \
                             (sets)->rollups, costs)
#define translate_to_child(root, node, child, ancestor)                                            \
    adjust_appendrel_attrs_multilevel(root, node, child, ancestor)
#else
PGDLLEXPORT void _PG_init(void);
/* Walker callbacks are declared without a prototype, which in C23 means without parameters. */
#define TREE_WALKER(function) ((void *)(function))
#define clear_presorted_flag(aggregate) ((void)(aggregate))
#define check_function_acl(function, role, mode) pg_proc_aclcheck(function, role, mode)
#define get_group_clauses(root) ((root)->parse->groupClause)
#define create_path_with_same_sets(root, sets, input, having, costs)                               \
    create_groupingsets_path(root, (sets)->path.parent, input, having, (sets)->aggstrategy,        \
                             (sets)->rollups, costs, (sets)->path.rows)
#define translate_to_child(root, node, child, ancestor)                                            \
    adjust_appendrel_attrs_multilevel(root, node, (child)->relids, (ancestor)->relids)
#endif

#if PG_VERSION_NUM >= 180000
#include "commands/explain_format.h"
#include "commands/explain_state.h"
#define compute_sort_cost(path, root, row_count, width)                                            \
    cost_sort(path, root, NIL, 0, 0, row_count, width, 0, work_mem, -1)
/* Removes the marks that say that grouping sets can make the keys in `node` NULL. */
#define remove_grouping_marks(root, node)                                                          \
    ((root)->group_rtindex > 0                                                                     \
         ? remove_nulling_relids(node, bms_make_singleton((root)->group_rtindex), nullptr)         \
         : (node))
#else
#define remove_grouping_marks(root, node) ((void)(root), (node))
#define compute_sort_cost(path, root, row_count, width)                                            \
    cost_sort(path, root, NIL, 0, row_count, width, 0, work_mem, -1)
#endif

#if PG_VERSION_NUM >= 190000
#define PLANNER_HOOK_PARAMETERS                                                                    \
    Query *query, const char *query_text, int options, ParamListInfo parameters,                   \
        ExplainState *explain_state
#define PLANNER_HOOK_ARGUMENTS query, query_text, options, parameters, explain_state
#define compute_append_cost(path, root) cost_append(path, root)
#define begin_table_scan(relation, snapshot)                                                       \
    table_beginscan(relation, snapshot, 0, nullptr, SO_NONE)
#define begin_parallel_table_scan(relation, shared)                                                \
    table_beginscan_parallel(relation, shared, SO_NONE)
#define finalize_tuple_descriptor(descriptor) TupleDescFinalize(descriptor)
#else
#define PLANNER_HOOK_PARAMETERS                                                                    \
    Query *query, const char *query_text, int options, ParamListInfo parameters
#define PLANNER_HOOK_ARGUMENTS query, query_text, options, parameters
#define compute_append_cost(path, root) cost_append(path)
#define begin_table_scan(relation, snapshot) table_beginscan(relation, snapshot, 0, nullptr)
#define begin_parallel_table_scan(relation, shared) table_beginscan_parallel(relation, shared)
#define finalize_tuple_descriptor(descriptor) ((void)(descriptor))
#endif
