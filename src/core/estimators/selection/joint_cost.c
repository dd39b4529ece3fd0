/*
 * Let vⱼ be the component of the fitted values that only column j explains, so that cⱼ = vⱼ·vⱼ is
 * the cost of removing it. The sum s of the vⱼ over a removed set is orthogonal to all retained
 * columns, so for any t the set costs at least
 *
 *     2t·s·y - t²·s·s = Σⱼ (2t·cⱼ - t²·(cⱼ + Σₖ vⱼ·vₖ)), with k over the rest of the set.
 *
 * Bounding the overlaps vⱼ·vₖ over all sets of one size gives each column a contribution, and no
 * set costs less than the sum of the smallest contributions. For orthogonal columns this is exact.
 *
 * These bounds matter when all predictors have similar effects. With 30 such predictors, the search
 * without them is over 18 times slower if they are independent, and over 70 times slower if they
 * are equicorrelated. Where they do not prune, they add up to 20% to the instruction count.
 */
#include "core/estimators/selection/joint_cost.h"

#include <assert.h>
#include <math.h>

#include "core/linalg/positive_definite.h"

/* A relative safety margin, far above the rounding error of a sum. */
constexpr double RELATIVE_MARGIN = 1e-10;

static inline double compute_dot_product(const double *a, const double *b, int first, int end) {
    double even = 0;
    double odd = 0;
    int i = first;
    for (; i + 1 < end; i += 2) {
        even += a[i] * b[i];
        odd += a[i + 1] * b[i + 1];
    }
    return even + odd + (i < end ? a[i] * b[i] : 0);
}

/* Unlike fmin, this compiles to one instruction. */
static double min_double(double a, double b) {
    return a < b ? a : b;
}

/* A positive overlap is split in proportion to the costs, as 2·√(cⱼcₖ) ≤ cⱼ + cₖ allows. */
static inline void add_overlap(ColumnRemoval *removal, double cosine, double sqrt_cost_product) {
    double positive_cosine = (cosine + fabs(cosine)) / 2;
    double positive = positive_cosine * removal->cost;
    double contribution = positive + (cosine - positive_cosine) * sqrt_cost_product;
    removal->mean += contribution;
    removal->deviation += contribution * contribution;
    removal->positive_sum += positive;
    removal->additive_component += cosine * sqrt_cost_product;
}

static void compute_overlaps(JointCosts *joint, int row_count) {
    int count = joint->count;
    double sqrt_cost[MAX_JOINT_COLUMNS];
    for (int j = 0; j < count; j++) {
        ColumnRemoval *removal = &joint->removal[j];
        removal->mean = removal->deviation = removal->positive_sum = removal->additive_component =
            0;
        sqrt_cost[j] = sqrt(removal->cost);
    }
    for (int j = 0; j < count; j++) {
        ColumnRemoval removal = joint->removal[j];
        for (int k = j + 1; k < count; k++) {
            ColumnRemoval *other = &joint->removal[k];
            double cosine =
                compute_dot_product(removal.direction, other->direction, other->column, row_count);
            joint->overlap[j][k] = cosine * sqrt_cost[j] * sqrt_cost[k];
            add_overlap(&removal, cosine, sqrt_cost[j] * sqrt_cost[k]);
            add_overlap(other, cosine, sqrt_cost[j] * sqrt_cost[k]);
        }
        removal.mean /= count - 1;
        removal.deviation = sqrt(removal.deviation / (count - 1) * (1 + RELATIVE_MARGIN) -
                                 removal.mean * removal.mean);
        joint->removal[j] = removal;
    }
}

/* Returns whether value·I - overlap is positive definite. */
static bool exceeds_all_eigenvalues(const JointCosts *joint, double value) {
    int count = joint->count;
    double matrix[MAX_JOINT_COLUMNS * MAX_JOINT_COLUMNS];
    for (int j = 0; j < count; j++) {
        double *row = matrix + (size_t)j * MAX_JOINT_COLUMNS;
        row[j] = value;
        for (int k = j + 1; k < count; k++)
            row[k] = -joint->overlap[j][k];
    }
    return is_positive_definite(matrix, count, MAX_JOINT_COLUMNS);
}

