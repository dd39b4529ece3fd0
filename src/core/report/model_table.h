/* A table of models side by side, aligned by term. */
#pragma once

#include "core/model/model.h"
#include "core/report/table_format.h"

constexpr int MAX_TABLE_MODELS = 100;

typedef struct ModelTable ModelTable;

/* Creates a table for `model_count` models. Raises an error if that exceeds MAX_TABLE_MODELS. */
ModelTable *model_table_create(int model_count);
/*
 * Adds `model` to `table` as its next column, with `label`, or a number if that is nullptr. The
 * table copies what it needs into its own memory context.
 */
void model_table_add(ModelTable *table, Model *model, const char *label);
/* Returns the complete `table` in `format`. */
char *model_table_render(const ModelTable *table, TableFormat format);
