/* linreg_to_sql. */
#include "pg/types/values.h"

#include "utils/builtins.h"

#include "formula/export/model_sql.h"
#include "formula/parser/lexer.h"
#include "pg/support/text.h"

/* Names are always quoted, because another server can have other keywords. */
static const char *quote_column(const void *table_alias, const char *name, ColumnType) {
    const char *column = quote_text(name, '"');
    return table_alias == nullptr ? column
                                  : psprintf("%s.%s", quote_text(table_alias, '"'), column);
}

static const char *quote_string(const void *, const char *text) {
    return quote_literal_cstr(text);
}

SQL_FUNCTION(linreg_to_sql) {
    if (PG_ARGISNULL(0))
        PG_RETURN_NULL();
    Model *model = get_model_argument(PG_GETARG_DATUM(0));
    if (model->effects == nullptr && model_has_estimates(model))
        model_require_no_fixed_effects(model, "linreg_to_sql");
    const char *table_alias = PG_ARGISNULL(1) ? nullptr : get_text_argument(PG_GETARG_DATUM(1));
    if (table_alias != nullptr && table_alias[0] == '\0')
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("table_alias is empty"),
                errhint("Omit it for unqualified column names."));
    SqlWriter writer = {table_alias, quote_column, quote_string};
    return make_text_result(model_to_sql(model, &writer));
}
