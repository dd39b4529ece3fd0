/* Lower bounds on the increase of the rss when several columns are removed together. */
#pragma once

constexpr int MAX_JOINT_COLUMNS = 64;

/* The removal cost of one column, and statistics of its overlaps with the other columns. */
typedef struct ColumnRemoval {
    int column;
    double cost;
    double *direction; /* from qr_compute_removal_cost */

    double mean;
    double deviation;
    double positive_sum;
    double additive_component;
} ColumnRemoval;

typedef struct JointCosts {
    int count;                                /* at least 3 */
    ColumnRemoval removal[MAX_JOINT_COLUMNS]; /* by ascending column */
    /* Permutation of `removal`; the bounds are tightest when it is sorted by descending `cost`. */
    int order[MAX_JOINT_COLUMNS];
    double overlap[MAX_JOINT_COLUMNS][MAX_JOINT_COLUMNS]; /* above the diagonal */
    double eigenvalue_bound;
} JointCosts;

/* The first is tighter if the costs differ widely, and the second if they are similar. */
typedef enum JointBoundKind { BOUND_BY_ROW_SUMS, BOUND_BY_EIGENVALUE } JointBoundKind;

/*
 * Prepares `joint` for bounds of `kind`; all earlier kinds must have been prepared. Each direction
 * has `row_count` elements. Returns false if the bounds would be too weak to prune.
 */
bool joint_costs_prepare(JointCosts *joint, JointBoundKind kind, int row_count);
/*
 * Sets bounds[i] to the lower bound of `kind` on the cost of removing column joint->order[i] and
 * any `drop_count` - 1 columns after it in that order.
 */
void joint_costs_compute_bounds(const JointCosts *joint, JointBoundKind kind, int drop_count,
                                double *bounds);
