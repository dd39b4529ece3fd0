/*
 * The left sides R of the equalities that a model's coefficients satisfy. Constraints can identify
 * coefficients that the rows do not, so such a model is factorized and whitened with XᵀWX + RᵀR.
 */
#pragma once

#include "core/model/design.h"

typedef struct Constraints {
    int count;
    double *rows; /* independent; each has an element for every coefficient of the design */
} Constraints;

/* Returns `design` with the rows of `constraints` added to its sums, in the context of `design`. */
const Design *design_add_constraints(const Design *design, const Constraints *constraints);

/* Appends the portable format of `constraints`, which are on `design`, to `out`. */
void constraints_write(const Constraints *constraints, const Design *design, Bytes *out);
/* Reads and validates constraints on `design` from `in`. */
Constraints constraints_read(ByteReader *in, const Design *design);
