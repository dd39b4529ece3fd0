/* A linear combination of a model's columns, multiplied out in the bases of its variables. */
#pragma once

#include "formula/export/sql_variables.h"

typedef struct Polynomial Polynomial;

/* Returns the sum of coefficients[column] times each column that `variables` can compute. */
Polynomial *polynomial_create(const SqlVariables *variables, const dd *coefficients);
/* Adds the offsets to `polynomial`, and makes it NULL if a variable is NULL or an unseen level. */
void polynomial_complete_prediction(Polynomial *polynomial);
/* Adds the summands of `polynomial` to `sum`, or their magnitudes if `is_absolute`. */
void polynomial_write(const Polynomial *polynomial, bool is_absolute, SqlSum *sum);
