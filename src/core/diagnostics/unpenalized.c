#include "core/diagnostics/unpenalized.h"

#include "core/base/host.h"
#include "core/estimators/ols/ols.h"

Model *model_get_unpenalized(Model *model) {
    if (!method_is_penalized(model->method) && !method_is_constrained(model->method))
        return model;
    bool *is_listed = NEW(bool, model->design->coefficient_count);
    for (int i = 0; i < model->design->coefficient_count; i++)
        is_listed[i] = model->coefficient_status[i] != COEFFICIENT_EXCLUDED;
    return ols_fit(model->design, is_listed);
}
