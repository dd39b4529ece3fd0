/*
 * Branch and bound on the tree of Gatu and Kontoghiorghes (2006), "Branch-and-bound algorithms for
 * computing the best-subset regression models".
 *
 * A node has fixed terms, which are in all its subsets, and a list of free terms. Child i fixes the
 * first i of the list, drops the next and leaves the rest free, so that each subset is a prefix of
 * the list in exactly one node. The rss of the whole list is a lower bound for the node. Three
 * techniques prune the tree:
 *
 * - Each node sorts its list by removal cost, so the largest subtrees have the highest bounds.
 * - The removal costs, singly and jointly, bound each size in each child without building it.
 * - A node evaluates each prefix plus any one column, which removes from each child its smallest
 *   size, the one with the weakest bound.
 *
 * The search runs in float8. A subset that appears to improve on the incumbent is refitted in
 * double-double, which also detects collinearity and perfect fits, before it is accepted.
 */
#include "core/estimators/selection/best_subsets.h"

#include <assert.h>
#include <float.h>
#include <string.h>

#include "core/base/progress.h"
#include "core/estimators/selection/joint_cost.h"
#include "core/linalg/qr.h"

/* A set of subset sizes, as a bit mask. */
typedef uint64_t SizeMask;
static_assert(MAX_SUBSET_CANDIDATES < 63);

typedef struct FreeTerm {
    int index;
    int column_count;
    int first_column;    /* in the node's R factor */
    double cost;         /* lower bound on the increase of the rss if it is dropped */
    int unsorted_index;  /* its index when the costs were computed */
    SizeMask open_sizes; /* of the child that drops it */
} FreeTerm;

typedef struct SearchNode {
    int fixed_count;
    int free_count;
    SizeMask open_sizes;  /* the sizes for which it may contain the best subset */
    FreeTerm *free_terms; /* an interaction follows its marginal terms */
    QrFactor qr;
} SearchNode;

typedef struct SubsetSearch {
    const Scope *scope;
    Sweep *sweep; /* contains the forced terms, which sizes in this file do not count */
    bool has_interactions;
    int max_size;
    int *path; /* indexes of the fixed terms, then of the terms being evaluated */

    /* Indexed by subset size: */
    SweepFit *incumbent;
    double *rss_upper_bound;
    bool **chosen;

    SearchNode *nodes; /* by depth */
    int64_t visited_count;
    /* Scratch space: */
    SearchNode scratch_node;
    int *columns;
    JointCosts *joint;
    double *scratch_row_1;
    double *scratch_row_2;
} SubsetSearch;

static ModelTerm get_model_term(const SubsetSearch *search, int index) {
    return search->scope->terms[index];
}

static bool depends_on(const SubsetSearch *search, FreeTerm outer, FreeTerm inner) {
    return search->has_interactions && model_term_contains(get_model_term(search, outer.index),
                                                           get_model_term(search, inner.index));
}

/* Lists in search->columns the columns of the path's first `size` terms. Returns their count. */
static int list_path_columns(const SubsetSearch *search, int size) {
    int column_count = 0;
    for (int i = 0; i < size; i++) {
        ModelTerm term = get_model_term(search, search->path[i]);
        for (int j = 0; j < term.coefficient_count; j++)
            search->columns[column_count++] = term.first_coefficient + j;
    }
    return column_count;
}

static void set_incumbent(SubsetSearch *search, int size, SweepFit fit) {
    assert(size <= search->scope->max_terms - search->scope->kept_count);
    search->incumbent[size] = fit;
    search->rss_upper_bound[size] = fit.rss * (1 - RSS_TIE_TOLERANCE);
    if (fit.rss == 0)
        search->max_size = size;
}

/* Refits the first `size` terms of the path, and makes them the incumbent if their rss is lower. */
static void evaluate_subset(SubsetSearch *search, int size) {
    int column_count = list_path_columns(search, size);
    Sweep *trial = sweep_begin_trial(search->sweep, search->columns, column_count);
    for (int i = 0; i < column_count; i++)
        sweep_add_column(trial, search->columns[i]);
    SweepFit fit = sweep_get_fit(trial);
    if (!(fit.rss < search->rss_upper_bound[size]))
        return;
    set_incumbent(search, size, fit);
    memcpy(search->chosen[size], search->scope->is_kept, (size_t)search->scope->term_count);
    for (int i = 0; i < size; i++)
        search->chosen[size][search->path[i]] = true;
}

