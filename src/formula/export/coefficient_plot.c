#include "formula/export/coefficient_plot.h"

#include "core/diagnostics/wald.h"
#include "core/model/inference.h"
#include "core/report/interval_plot.h"
#include "core/report/report.h"
#include "formula/levels/layout.h"
#include "formula/levels/level_dictionary.h"

/* Returns the interval of each coefficient of the design. An excluded one has no label. */
static PlotInterval *compute_intervals(Model *model, double level) {
    Report report = model_create_report(model);
    double critical_value = model_get_critical_value(model, level);
    PlotInterval *intervals = NEW(PlotInterval, model->design->coefficient_count);
    for (int j = 0, i = 0; j < model->design->coefficient_count; j++) {
        if (model->coefficient_status[j] == COEFFICIENT_EXCLUDED)
            continue;
        double margin = critical_value * report.std_err[i];
        intervals[j] = (PlotInterval){report.terms[i], report.coef[i], report.coef[i] - margin,
                                      report.coef[i] + margin, false};
        i++;
    }
    return intervals;
}

/* Sets `indexes` to the distinct coefficients that `names` select, and returns their count. */
static int select_coefficients(const Model *model, const char *const *names, int name_count,
                               int *indexes) {
    const Design *design = model->design;
    int count = 0;
    if (names == nullptr) {
        for (int j = 1; j < design->coefficient_count; j++)
            if (model->coefficient_status[j] != COEFFICIENT_EXCLUDED)
                indexes[count++] = j;
        if (count == 0 && design->has_intercept)
            indexes[count++] = INTERCEPT_INDEX;
        return count;
    }
    CoefficientResolver *resolver = coefficient_resolver_create(design, false);
    bool *is_selected = NEW(bool, design->coefficient_count);
    for (int i = 0; i < name_count; i++) {
        CoefficientRange range = coefficient_resolver_find(resolver, names[i]);
        for (int j = range.first_coefficient; j < range.first_coefficient + range.coefficient_count;
             j++) {
            model_require_selected(model, j, names[i]);
            if (!is_selected[j])
                indexes[count++] = j;
            is_selected[j] = true;
        }
    }
    return count;
}

/* Returns the term that consists of the `count` coefficients in `indexes`, or NO_TERM. */
static int find_whole_term(const Design *design, const int *indexes, int count) {
    for (int t = 0; t < design->term_count && design->formula != nullptr && count > 1; t++) {
        bool is_match = design->terms[t].coefficient_count == count;
        for (int i = 0; i < count && is_match; i++)
            is_match = indexes[i] == design->terms[t].first_coefficient + i;
        if (is_match)
            return t;
    }
    return NO_TERM;
}

/*
 * If `plot` has one interval for each level of the ordered category `variable`, as in an event
 * study, makes it the series of those levels, with the reference level at 0.
 */
static void convert_to_series(IntervalPlot *plot, const LevelDictionary *dictionary, int variable) {
    const Cell **levels = NEW(const Cell *, level_dictionary_get_cell_count(dictionary));
    int level_count = 0;
    for (int i = 0; i < level_dictionary_get_cell_count(dictionary); i++)
        if (dictionary->cells[i].term_index == LEVEL_CELL &&
            dictionary->cells[i].variable_index == variable)
            levels[level_count++] = &dictionary->cells[i];
    host_sort((void *)levels, (size_t)level_count, sizeof *levels, compare_levels);
    /* Text levels have equal sort keys. */
    if (level_count == 0 || levels[0]->sort_key == levels[level_count - 1]->sort_key)
        return;

    const char *category = dictionary->formula->variables[variable].name;
    PlotInterval *series = NEW(PlotInterval, level_count);
    /* The coefficients are in the order of the levels, without the reference. */
    int next = 0;
    for (int i = 0; i < level_count; i++) {
        const char *part = format_string("%s=%s", category, levels[i]->label);
        const char *match =
            next < plot->interval_count ? strstr(plot->intervals[next].label, part) : nullptr;
        bool has_coefficient =
            match != nullptr && (match[strlen(part)] == '\0' || match[strlen(part)] == ':');
        series[i] =
            has_coefficient ? plot->intervals[next++] : (PlotInterval){.is_reference = true};
        series[i].label = levels[i]->label;
    }
    if (next < plot->interval_count)
        return;
    plot->axis_label = category;
    plot->interval_count = level_count;
    plot->intervals = series;
}

char *model_plot_coefficients(Model *model, const char *const *names, int name_count,
                              double level) {
    const Design *design = model->design;
    if (names != nullptr && name_count == 0)
        RAISE_ERROR(ERROR_INVALID_ARGUMENT, .message = "terms is empty",
                    .hint = "Name at least one term, or omit terms to plot all.");
    int *indexes = NEW(int, design->coefficient_count);
    int count = select_coefficients(model, names, name_count, indexes);
    const PlotInterval *intervals = compute_intervals(model, level);
    IntervalPlot plot = {
        .title = design->formula != nullptr ? design->formula
                                            : design_get_name(design, design->coefficient_count),
        .subtitle =
            model_has_standard_errors(model)
                ? format_string("%.10g%% confidence intervals; %s standard errors", 100 * level,
                                get_covariance_info(model->covariance_type)->name)
                : "no standard errors",
        .interval_count = count,
        .intervals = NEW(PlotInterval, count)};
    for (int i = 0; i < count; i++)
        plot.intervals[i] = intervals[indexes[i]];
    int term_index = find_whole_term(design, indexes, count);
    if (term_index != NO_TERM) {
        ModelTerm term = design->terms[term_index];
        const LevelDictionary *levels = level_dictionary_read(stats_get_descriptor(design->stats));
        for (int k = 0; k < term.variable_count && plot.axis_label == nullptr; k++)
            convert_to_series(&plot, levels, term.variables[k]);
    }
    return interval_plot_render_svg(&plot);
}
