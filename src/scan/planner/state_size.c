#include "scan/planner/state_size.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/tlist.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"
#include "utils/selfuncs.h"

#include "pg/rows/binding.h"
#include "scan/consumer_calls.h"
#include "scan/numbers.h"
#include "scan/plan.h"
#include "scan/planner/partial_target.h"

/* For a formula or an array that is unknown until execution. An underestimate costs more. */
constexpr double DEFAULT_COLUMN_COUNT = 64;

static double estimate_element_count(PlannerInfo *root, Node *argument) {
    if (!type_is_array(getBaseType(exprType(argument))))
        return 1;
    List *elements = get_array_elements(argument);
    if (elements != NIL)
        return list_length(elements);
    if (IsA(argument, Const) && !((Const *)argument)->constisnull)
        return (double)VARSIZE_ANY(DatumGetPointer(((Const *)argument)->constvalue)) /
               sizeof(double);
    if (!IsA(argument, Var))
        return DEFAULT_COLUMN_COUNT;
    const Var *column = (Var *)argument;
    int32 width = get_attavgwidth(planner_rt_fetch(column->varno, root)->relid, column->varattno);
    /* A smaller average means that there are no statistics, or that they are of TOAST pointers. */
    return width > (int32)ARR_OVERHEAD_NONULLS(1) ? (double)width / sizeof(double)
                                                  : DEFAULT_COLUMN_COUNT;
}

/*
 * Returns null for an invalid formula, which is an error only if a row reaches the aggregate. The
 * formula layer holds no resource but memory, so its errors need no subtransaction.
 */
static const Binding *try_bind_formula(const Const *formula, Node *row) {
    MemoryContext caller = CurrentMemoryContext;
    const Binding *volatile binding = nullptr;
    int32 type_modifier = get_row_type_modifier(row);
    PG_TRY();
    {
        NullableDatum text = {formula->constvalue, formula->constisnull};
        binding = binding_create_from_text(get_formula_text(text), exprType(row), type_modifier, 0,
                                           false);
    }
    PG_CATCH();
    {
        int category = ERRCODE_TO_CATEGORY(geterrcode());
        if (category != ERRCODE_SYNTAX_ERROR_OR_ACCESS_RULE_VIOLATION &&
            category != ERRCODE_DATA_EXCEPTION && category != ERRCODE_PROGRAM_LIMIT_EXCEEDED &&
            category != ERRCODE_FEATURE_NOT_SUPPORTED)
            PG_RE_THROW();
        MemoryContextSwitchTo(caller);
        FlushErrorState();
    }
    PG_END_TRY();
    return binding;
}

/* Returns the expression for the field of `row` that has the zero-based `index`, or null. */
static Node *get_field_expression(PlannerInfo *root, Node *row, TupleDesc type, int index) {
    if (IsA(row, RowExpr)) {
        List *fields = ((RowExpr *)row)->args;
        return index < list_length(fields) ? list_nth(fields, index) : nullptr;
    }
    const FormData_pg_attribute *field = TupleDescAttr(type, index);
    int table = get_row_variable(row)->varno;
    AttrNumber column = get_attnum(planner_rt_fetch(table, root)->relid, NameStr(field->attname));
    return column > 0 ? (Node *)makeVar(table, column, field->atttypid, field->atttypmod,
                                        field->attcollation, 0)
                      : nullptr;
}

/* Estimates the distinct values of the input with the longest name that occurs in `category`. */
static double estimate_level_count(PlannerInfo *root, const Binding *binding, Node *row,
                                   const FormulaVariable *category, double rows_per_group) {
    Node *input = nullptr;
    size_t max_name_length = 0;
    for (int i = 0; i < binding->inputs.count; i++) {
        int index = binding->inputs.items[i].attribute;
        const char *name = NameStr(TupleDescAttr(binding->type, index)->attname);
        if (strlen(name) > max_name_length && strstr(category->source, name) != nullptr) {
            max_name_length = strlen(name);
            input = get_field_expression(root, row, binding->type, index);
        }
    }
    return input != nullptr
               ? estimate_num_groups(root, list_make1(input), rows_per_group, nullptr, nullptr)
               : DEFAULT_COLUMN_COUNT;
}

static double estimate_formula_columns(PlannerInfo *root, Node *text, Node *row,
                                       double rows_per_group) {
    const Var *variable = get_row_variable(row);
    bool has_known_fields = IsA(row, RowExpr) || (variable != nullptr && variable->varattno == 0);
    if (!IsA(text, Const) || !has_known_fields)
        return DEFAULT_COLUMN_COUNT;
    const Binding *binding = try_bind_formula((Const *)text, row);
    if (binding == nullptr)
        return 0;

    const Formula *formula = binding->source->encoder->formula;
    double *level_counts = NEW(double, formula->variable_count);
    for (int v = 0; v < formula->variable_count; v++)
        level_counts[v] =
            formula->variables[v].is_category
                ? estimate_level_count(root, binding, row, &formula->variables[v], rows_per_group)
                : 1;
    double column_count = formula->dense_column_count;
    for (const FormulaTerm *term = formula->terms; term < formula->terms + formula->term_count;
         term++) {
        double cell_count = 1;
        for (int v = 0; v < term->variable_count; v++)
            cell_count *= level_counts[term->variables[v]];
        if (term->category_count > 0)
            column_count += Min(cell_count, rows_per_group) * term->component_count;
    }
    return column_count;
}

static double estimate_column_count(PlannerInfo *root, const Aggref *aggregate,
                                    double rows_per_group) {
    List *arguments = get_tlist_exprs(aggregate->args, false);
    if (type_is_rowtype(exprType(lsecond(arguments))))
        return estimate_formula_columns(root, linitial(arguments), lsecond(arguments),
                                        rows_per_group);
    return 1 + estimate_element_count(root, linitial(arguments)) +
           estimate_element_count(root, lsecond(arguments));
}

double estimate_excess_state_size(PlannerInfo *root, const PathTarget *target,
                                  double rows_per_group) {
    double excess_size = 0;
    ListCell *cell;
    foreach (cell, get_target_aggregates(target)) {
        const Aggref *aggregate = lfirst(cell);
        const RowConsumer *consumer = find_aggregate_consumer(aggregate);
        if (consumer == nullptr || consumer->bind != nullptr)
            continue;
        double column_count = estimate_column_count(root, aggregate, rows_per_group);
        size_t size = stats_get_word_count((int)Min(column_count, MAX_PREDICTORS)) * sizeof(double);
        excess_size += Max((double)size - DECLARED_STATE_SIZE, 0);
    }
    return excess_size;
}