static bool can_improve_incumbent(const SubsetSearch *search, double rss, int size) {
    return size <= search->max_size && rss < search->rss_upper_bound[size];
}

/* Returns the `sizes` from `min_size` to `max_size` at which `rss` improves on the incumbent. */
static SizeMask filter_open_sizes(const SubsetSearch *search, SizeMask sizes, double rss,
                                  int min_size, int max_size) {
    assert(min_size >= 0);
    SizeMask open_sizes = 0;
    for (int size = min_size; size <= max_size && size <= search->max_size; size++)
        open_sizes |= (SizeMask)(rss < search->rss_upper_bound[size]) << size;
    return open_sizes & sizes;
}

/* Also drops the interactions that contain the `dropped` term. `child` may be `node`. */
static void build_child(SubsetSearch *search, SearchNode *child, const SearchNode *node,
                        int dropped) {
    FreeTerm dropped_term = node->free_terms[dropped];
    int free_count = 0;
    int column_count = 0;
    for (int i = dropped + 1; i < node->free_count; i++) {
        FreeTerm term = node->free_terms[i];
        if (depends_on(search, term, dropped_term))
            continue;
        child->free_terms[free_count++] = (FreeTerm){
            .index = term.index, .column_count = term.column_count, .first_column = column_count};
        for (int j = 0; j < term.column_count; j++)
            search->columns[column_count++] = term.first_column + j;
    }
    child->fixed_count = node->fixed_count + dropped;
    child->free_count = free_count;
    child->open_sizes = dropped_term.open_sizes;
    qr_select_columns(&child->qr, &node->qr, dropped_term.first_column, search->columns,
                      column_count);
}

static bool supports_joint_costs(const SearchNode *node) {
    return node->free_count >= 3 && node->free_count <= MAX_JOINT_COLUMNS;
}

/*
 * A term costs at least as much as each interaction that contains it, so sorting keeps it before
 * them. In the joint costs, a term is represented by its first column.
 */
static void compute_removal_costs(SubsetSearch *search, SearchNode *node) {
    const QrFactor *qr = &node->qr;
    double *reciprocals = search->scratch_row_1;
    for (int j = 0; j < qr->column_count; j++)
        reciprocals[j] = 1 / qr_get_row(qr, j)[j];
    for (int i = node->free_count - 1; i >= 0; i--) {
        host_check_interrupts();
        FreeTerm *term = &node->free_terms[i];
        ColumnRemoval *removal = &search->joint->removal[supports_joint_costs(node) ? i : 0];
        term->unsorted_index = i;
        term->cost =
            qr_compute_removal_cost(qr, term->first_column, reciprocals, removal->direction);
        removal->column = term->first_column;
        removal->cost = term->cost;
        if (term->column_count > 1) {
            build_child(search, &search->scratch_node, node, i);
            term->cost = search->scratch_node.qr.rss - qr->rss;
        }
        for (int other = i + 1; other < node->free_count && search->has_interactions; other++)
            if (node->free_terms[other].cost > term->cost &&
                depends_on(search, node->free_terms[other], *term))
                term->cost = node->free_terms[other].cost;
    }
}

/* Exchanges the free terms `i` and `i` + 1. */
static void swap_adjacent_terms(SearchNode *node, int i) {
    FreeTerm left = node->free_terms[i];
    FreeTerm right = node->free_terms[i + 1];
    for (int right_offset = 0; right_offset < right.column_count; right_offset++) {
        if (left.column_count > 1)
            host_check_interrupts();
        for (int j = left.column_count - 1; j >= 0; j--)
            qr_swap_columns(&node->qr, left.first_column + right_offset + j);
    }
    right.first_column = left.first_column;
    left.first_column += right.column_count;
    node->free_terms[i] = right;
    node->free_terms[i + 1] = left;
}

