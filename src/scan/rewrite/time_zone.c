#include "scan/rewrite/time_zone.h"

#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "formula/terms/formula.h"
#include "pg/support/text.h"
#include "scan/rewrite/function_lookup.h"
#include "scan/rewrite/pruning.h"

static bool has_field_of_type(const RowExpr *row, Oid type) {
    ListCell *cell;
    foreach (cell, row->args)
        if (getBaseType(exprType(lfirst(cell))) == type)
            return true;
    return false;
}

TimeZoneUse pin_time_zone(const RowCall *call, const RowExpr *row, ParamListInfo parameters) {
    /* A model has its own time zone. */
    if (call->formula == nullptr || !has_field_of_type(row, TIMESTAMPTZOID))
        return TIME_ZONE_UNUSED;
    const Const *formula = evaluate_constant(*call->formula, parameters);
    if (formula == nullptr)
        return TIME_ZONE_UNKNOWN;
    const char *text = get_text_argument(formula->constvalue);
    if (strlen(text) > MAX_FORMULA_SIZE)
        return TIME_ZONE_UNKNOWN;
    const char *pinned = formula_pin_time_zone(text);
    if (pinned != text) {
        Const *replacement = copyObjectImpl(formula);
        replacement->constvalue = make_text_result(pinned);
        *call->formula = (Node *)replacement;
        /* SET TimeZone does not invalidate a cached plan. */
        invalidate_cached_plans(call->function);
    }
    /* Arithmetic between these types casts in the session's zone, whatever the formula's. */
    if (strchr(text, '(') != nullptr &&
        (has_field_of_type(row, TIMESTAMPOID) || has_field_of_type(row, DATEOID)))
        return TIME_ZONE_UNKNOWN;
    return pinned != text ? TIME_ZONE_PINNED : TIME_ZONE_UNUSED;
}
