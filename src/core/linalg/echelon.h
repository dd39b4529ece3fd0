/*
 * The reduced row echelon form of linear equations, built one equation at a time by Gauss-Jordan
 * elimination in double-double. Each row has a 1 at its own pivot and 0 at the other pivots, so the
 * rows are far from parallel even if the equations were nearly parallel.
 */
#pragma once

#include "core/kernel/kernel.h"

typedef struct Equation {
    DdArray coefficients; /* padded to whole vectors */
    dd rhs;
    int pivot;
    int start; /* `coefficients` is zero outside [start, end) */
    int end;
} Equation;

typedef struct Echelon {
    int column_count;
    int row_count;
    Equation *rows;
    double tolerance;
    const double *units;
    double *abs_sum; /* for each entry of the newest row, the sum of its absolute summands */
} Echelon;

/*
 * Returns an empty system in `column_count` unknowns. An entry that cancels to less than
 * `tolerance` times the sum of its absolute summands counts as 0. If `units` is not nullptr, the
 * entry in column j is multiplied by units[j] when the pivot is chosen.
 */
Echelon echelon_create(int column_count, double tolerance, const double *units);
/* Returns a zero equation, for the caller to fill in before echelon_add(echelon). */
Equation *echelon_begin_equation(Echelon *echelon);

typedef enum EquationStatus {
    EQUATION_NEW,
    EQUATION_REDUNDANT,
    EQUATION_CONTRADICTORY
} EquationStatus;

/*
 * Reduces the equation from echelon_begin_equation, and keeps it in `echelon` if it is
 * EQUATION_NEW.
 */
EquationStatus echelon_add(Echelon *echelon);
/* Returns whether no coefficient of `echelon` has overflowed. */
bool echelon_is_finite(const Echelon *echelon);
/* Frees the arrays of `echelon`. */
void echelon_free(const Echelon *echelon);
