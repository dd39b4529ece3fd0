/* The fields of linreg_model that must agree with its detail. */
#pragma once

#include "pg/types/values.h"

#include "access/htup.h"

/*
 * Raises an error if terms, coef, lambda, l1_ratio, response or formula is not NULL and differs
 * from `model`, which was read from the detail of `tuple`. These are the fields that define a fit.
 * The others are statistics computed from it, which another release may compute differently.
 */
void check_model_fields(HeapTupleHeader tuple, Model *model);

/* Byte offsets from the start of a linreg_model datum. */
typedef struct ByteRange {
    uint32 offset;
    uint32 size;
} ByteRange;

constexpr int IDENTITY_RANGE_COUNT = 3;

/* Sets `ranges` to the bytes of `tuple` with its header, checked fields and detail fingerprint. */
void find_identity_ranges(HeapTupleHeader tuple, ByteRange ranges[IDENTITY_RANGE_COUNT]);