/*
 * Decomposes each overlap into an additive component of each column, whose sum over a set is known,
 * and a remainder whose rows sum to 0. Over d of n columns, the remainder sums to at most d(n -
 * d)/n times its largest eigenvalue. A bound on that is estimated from Wigner's semicircle law, and
 * then verified.
 */
static bool bound_eigenvalue(JointCosts *joint) {
    constexpr int MAX_ATTEMPTS = 4;
    int count = joint->count;
    double overlap_sum = 0;
    double cost_sum = 0;
    for (int j = 0; j < count; j++) {
        overlap_sum += joint->removal[j].additive_component;
        cost_sum += joint->removal[j].cost;
    }
    for (int j = 0; j < count; j++)
        joint->removal[j].additive_component =
            (joint->removal[j].additive_component - overlap_sum / (2 * (count - 1))) / (count - 2);
    double square_sum = 0;
    for (int j = 0; j < count; j++) {
        for (int k = j + 1; k < count; k++) {
            joint->overlap[j][k] -=
                joint->removal[j].additive_component + joint->removal[k].additive_component;
            square_sum += 2 * joint->overlap[j][k] * joint->overlap[j][k];
        }
    }
    double estimate = 1.9 * sqrt(square_sum / count) + RELATIVE_MARGIN * cost_sum;
    if (estimate > 2 * joint->removal[joint->order[count / 2]].cost)
        return false;
    for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
        joint->eigenvalue_bound = estimate + RELATIVE_MARGIN * cost_sum;
        if (exceeds_all_eigenvalues(joint, estimate))
            return true;
        estimate *= 1.2;
    }
    return false;
}

bool joint_costs_prepare(JointCosts *joint, JointBoundKind kind, int row_count) {
    assert(joint->count >= 3 && joint->count <= MAX_JOINT_COLUMNS);
    if (kind == BOUND_BY_EIGENVALUE)
        return bound_eigenvalue(joint);
    compute_overlaps(joint, row_count);
    return true;
}

void joint_costs_compute_bounds(const JointCosts *joint, JointBoundKind kind, int drop_count,
                                double *bounds) {
    constexpr double MAX_T = 64;
    int count = joint->count;
    assert(drop_count >= 1 && drop_count <= count);
    int retained_count = count - drop_count;
    /* By Cauchy-Schwarz, k of m numbers add up to at most k·mean + deviation·√(k(m - k)). */
    double k = drop_count - 1;
    double deviation_factor = sqrt(k * retained_count);
    double remainder_bound = joint->eigenvalue_bound * retained_count / count;
    double cost[MAX_JOINT_COLUMNS];
    double square[MAX_JOINT_COLUMNS];
    double cost_sum = 0;
    double square_sum = 0;
    for (int i = 0; i < count; i++) {
        const ColumnRemoval *removal = &joint->removal[joint->order[i]];
        cost[i] = removal->cost;
        square[i] = removal->cost * (1 + RELATIVE_MARGIN) +
                    (kind == BOUND_BY_ROW_SUMS
                         ? min_double(removal->positive_sum,
                                      k * removal->mean + deviation_factor * removal->deviation)
                         : 2 * k * removal->additive_component + remainder_bound);
        if (i >= retained_count) {
            cost_sum += cost[i];
            square_sum += square[i];
        }
    }

    /* This t is optimal for the `drop_count` columns of lowest cost. */
    double t = square_sum * MAX_T > cost_sum ? cost_sum / square_sum : MAX_T;

    /* The k smallest contributions after each column, in ascending order. */
    double smallest[MAX_JOINT_COLUMNS];
    double smallest_sum = 0;
    for (int i = count, smallest_count = 0; i-- > 0;) {
        double contribution = t * (2 * cost[i] - t * square[i]);
        bounds[i] = contribution + smallest_sum;
        if (smallest_count == drop_count - 1) {
            if (smallest_count == 0 || contribution >= smallest[smallest_count - 1])
                continue;
            smallest_sum -= smallest[--smallest_count];
        }
        smallest_sum += contribution;
        int index = smallest_count++;
        for (; index > 0 && smallest[index - 1] > contribution; index--)
            smallest[index] = smallest[index - 1];
        smallest[index] = contribution;
    }
}
