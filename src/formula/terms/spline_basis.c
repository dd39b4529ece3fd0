/*
 * The interval between two knots is split into two pieces, each expanded about its nearer knot. So
 * a function keeps its relative accuracy where it vanishes, and is exactly 0 at that knot.
 */
#include "formula/terms/spline_basis.h"

#include <string.h>

#include "core/base/dd.h"
#include "core/base/host.h"

/* The B-splines of a knot sequence, whose boundary knots are repeated `order` times. */
typedef struct KnotSequence {
    int order; /* the degree plus 1 */
    int function_count;
    double *knots;
} KnotSequence;

static KnotSequence knot_sequence_create(const SplineDefinition *spline) {
    int order = spline->degree + 1;
    KnotSequence sequence = {order, spline->knot_count + order,
                             NEW(double, spline->knot_count + 2 * order)};
    for (int i = 0; i < order; i++) {
        sequence.knots[i] = spline->boundary[0];
        sequence.knots[sequence.function_count + i] = spline->boundary[1];
    }
    for (int i = 0; i < spline->knot_count; i++)
        sequence.knots[order + i] = spline->knots[i];
    return sequence;
}

/* Adds to `sum` the polynomial `factor` of degree < `order` - 1 times (x - zero) / (one - zero). */
static void add_ramp_product(dd *sum, const dd *factor, int order, const SplinePiece *piece,
                             double zero, double one) {
    if (zero == one)
        return;
    dd span = two_sum(one, -zero);
    dd intercept = dd_div(two_sum(piece->origin, -zero), span);
    dd slope = dd_div(dd_from_double(piece->width), span);
    for (int power = 0; power < order; power++) {
        sum[power] = dd_add(sum[power], dd_mul(intercept, factor[power]));
        if (power > 0)
            sum[power] = dd_add(sum[power], dd_mul(slope, factor[power - 1]));
    }
}

/*
 * Returns the coefficients of every B-spline in `piece`, which is part of the interval that starts
 * at knot `interval`. This is the recurrence of Cox and de Boor, applied to polynomials.
 */
static dd *expand_b_splines(const KnotSequence *sequence, int interval, const SplinePiece *piece) {
    int order = sequence->order;
    const double *knots = sequence->knots;
    dd *coefficients = NEW(dd, (sequence->function_count + 1) * order);
    dd *sum = NEW(dd, order);
    coefficients[interval * order] = dd_from_double(1);
    for (int degree = 1; degree < order; degree++) {
        for (int j = interval - degree; j <= interval; j++) {
            dd *function = coefficients + (ptrdiff_t)j * order;
            memset(sum, 0, sizeof(dd) * (size_t)order);
            add_ramp_product(sum, function, order, piece, knots[j], knots[j + degree]);
            add_ramp_product(sum, function + order, order, piece, knots[j + degree + 1],
                             knots[j + 1]);
            memcpy(function, sum, sizeof(dd) * (size_t)order);
        }
    }
    host_free(sum);
    return coefficients;
}

/* The Householder reflection I - vv' / v[first] of vectors with `count` elements. */
typedef struct Reflection {
    int first; /* v is 0 before this index */
    int count;
    dd *vector;
} Reflection;

/* Applies `reflection` to the vector whose elements are `stride` apart from `elements`. */
static void apply_reflection(const Reflection *reflection, dd *elements, int stride) {
    dd product = {};
    for (int i = reflection->first; i < reflection->count; i++)
        product = dd_add(product, dd_mul(reflection->vector[i], elements[i * stride]));
    product = dd_div(product, reflection->vector[reflection->first]);
    for (int i = reflection->first; i < reflection->count; i++)
        elements[i * stride] = dd_sub(elements[i * stride], dd_mul(product, reflection->vector[i]));
}

