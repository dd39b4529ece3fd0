#include "formula/terms/splines.h"

#include <float.h>

#include "core/base/bytes.h"
#include "formula/terms/bins.h"
#include "formula/terms/spline_basis.h"

constexpr int MAX_SPLINE_DEGREE = 10;

/* ns() has no degree, so its last two parameters come one index earlier. */
enum { SPLINE_OPERAND, SPLINE_DF, SPLINE_KNOTS, SPLINE_DEGREE, SPLINE_INTERCEPT, SPLINE_BOUNDARY };

const Parameter B_SPLINE_PARAMETERS[] = {
    {.name = "x"},
    {"df", PARAMETER_NUMBER, .is_optional = true},
    {"knots", PARAMETER_VALUES, .is_optional = true},
    {"degree", PARAMETER_NUMBER, .is_optional = true},
    {"intercept", PARAMETER_NUMBER, .is_optional = true, .alias = "include_intercept"},
    {"Boundary.knots", PARAMETER_VALUES, .is_optional = true},
    {},
};

const Parameter NATURAL_SPLINE_PARAMETERS[] = {
    {.name = "x"},
    {"df", PARAMETER_NUMBER, .is_optional = true},
    {"knots", PARAMETER_VALUES, .is_optional = true},
    {"intercept", PARAMETER_NUMBER, .is_optional = true},
    {"Boundary.knots", PARAMETER_VALUES, .is_optional = true},
    {},
};

typedef struct Spline {
    SplineDefinition definition;
    SplineBasis basis; /* set by prepare_spline */
} Spline;

/* Larger knots could overflow their differences, and any x near them is out of range. */
constexpr double MAX_KNOT = 1e300;

static bool is_valid_knot(double knot) {
    return fabs(knot) <= MAX_KNOT;
}

static double get_quantile(FormulaCall *call, double probability, const double range[2]) {
    SampleParameter key = {.statistic = SAMPLE_QUANTILE,
                           .probability = probability,
                           .lower = range[0],
                           .upper = range[1]};
    return get_sample_statistic(call, key, call->function->example);
}

static void read_boundary(const FormulaCall *call, int index, double boundary[2]) {
    const Argument *argument = &call->arguments[index];
    if (argument->count != 2 || !is_valid_knot(argument->numbers[0]) ||
        !is_valid_knot(argument->numbers[1]) || argument->numbers[0] == argument->numbers[1])
        raise_invalid_argument(call, index, "two distinct finite values");
    boundary[0] = fmin(argument->numbers[0], argument->numbers[1]);
    boundary[1] = fmax(argument->numbers[0], argument->numbers[1]);
}

/* Sets `boundary` to the range of the data, widened if that does not enclose the given `knots`. */
static void choose_boundary(FormulaCall *call, const Argument *knots, double boundary[2]) {
    for (int side = 0; side < 2; side++) {
        double extreme = get_quantile(call, side, (double[]){-INFINITY, INFINITY});
        double direction = side == 0 ? -1 : 1;
        boundary[side] = fabs(extreme) <= MAX_KNOT / 4 ? extreme : 0;
        if (knots->count == 0)
            continue;
        double knot = knots->numbers[side == 0 ? 0 : knots->count - 1];
        if (direction * (boundary[side] - knot) <= 0)
            boundary[side] = knot + direction * fmax(1, fabs(knot));
    }
    if (!(boundary[0] < boundary[1]))
        boundary[1] = boundary[0] + fmax(1, fabs(boundary[0]));
}

static bool are_inside_boundary(const double *knots, int count, const double boundary[2]) {
    for (int i = 0; i < count; i++)
        if (!(knots[i] > boundary[0] && knots[i] < boundary[1]))
            return false;
    return true;
}

/* As in R, knots on the boundary `end` move an eighth of the way to the nearest other knot. */
static void move_knots_off_boundary(double *knots, int count, double end) {
    double distance = INFINITY;
    for (int i = 0; i < count; i++)
        if (knots[i] != end && fabs(knots[i] - end) < fabs(distance))
            distance = knots[i] - end;
    for (int i = 0; i < count; i++)
        knots[i] += knots[i] == end ? distance / 8 : 0;
}

/* Sets the knots of `call` to `count` quantiles of the values in `range`, inside `boundary`. */
static void choose_knots(FormulaCall *call, int count, const double range[2], double boundary[2]) {
    double *knots = NEW(double, count);
    for (int i = 0; i < count; i++)
        knots[i] = get_quantile(call, (i + 1.0) / (count + 1), range);
    move_knots_off_boundary(knots, count, boundary[0]);
    move_knots_off_boundary(knots, count, boundary[1]);
    /* Without usable quantiles, the knots are evenly spaced, and the boundary may be widened. */
    if (!are_inside_boundary(knots, count, boundary)) {
        double min_width = fmax(4 * MAX_BASIS_SIZE * DBL_EPSILON * fabs(boundary[0]), DBL_MIN);
        boundary[1] = fmax(boundary[1], boundary[0] + min_width);
        for (int i = 0; i < count; i++)
            knots[i] = boundary[0] + (boundary[1] - boundary[0]) * ((i + 1.0) / (count + 1));
    }
    set_numbers_argument(call, SPLINE_KNOTS, knots, count);
    sort_argument(&call->arguments[SPLINE_KNOTS]);
}

