#include "pg/rows/shared_model.h"

#include "utils/memutils.h"

#include "core/model/estimability.h"

/* A binding indexes the levels of any fixed effects, and is small relative to a large model. */
static bool can_share_binding(const LoadedModel *loaded) {
    constexpr size_t MAX_DETAIL_SIZE = 256 << 10;
    return loaded->model->design->formula != nullptr && loaded->model->effects == nullptr &&
           VARSIZE(loaded->detail) <= MAX_DETAIL_SIZE;
}

static bool have_same_weight_column(const Model *a, const Model *b) {
    const char *a_name = model_get_weight_column(a);
    const char *b_name = model_get_weight_column(b);
    return a_name == nullptr || b_name == nullptr ? a_name == b_name : strcmp(a_name, b_name) == 0;
}

static bool have_same_binding(const Model *a, const Model *b) {
    return have_same_inputs(stats_get_descriptor(a->design->stats),
                            stats_get_descriptor(b->design->stats)) &&
           have_same_weight_column(a, b) &&
           memcmp(model_find_required_terms(a), model_find_required_terms(b),
                  (size_t)a->design->term_count * sizeof(bool)) == 0;
}

/* The caller's context is the parent until decoding succeeds, so that an error frees the copy. */
static LoadedModel *create_shared_model(const CallSite *site, const LoadedModel *loaded) {
    MemoryContext memory =
        AllocSetContextCreate(CurrentMemoryContext, "linreg shared model", ALLOCSET_SMALL_SIZES);
    MemoryContext caller = MemoryContextSwitchTo(memory);
    size_t size = VARSIZE(loaded->detail);
    LoadedModel *copy = copy_loaded_model(loaded, memcpy(palloc(size), loaded->detail, size));
    MemoryContextSwitchTo(caller);
    MemoryContextSetParent(memory, site->memory);
    return copy;
}

static pg_noinline LoadedModel *find_binding_owner(CallSite *site, LoadedModel *loaded) {
    /* Most call sites have only one model. */
    bool is_first = !site->has_bound_model;
    site->has_bound_model = true;
    if (is_first || !can_share_binding(loaded))
        return loaded;
    if (site->shared_model == nullptr)
        site->shared_model = create_shared_model(site, loaded);
    return have_same_binding(site->shared_model->model, loaded->model) ? site->shared_model
                                                                       : loaded;
}

LoadedModel *get_binding_owner(CallSite *site, LoadedModel *loaded) {
    if (unlikely(loaded->binding_owner == nullptr))
        loaded->binding_owner = find_binding_owner(site, loaded);
    return loaded->binding_owner;
}
