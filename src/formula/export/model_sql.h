/* Exports a model as one SQL expression that needs no extension. */
#pragma once

#include "core/model/model.h"
#include "formula/terms/program_sql.h"

/*
 * Returns SQL that equals the prediction of `model`, and is NULL where that is undefined. `writer`
 * quotes its columns and literals. A model with fixed effects must have their estimates.
 */
const char *model_to_sql(Model *model, const SqlWriter *writer);
