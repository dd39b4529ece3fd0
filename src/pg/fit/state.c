#include "pg/fit/state.h"

void fit_state_set_signature(FitState *state, const FitSignature *signature) {
    size_t size = signature->size;
    if (state->signature == nullptr)
        state->signature =
            memcpy(MemoryContextAlloc(state->statistics.memory, size), signature, size);
    else if (!fit_signatures_match(state->signature, signature))
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("the formula, the options or the row type of linreg_fit differ between the "
                       "rows of a group"),
                errhint("To fit several models, add the formula and the options to GROUP BY."));
}