/* Returns the reflection that zeroes the elements after index `first`, with LINPACK's sign. */
static Reflection reflection_create(const dd *elements, int stride, int first, int count) {
    Reflection reflection = {first, count, NEW(dd, count)};
    dd square = {};
    for (int i = first; i < count; i++)
        square = dd_add(square, dd_mul(elements[i * stride], elements[i * stride]));
    dd norm = dd_scale(dd_sqrt(square), elements[first * stride].hi < 0 ? -1 : 1);
    for (int i = first; i < count; i++)
        reflection.vector[i] =
            dd_add(dd_div(elements[i * stride], norm), dd_from_double(i == first));
    return reflection;
}

constexpr int NATURAL_CONSTRAINT_COUNT = 2;

/*
 * Rotates the `function_count` cubic functions of each of `piece_count` `expansions`, so that only
 * the first two have a second derivative at the boundary. The others are then R's natural basis.
 */
static void impose_natural_constraints(dd **expansions, int piece_count, int function_count) {
    constexpr int ORDER = 4;
    for (int constraint = 0; constraint < NATURAL_CONSTRAINT_COUNT; constraint++) {
        const dd *second_derivatives = expansions[constraint == 0 ? 0 : piece_count - 1] + 2;
        Reflection reflection =
            reflection_create(second_derivatives, ORDER, constraint, function_count);
        for (int piece = 0; piece < piece_count; piece++) {
            host_check_interrupts();
            for (int power = 0; power < ORDER; power++)
                apply_reflection(&reflection, expansions[piece] + power, ORDER);
        }
    }
}

/* Appends `piece` to `basis`, with the powers of `expansion` up to `max_power`. */
static void append_piece(SplineBasis *basis, double start, SplinePiece piece, const dd *expansion,
                         int max_power) {
    int order = basis->degree + 1;
    piece.coefficients = NEW(double, basis->size *order);
    for (int i = 0; i < basis->size * order; i++)
        piece.coefficients[i] = i % order <= max_power ? expansion[i].hi : 0;
    basis->starts[basis->piece_count] = basis->piece_count == 0 ? -INFINITY : start;
    basis->pieces[basis->piece_count++] = piece;
}

SplineBasis spline_basis_create(const SplineDefinition *spline) {
    KnotSequence sequence = knot_sequence_create(spline);
    int order = sequence.order;
    int capacity = 2 * (spline->knot_count + 1);
    SplinePiece *pieces = NEW(SplinePiece, capacity);
    double *starts = NEW(double, capacity);
    dd **expansions = NEW(dd *, capacity);
    int count = 0;
    ptrdiff_t omitted_size = spline->has_intercept ? 0 : order;
    for (int interval = order - 1; interval < sequence.function_count; interval++) {
        const double *ends = sequence.knots + interval;
        double width = ends[1] - ends[0];
        for (int half = 0; half < 2 && width > 0; half++, count++) {
            pieces[count] = (SplinePiece){.origin = ends[half], .width = width};
            starts[count] = ends[0] + half * width / 2;
            expansions[count] =
                expand_b_splines(&sequence, interval, &pieces[count]) + omitted_size;
        }
    }

    SplineBasis basis = {.size = spline_get_basis_size(spline),
                         .degree = spline->degree,
                         .pieces = NEW(SplinePiece, count + 2),
                         .starts = NEW(double, count + 2)};
    ptrdiff_t constrained_size = spline->is_natural ? NATURAL_CONSTRAINT_COUNT * order : 0;
    if (spline->is_natural) {
        impose_natural_constraints(expansions, count, basis.size + NATURAL_CONSTRAINT_COUNT);
        append_piece(&basis, -INFINITY, pieces[0], expansions[0] + constrained_size, 1);
    }
    for (int i = 0; i < count; i++)
        append_piece(&basis, starts[i], pieces[i], expansions[i] + constrained_size, basis.degree);
    if (spline->is_natural)
        append_piece(&basis, spline->boundary[1], pieces[count - 1],
                     expansions[count - 1] + constrained_size, 1);
    for (int i = 0; i < count; i++)
        host_free(expansions[i] - omitted_size);
    return basis;
}