/* Insertion sort, because the order inherited from the parent is nearly sorted. */
static void sort_by_cost(SearchNode *node) {
    for (int next = 1; next < node->free_count; next++) {
        if (next > MAX_JOINT_COLUMNS)
            host_check_interrupts();
        for (int i = next; i > 0 && node->free_terms[i].cost > node->free_terms[i - 1].cost; i--)
            swap_adjacent_terms(node, i - 1);
    }
}

static bool satisfies_marginality(const SubsetSearch *search, const SearchNode *node,
                                  int prefix_length, int candidate) {
    for (int i = prefix_length; i < candidate; i++)
        if (depends_on(search, node->free_terms[candidate], node->free_terms[i]))
            return false;
    return true;
}

/*
 * Evaluates each prefix of the list, alone and with one later column. Below the prefix's rows, a
 * column x and the response z are their residuals on it, so x reduces its rss by (x·z)² / x·x.
 */
static void evaluate_prefixes(SubsetSearch *search, const SearchNode *node) {
    const QrFactor *qr = &node->qr;
    int response_column = qr->column_count;
    double *restrict squares = search->scratch_row_1;
    double *restrict products = search->scratch_row_2;
    double rss = qr->rss;
    for (int i = node->free_count - 1; i >= 0; i--) {
        FreeTerm next = node->free_terms[i];
        int size = node->fixed_count + i + 1;
        if (can_improve_incumbent(search, rss, size))
            evaluate_subset(search, size);

        for (int r = next.first_column + next.column_count - 1; r >= next.first_column; r--) {
            const double *row = qr_get_row(qr, r);
            double z = row[response_column];
            squares[r] = products[r] = 0;
            for (int j = r; j < response_column; j++) {
                squares[j] += row[j] * row[j];
                products[j] += row[j] * z;
            }
            rss += z * z;
        }
        if (!can_improve_incumbent(search, qr->rss + next.cost, size))
            continue;
        /* The subtraction below has an error of a few ulps of the rss. */
        double rss_lower_bound = rss * (1 - 16 * DBL_EPSILON);
        for (int other = i + 1; other < node->free_count; other++) {
            int j = node->free_terms[other].first_column;
            if (products[j] * products[j] >
                    (rss_lower_bound - search->rss_upper_bound[size]) * squares[j] &&
                node->free_terms[other].column_count == 1 && search->rss_upper_bound[size] > 0 &&
                satisfies_marginality(search, node, i, other)) {
                search->path[size - 1] = node->free_terms[other].index;
                evaluate_subset(search, size);
            }
        }
    }
}

static void set_path(const SubsetSearch *search, const SearchNode *node) {
    for (int i = 0; i < node->free_count; i++)
        search->path[node->fixed_count + i] = node->free_terms[i].index;
}

static SearchNode *get_node(const SubsetSearch *search, int depth) {
    SearchNode *node = &search->nodes[depth];
    if (node->free_terms == nullptr)
        node->free_terms = NEW(FreeTerm, search->scope->term_count);
    return node;
}

/* Sets the open sizes of each child from its own removal cost, and returns their union. */
static SizeMask initialize_child_sizes(const SubsetSearch *search, SearchNode *node) {
    SizeMask all_open_sizes = 0;
    bool only_single_columns = true; /* if so, evaluate_prefixes covered the smallest size */
    for (int i = node->free_count - 1; i >= 0; i--) {
        FreeTerm *term = &node->free_terms[i];
        term->open_sizes = filter_open_sizes(search, node->open_sizes, node->qr.rss + term->cost,
                                             node->fixed_count + i + 1 + only_single_columns,
                                             node->fixed_count + node->free_count - 1);
        all_open_sizes |= term->open_sizes;
        only_single_columns &= term->column_count == 1;
    }
    return all_open_sizes;
}

