/* linreg_table and linreg_plot_coefficients. */
#include "pg/types/values.h"

#include "catalog/pg_type.h"
#include "utils/memutils.h"

#include "core/model/inference.h"
#include "core/report/model_table.h"
#include "formula/export/coefficient_plot.h"
#include "pg/support/arrays.h"
#include "pg/support/text.h"

static const char *const FORMAT_NAMES[TABLE_FORMAT_COUNT] = {
    [TABLE_TEXT] = "text",
    [TABLE_MARKDOWN] = "markdown",
    [TABLE_HTML] = "html",
    [TABLE_LATEX] = "latex",
};

static const char *const *get_labels_argument(NullableDatum argument, int model_count) {
    if (argument.isnull)
        return NEW(const char *, model_count);
    NameList labels = name_list_from_array(argument.value, "labels");
    if (labels.count != model_count)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("labels has %d elements, but models has %d", labels.count, model_count),
                errhint("Give a label for each model, or omit labels for numbers."));
    return labels.items;
}

SQL_FUNCTION(linreg_table) {
    if (PG_ARGISNULL(0) || PG_ARGISNULL(2))
        PG_RETURN_NULL();
    TableFormat format = (TableFormat)find_keyword(get_text_argument(PG_GETARG_DATUM(2)), "format",
                                                   FORMAT_NAMES, TABLE_FORMAT_COUNT);
    ArrayType *array = PG_GETARG_ARRAYTYPE_P(0);
    require_one_dimension(ARR_NDIM(array), "models");
    Datum *models;
    bool *nulls;
    int model_count;
    deconstruct_array(array, ARR_ELEMTYPE(array), -1, false, TYPALIGN_DOUBLE, &models, &nulls,
                      &model_count);
    const char *const *labels = get_labels_argument(fcinfo->args[1], model_count);
    if (model_count == 0)
        PG_RETURN_NULL();

    ModelTable *table = model_table_create(model_count);
    MemoryContext model_memory =
        AllocSetContextCreate(CurrentMemoryContext, "linreg table column", ALLOCSET_DEFAULT_SIZES);
    MemoryContext caller_memory = MemoryContextSwitchTo(model_memory);
    for (int i = 0; i < model_count; i++) {
        if (nulls[i])
            ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
                    errmsg("element %d of models is NULL", i + 1),
                    errhint("Every model must be given."));
        model_table_add(table, get_model_argument(models[i]), labels[i]);
        MemoryContextReset(model_memory);
    }
    MemoryContextSwitchTo(caller_memory);
    MemoryContextDelete(model_memory);
    return make_text_result(model_table_render(table, format));
}

SQL_FUNCTION(linreg_plot_coefficients) {
    if (PG_ARGISNULL(0) || PG_ARGISNULL(2))
        PG_RETURN_NULL();
    Model *model = get_model_argument(PG_GETARG_DATUM(0));
    double level = PG_GETARG_FLOAT8(2);
    check_level(level);
    if (!model_has_estimates(model))
        PG_RETURN_NULL();
    NameList terms = get_name_list_argument(fcinfo, 1, "terms");
    return make_text_result(model_plot_coefficients(model, terms.items, terms.count, level));
}