/* Returns the number of knots that `df` requires, given the other fields of `definition`. */
static int get_knot_count_from_df(const FormulaCall *call, const SplineDefinition *definition) {
    int min_size = spline_get_basis_size(definition);
    const Argument *knots = &call->arguments[SPLINE_KNOTS];
    if (min_size + knots->count > MAX_BASIS_SIZE)
        RAISE_ERROR_AT(knots->node, ERROR_LIMIT_EXCEEDED,
                       .message = format_string("the spline has %d columns, and the limit is %d",
                                                min_size + knots->count, MAX_BASIS_SIZE),
                       .hint = "Use fewer knots.");
    for (int i = 0; i < knots->count; i++)
        if (!(fabs(knots->numbers[i]) <= MAX_KNOT / 4))
            raise_invalid_argument(call, SPLINE_KNOTS, "finite");
    if (call->arguments[SPLINE_DF].count == 0 || knots->count > 0)
        return 0;
    return get_integer_argument(call, SPLINE_DF, min_size, MAX_BASIS_SIZE) - min_size;
}

void bind_spline(FormulaCall *call) {
    Spline *spline = NEW(Spline, 1);
    SplineDefinition *definition = &spline->definition;
    bool is_natural = call->function->variant == SPLINE_NATURAL;
    bool has_degree = !is_natural && call->arguments[SPLINE_DEGREE].count > 0;
    *definition = (SplineDefinition){
        .is_natural = is_natural,
        .degree = has_degree ? get_integer_argument(call, SPLINE_DEGREE, 1, MAX_SPLINE_DEGREE) : 3,
        .has_intercept = get_flag_argument(call, SPLINE_INTERCEPT - is_natural, false)};
    int quantile_count = get_knot_count_from_df(call, definition);
    Argument *knots = &call->arguments[SPLINE_KNOTS];
    sort_argument(knots);

    int boundary_index = SPLINE_BOUNDARY - is_natural;
    double *boundary = definition->boundary;
    bool has_boundary = call->arguments[boundary_index].count > 0;
    if (has_boundary)
        read_boundary(call, boundary_index, boundary);
    else
        choose_boundary(call, knots, boundary);
    if (quantile_count > 0)
        choose_knots(call, quantile_count,
                     has_boundary ? (double[]){boundary[0], boundary[1]}
                                  : (double[]){-INFINITY, INFINITY},
                     boundary);
    if (!are_inside_boundary(knots->numbers, knots->count, boundary))
        raise_invalid_argument(call, SPLINE_KNOTS,
                               format_string("strictly between the boundary knots %s and %s",
                                             format_constant(boundary[0]),
                                             format_constant(boundary[1])));

    set_numbers_argument(call, boundary_index, boundary, 2);
    call->arguments[SPLINE_DF].count = 0;
    definition->knot_count = knots->count;
    definition->knots = knots->numbers;
    call->state = spline;
    call->component_count = spline_get_basis_size(definition);
}

void prepare_spline(void *state) {
    Spline *spline = state;
    spline->basis = spline_basis_create(&spline->definition);
}

[[gnu::always_inline]] static inline void evaluate_basis(Operands operands,
                                                         const SplineBasis *basis, int degree) {
    for (size_t r = 0; r < (size_t)operands.row_count; r++) {
        dd x = dd_array_get(operands.slots, r);
        const SplinePiece *piece =
            &basis->pieces[count_bounds_up_to(basis->starts + 1, basis->piece_count - 1, x.hi)];
        double u = (x.hi - piece->origin + x.lo) / piece->width;
        const double *coefficients = piece->coefficients;
        for (int function = 0; function < basis->size; function++, coefficients += degree + 1) {
            double value = coefficients[degree];
#pragma GCC unroll 3
            for (int power = degree - 1; power >= 0; power--)
                value = value * u + coefficients[power];
            get_operand(operands, function).hi[r] = value;
        }
    }
}

void evaluate_spline(Operands operands, const void *state) {
    SplineBasis basis = ((const Spline *)state)->basis;
    if (basis.degree == 3)
        evaluate_basis(operands, &basis, 3);
    else
        evaluate_basis(operands, &basis, basis.degree);
}

static void append_polynomial_sql(const SplineBasis *basis, int piece_index, int component,
                                  Bytes *sql) {
    const SplinePiece *piece = &basis->pieces[piece_index];
    int degree = basis->degree;
    const double *coefficients = piece->coefficients + (ptrdiff_t)component * (degree + 1);
    while (degree > 0 && coefficients[degree] == 0)
        degree--;
    for (int power = 0; power < degree; power++)
        bytes_printf(sql, "%s + ($1 - %s) / %s * (", format_sql_number(coefficients[power]),
                     format_sql_number(piece->origin), format_sql_number(piece->width));
    bytes_put_text(sql, format_sql_number(coefficients[degree]));
    for (int power = 0; power < degree; power++)
        bytes_put_text(sql, ")");
}

const char *build_spline_sql(const void *state, int component) {
    const SplineBasis *basis = &((const Spline *)state)->basis;
    Bytes sql = {};
    bytes_put_text(&sql, "CASE");
    for (int i = basis->piece_count - 1; i >= 0; i--) {
        bytes_printf(&sql, " WHEN $1 >= %s THEN ", format_sql_number(basis->starts[i]));
        append_polynomial_sql(basis, i, component, &sql);
    }
    bytes_put_text(&sql, " END");
    return sql.data;
}