/* Returns the `sizes` that remain open in any child. */
static SizeMask prune_by_joint_costs(const SubsetSearch *search, SearchNode *node,
                                     JointBoundKind kind, SizeMask sizes) {
    JointCosts *joint = search->joint;
    joint->count = node->free_count;
    for (int i = 0; i < node->free_count; i++)
        joint->order[i] = node->free_terms[i].unsorted_index;
    if (sizes == 0 || !joint_costs_prepare(joint, kind, node->qr.column_count))
        return sizes;
    for (; sizes != 0; sizes &= sizes - 1) {
        int size = __builtin_ctzll(sizes);
        int retained_count = size - node->fixed_count;
        double bounds[MAX_JOINT_COLUMNS];
        joint_costs_compute_bounds(joint, kind, node->free_count - retained_count, bounds);
        double max_cost = search->rss_upper_bound[size] - node->qr.rss;
        for (int i = 0; i < retained_count; i++)
            node->free_terms[i].open_sizes &= ~((SizeMask)(bounds[i] >= max_cost) << size);
    }
    for (int i = 0; i < node->free_count; i++)
        sizes |= node->free_terms[i].open_sizes;
    return sizes;
}

/* Evaluates the subsets of `node` itself, and sets the open sizes of its children. */
static void visit_node(SubsetSearch *search, SearchNode *node) {
    constexpr int NODES_PER_REPORT = 64;
    host_check_interrupts();
    if (search->visited_count++ % NODES_PER_REPORT == 0)
        REPORT_PROGRESS("best subsets: node %lld of the search, with %d of %d candidates left at "
                        "its root",
                        (long long)search->visited_count, search->nodes[0].free_count,
                        search->scope->term_count - search->scope->kept_count);
    /* If at most two more terms can be added, sorting costs more than it saves. */
    bool should_sort =
        filter_open_sizes(search, node->open_sizes, node->qr.rss, node->fixed_count + 3,
                          node->fixed_count + node->free_count) != 0;
    if (should_sort) {
        compute_removal_costs(search, node);
        sort_by_cost(node);
    }
    set_path(search, node);
    evaluate_prefixes(search, node);
    set_path(search, node);
    SizeMask open_sizes = initialize_child_sizes(search, node);
    if (should_sort && supports_joint_costs(node)) {
        open_sizes = prune_by_joint_costs(search, node, BOUND_BY_ROW_SUMS, open_sizes);
        prune_by_joint_costs(search, node, BOUND_BY_EIGENVALUE, open_sizes);
    }
}

static bool has_open_sizes(const SubsetSearch *search, const SearchNode *node, int child) {
    FreeTerm dropped = node->free_terms[child];
    return dropped.open_sizes != 0 &&
           filter_open_sizes(search, dropped.open_sizes, node->qr.rss + dropped.cost,
                             node->fixed_count + child + 1,
                             node->fixed_count + node->free_count - 1) != 0;
}

/* Small subtrees come first, since they contain good subsets. The largest reuses `node`. */
static void explore_subtree(SubsetSearch *search, int depth) {
    SearchNode *node = get_node(search, depth);
    while (node->free_count > 0) {
        visit_node(search, node);
        for (int i = node->free_count - 1; i > 0; i--) {
            if (has_open_sizes(search, node, i)) {
                build_child(search, get_node(search, depth + 1), node, i);
                explore_subtree(search, depth + 1);
            }
        }
        if (!has_open_sizes(search, node, 0))
            return;
        build_child(search, node, node, 0);
    }
}

static void check_search_size(const Scope *scope) {
    int candidate_count = scope->term_count - scope->kept_count;
    if (candidate_count <= MAX_SUBSET_CANDIDATES)
        return;
    double subsets_of_size = 1;
    double subset_count = 1;
    for (int size = 1; size <= scope->max_terms - scope->kept_count; size++) {
        subsets_of_size *= (double)(candidate_count - size + 1) / size;
        subset_count += subsets_of_size;
        if (subset_count > MAX_SUBSET_COUNT)
            RAISE_ERROR(
                ERROR_LIMIT_EXCEEDED,
                .message = format_string("%d candidate terms have too many subsets to search",
                                         candidate_count),
                .detail = format_string("The limit is %d candidates, or else %.0f subsets.",
                                        MAX_SUBSET_CANDIDATES, MAX_SUBSET_COUNT),
                .hint = format_string("Pass max_terms => %d, remove terms with linreg_subset, "
                                      "or use linreg_stepwise.",
                                      scope->kept_count + size - 1));
    }
}

