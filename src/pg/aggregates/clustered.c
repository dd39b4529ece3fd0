/* linreg_clustered: spools each cluster's statistics, to merge them and then compute its score. */
#include "pg/aggregates/state.h"

#include "utils/memutils.h"

#include "core/base/spool.h"
#include "core/covariance/clustered.h"
#include "core/estimators/ols/ols.h"
#include "formula/levels/layout.h"
#include "formula/levels/units.h"
#include "pg/types/values.h"

typedef struct ClusteredState {
    Spool *spool;
    bool intercept;
} ClusteredState;

static bool get_intercept_argument(FunctionCallInfo fcinfo) {
    if (PG_NARGS() > 2 && PG_ARGISNULL(2))
        ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED), errmsg("intercept is NULL"),
                errhint("Pass true or false."));
    return PG_NARGS() <= 2 || PG_GETARG_BOOL(2);
}

static ClusteredState *clustered_state_create(FunctionCallInfo fcinfo, bool intercept) {
    ClusteredState *state =
        MemoryContextAlloc(get_aggregate_context(fcinfo), sizeof(ClusteredState));
    *state = (ClusteredState){spool_create_in_context_of(state), intercept};
    return state;
}

SQL_FUNCTION(linreg_clustered_step) {
    bool intercept = get_intercept_argument(fcinfo);
    if (PG_ARGISNULL(1)) {
        fcinfo->isnull = PG_ARGISNULL(0);
        return PG_GETARG_DATUM(0);
    }
    ClusteredState *state = PG_ARGISNULL(0) ? clustered_state_create(fcinfo, intercept)
                                            : (ClusteredState *)PG_GETARG_POINTER(0);
    if (intercept != state->intercept)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("intercept is true for some clusters and false for others"),
                errhint("Pass the same value in every row."));

    const Stats *stats = get_stats_argument(PG_GETARG_DATUM(1));
    size_t size = stats_get_size(stats);
    char *record = spool_append(state->spool, DOUBLEALIGN(size));
    memset(mempcpy(record, stats, size), 0, DOUBLEALIGN(size) - size);
    PG_RETURN_POINTER(state);
}

/* Calls `visit` for each cluster, and frees what it allocates in the current memory context. */
static void visit_clusters(Spool *spool, void (*visit)(const Stats *, void *), void *argument) {
    MemoryContext cluster_context =
        AllocSetContextCreate(CurrentMemoryContext, "linreg cluster", ALLOCSET_DEFAULT_SIZES);
    MemoryContext caller_context = MemoryContextSwitchTo(cluster_context);
    spool_rewind(spool);
    for (SpoolChunk records; spool_read_chunk(spool, &records);) {
        for (const char *position = records.data; position < records.data + records.size;) {
            visit((const Stats *)position, argument);
            position += DOUBLEALIGN(stats_get_size((const Stats *)position));
            MemoryContextReset(cluster_context);
        }
    }
    MemoryContextSwitchTo(caller_context);
    MemoryContextDelete(cluster_context);
}

typedef struct ClusterTotal {
    StatsState state;
    int64 cluster_count;
} ClusterTotal;

static void merge_cluster(const Stats *cluster, void *argument) {
    ClusterTotal *total = argument;
    state_merge(&total->state, cluster);
    total->cluster_count += is_informative_cluster(cluster);
}

typedef struct ClusterScorer {
    ClusterScores *scores;
    StatsDescriptor descriptor; /* of the merged statistics */
    LevelDictionary *levels;    /* with the model's origins; nullptr without a formula */
} ClusterScorer;

static void score_cluster(const Stats *cluster, void *argument) {
    const ClusterScorer *scorer = argument;
    if (!is_informative_cluster(cluster))
        return;
    const int *column_map = nullptr;
    if (scorer->levels != nullptr &&
        (formula_needs_level_dictionary(scorer->levels->formula) ||
         !have_same_types(scorer->descriptor, stats_get_descriptor(cluster)))) {
        cluster = stats_convert(cluster, scorer->levels);
        column_map = level_dictionary_import(
            scorer->levels, level_dictionary_read(stats_get_descriptor(cluster)), nullptr, nullptr,
            stats_get_gram(cluster).nonzero_count);
    }
    GramView gram = stats_get_gram(cluster);
    cluster_scores_add(scorer->scores, &gram, column_map);
}

SQL_FUNCTION(linreg_clustered_final) {
    const ClusteredState *state = (const ClusteredState *)PG_GETARG_POINTER(0);
    ClusterTotal total = {.state = {.memory = CurrentMemoryContext, .owns_flat = true}};
    visit_clusters(state->spool, merge_cluster, &total);
    const Stats *stats = state_get_stats(&total.state);
    Model *model = ols_fit(design_create_from_stats(stats, state->intercept), nullptr);
    ClusterScorer scorer = {cluster_scores_create(model, total.cluster_count),
                            stats_get_descriptor(stats), nullptr};
    if (scorer.scores != nullptr) {
        if (descriptor_has_formula(scorer.descriptor)) {
            scorer.levels = level_dictionary_read(scorer.descriptor);
            level_dictionary_zero_origins(scorer.levels, model->design->unshift == nullptr);
        }
        visit_clusters(state->spool, score_cluster, &scorer);
        cluster_scores_finish(scorer.scores);
    }
    return make_model_result(model, fcinfo);
}
