/* The bases of R's bs() and ns(), as piecewise polynomials. */
#pragma once

typedef struct SplineDefinition {
    bool is_natural; /* cubic, and linear beyond the boundary */
    int degree;
    bool has_intercept;
    int knot_count;
    const double *knots; /* ascending, and strictly inside the boundary */
    double boundary[2];
} SplineDefinition;

/* Returns the number of functions in the basis of `spline`. */
static inline int spline_get_basis_size(const SplineDefinition *spline) {
    return spline->knot_count + (spline->is_natural ? 1 : spline->degree) + spline->has_intercept;
}

/* Each function of a basis, as a polynomial in u = (x - origin) / width. */
typedef struct SplinePiece {
    double origin;
    double width;
    double *coefficients; /* by function, then by ascending power */
} SplinePiece;

typedef struct SplineBasis {
    int size;
    int degree;
    int piece_count; /* at least 2 */
    SplinePiece *pieces;
    double *starts; /* by piece, ascending; the first is -infinity */
} SplineBasis;

/* Returns the basis of `spline`. Beyond the boundary it extrapolates as R's does. */
SplineBasis spline_basis_create(const SplineDefinition *spline);