static SubsetSearch search_create(const Scope *scope) {
    int max_size = scope->max_terms - scope->kept_count;
    int column_count = scope->design->coefficient_count + 1;
    SubsetSearch search = {.scope = scope,
                           .sweep = scope_create_sweep(scope),
                           .max_size = max_size,
                           .path = NEW(int, scope->term_count),
                           .incumbent = NEW(SweepFit, max_size + 1),
                           .rss_upper_bound = NEW(double, max_size + 1),
                           .chosen = NEW(bool *, max_size + 1),
                           .nodes = NEW(SearchNode, max_size + 1),
                           .scratch_node.free_terms = NEW(FreeTerm, scope->term_count),
                           .joint = NEW(JointCosts, 1),
                           .columns = NEW(int, column_count),
                           .scratch_row_1 = NEW(double, column_count),
                           .scratch_row_2 = NEW(double, column_count)};
    for (int size = 1; size <= max_size; size++) {
        search.rss_upper_bound[size] = INFINITY;
        search.chosen[size] = NEW(bool, scope->term_count);
    }
    for (int term_index = 0; term_index < scope->term_count; term_index++) {
        search.has_interactions |= scope->terms[term_index].variable_count > 1;
        if (scope->is_kept[term_index])
            sweep_toggle_columns(search.sweep, scope->terms[term_index].first_coefficient,
                                 scope->terms[term_index].coefficient_count);
    }
    for (int i = 0; i < MAX_JOINT_COLUMNS && i < scope->term_count; i++)
        search.joint->removal[i].direction = NEW(double, column_count);
    search.chosen[0] = scope->is_kept;
    set_incumbent(&search, 0, sweep_get_fit(search.sweep));
    return search;
}

/* Returns the fit on all terms. */
static SweepFit build_root(SubsetSearch *search) {
    const Scope *scope = search->scope;
    SearchNode *root = get_node(search, 0);
    for (int term_index = 0, column_offset = 0; term_index < scope->term_count; term_index++) {
        if (scope->is_kept[term_index])
            continue;
        root->free_terms[root->free_count++] =
            (FreeTerm){.index = term_index,
                       .column_count = scope->terms[term_index].coefficient_count,
                       .first_column = column_offset};
        column_offset += scope->terms[term_index].coefficient_count;
    }
    root->open_sizes = ~(SizeMask)0;
    set_path(search, root);
    int column_count = list_path_columns(search, root->free_count);
    Sweep *trial = sweep_begin_trial(search->sweep, search->columns, column_count);
    root->qr = qr_create_from_sweep(trial, search->columns, column_count);
    return sweep_get_fit(trial);
}

/* Mallows's Cp is rss / σ² + 2·parameters - n, with σ² from the fit on all terms. */
static SubsetList collect_best_subsets(const SubsetSearch *search, SweepFit full_fit) {
    double full_df = scope_get_residual_df(search->scope, full_fit);
    double variance = full_df > 0 && full_fit.rss > 0 ? full_fit.rss / full_df : NAN;
    double observation_count = design_get_observation_count(search->scope->design);
    SubsetList subsets = {.items = NEW(Subset, search->max_size + 1)};
    for (int size = 0; size <= search->max_size; size++) {
        SweepFit incumbent = search->incumbent[size];
        double df = scope_get_residual_df(search->scope, incumbent);
        bool is_redundant = size > 0 && incumbent.rank <= search->incumbent[size - 1].rank &&
                            incumbent.rss >= search->rss_upper_bound[size - 1];
        if (size == 0 || (df > 0 && !is_redundant && isfinite(search->rss_upper_bound[size])))
            subsets.items[subsets.count++] =
                (Subset){search->scope->kept_count + size, search->chosen[size],
                         incumbent.rss / variance + observation_count - 2 * df};
    }
    return subsets;
}

SubsetList find_best_subsets(const Scope *scope) {
    if (!status_has_estimates(scope->status)) {
        SubsetList empty_result = {1, NEW(Subset, 1)};
        empty_result.items->cp = NAN;
        return empty_result;
    }
    check_search_size(scope);
    SubsetSearch search = search_create(scope);
    SweepFit full_fit = build_root(&search);
    explore_subtree(&search, 0);
    return collect_best_subsets(&search, full_fit);
}
