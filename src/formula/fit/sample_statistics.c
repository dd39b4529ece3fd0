/* A row counts as often as its frequency weight. Other weights are ignored, as in R. */
#include "formula/fit/sample_statistics.h"

#include "core/covariance/score_sort.h"

static void clear_weights(RowStage *, StoredBatch *batch) {
    for (int r = 0; r < batch->row_count; r++)
        batch->rows[r].weight = 1;
}

static double compute_moment(StoredRows rows, SampleStatistic statistic) {
    GramView gram = stats_get_gram(stored_rows_compute_gram(rows));
    dd count = gram_get(&gram, CONSTANT_COLUMN, CONSTANT_COLUMN);
    dd sum = gram_get(&gram, RESPONSE_COLUMN, CONSTANT_COLUMN);
    dd mean = dd_div(sum, count);
    dd square = dd_sub(gram_get(&gram, RESPONSE_COLUMN, RESPONSE_COLUMN), dd_mul(mean, sum));
    return statistic == SAMPLE_MEAN ? mean.hi : sqrt(fmax(square.hi, 0) / (count.hi - 1));
}

static bool is_same_sample(const SampleParameter *a, const SampleParameter *b) {
    return a->statistic == SAMPLE_QUANTILE && b->statistic == SAMPLE_QUANTILE &&
           strcmp(a->source, b->source) == 0 && a->lower == b->lower && a->upper == b->upper;
}

/* Sorts the (value, weight) of the `rows` in the range of `parameter`. `count` sums the weights. */
static ScoreSort *sort_values(StoredRows rows, const SampleParameter *parameter, double *count) {
    ScoreSort *sort = score_sort_create(2);
    FOR_EACH_BATCH (batch, rows)
        for (int r = 0; r < batch.row_count; r++) {
            const double pair[] = {batch.rows[r].values[RESPONSE_COLUMN], batch.rows[r].weight};
            if (isfinite(pair[0]) && pair[0] >= parameter->lower && pair[0] <= parameter->upper) {
                score_sort_add(sort, create_number_sort_key(pair[0], 0), pair);
                *count += pair[1];
            }
        }
    return sort;
}

/* Sets the `count` quantiles `parameters`, which are of the same values of `rows`. */
static void compute_quantiles(StoredRows rows, SampleParameter *parameters, int count) {
    double value_count = 0;
    ScoreSort *sort = sort_values(rows, parameters, &value_count);
    /* A quantile interpolates between the values at a zero-based rank and the next one. */
    double *lower_values = NEW(double, count);
    double start = 0;
    double pair[2];
    for (ScoreKey key; score_sort_next_group(sort, &key);) {
        double end = start;
        while (score_sort_next_vector(sort, pair))
            end += pair[1];
        for (int i = 0; i < count; i++) {
            double position = fmax(value_count - 1, 0) * parameters[i].probability;
            double rank = floor(position);
            if (start <= rank)
                parameters[i].value = lower_values[i] = pair[0];
            else if (start <= rank + 1)
                parameters[i].value =
                    lower_values[i] + (position - rank) * (pair[0] - lower_values[i]);
        }
        start = end;
    }
}

const Formula *create_sample_formula(const StoredGroup *group) {
    const FitPlan *plan = group->plan;
    int count = plan->parameters.count;
    if (count == 0)
        return plan->formula;
    SampleParameter *items = memcpy(NEW(SampleParameter, count), plan->parameters.items,
                                    sizeof(SampleParameter) * (size_t)count);
    for (int first = 0, end = 1; first < count; first = end++) {
        RowStage stage;
        const Formula *formula =
            formula_create(format_string("I(%s) ~ 1", items[first].source), &plan->columns);
        StoredRows rows = replay_rows(group, &group->store->table, formula, nullptr);
        if ((plan->flags & STATS_FREQUENCY) == 0)
            rows = stored_rows_add_stage(rows, &stage, clear_weights);
        while (end < count && is_same_sample(&items[first], &items[end]))
            end++;
        if (items[first].statistic == SAMPLE_QUANTILE)
            compute_quantiles(rows, items + first, end - first);
        else
            items[first].value = compute_moment(rows, items[first].statistic);
    }
    Formula *formula = formula_create_with_parameters(plan->all_terms, &plan->columns,
                                                      &(SampleParameters){count, items});
    formula->text = plan->text;
    return formula;
}
