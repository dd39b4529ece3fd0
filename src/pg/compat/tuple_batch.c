#include "pg/compat/tuple_batch.h"

#include "core/base/host.h"

static pg_noinline void allocate_offsets(TupleBatch *batch, const TupleDeformer *deformer) {
    int capacity = Min(2 * batch->count, (int)MaxHeapTuplesPerPage);
    int stride = deformer->needed_count;
    intptr_t *offsets = NEW_IN_CONTEXT_OF(batch, intptr_t, 2 * capacity * stride);
    for (int r = 0; r < capacity; r++)
        memcpy(offsets + (ptrdiff_t)r * stride, deformer->regular_offsets,
               sizeof(intptr_t) * (size_t)Min(deformer->fixed_count, stride));
    if (batch->regular_offsets != nullptr)
        pfree(batch->regular_offsets);
    batch->capacity = capacity;
    batch->stride = stride;
    batch->regular_offsets = offsets;
    batch->irregular_offsets = offsets + (ptrdiff_t)capacity * stride;
}

/* Sets the offsets that follow the fixed columns, for `count` regular tuples at `data`. */
static void deform_variable_suffixes(const TupleDeformer *deformer, const char *const *data,
                                     int count, intptr_t *offsets) {
    ptrdiff_t stride = deformer->needed_count;
    intptr_t ends[MaxHeapTuplesPerPage];
    for (int r = 0; r < count; r++)
        ends[r] = deformer->fixed_end;
    for (int i = deformer->fixed_count; i < stride; i++) {
        const StoredColumn column = deformer->columns[i];
        intptr_t *offset = offsets + i;
        if (column.length > 0)
            for (int r = 0; r < count; r++, offset += stride)
                *offset = advance_fixed_offset(&column, &ends[r]);
        else
            for (int r = 0; r < count; r++, offset += stride)
                *offset = advance_variable_offset(&column, data[r], &ends[r]);
    }
}

/* The header of a short variable-length value, and its offset. */
typedef struct LengthByte {
    int32 offset;
    char value;
} LengthByte;

constexpr int MAX_LAYOUT_LENGTHS = 16;
constexpr int MAX_MISMATCHES = 4; /* in a page */

/* A regular tuple with these length bytes has the offsets of the tuple that they came from. */
typedef struct SharedLayout {
    int count;
    LengthByte lengths[MAX_LAYOUT_LENGTHS];
} SharedLayout;

/* Sets `layout` from `data` and its `offsets`. Returns false for too many or too long values. */
static bool describe_layout(SharedLayout *layout, const TupleDeformer *deformer, const char *data,
                            const intptr_t *offsets) {
    layout->count = 0;
    for (int i = deformer->fixed_count; i < deformer->needed_count; i++) {
        int length = deformer->columns[i].length;
        const char *value = data + offsets[i];
        if (length > 0)
            continue;
        if (length != -1 || !has_short_header(value) || layout->count == MAX_LAYOUT_LENGTHS)
            return false;
        layout->lengths[layout->count++] = (LengthByte){(int32)offsets[i], *value};
    }
    return true;
}

/* Stops at the first difference, because a later offset may be outside the tuple at `data`. */
static inline bool matches_layout(const SharedLayout *layout, const char *data) {
    for (int i = 0; i < layout->count; i++)
        if (unlikely(data[layout->lengths[i].offset] != layout->lengths[i].value))
            return false;
    return true;
}

/* Deforms the leading tuples that have no NULL, if no offset varies. Returns their count. */
static int deform_fixed_tuples(TupleBatch *batch, const TupleDeformer *deformer) {
    int stride = batch->stride;
    int count = stride <= deformer->fixed_count ? batch->count : 0;
    const intptr_t *offsets = batch->regular_offsets;
    for (int r = 0; r < count; r++) {
        HeapTupleHeader header = batch->headers[r];
        if ((header->t_infomask & HEAP_HASNULL) != 0 || HeapTupleHeaderGetNatts(header) < stride)
            return r;
        batch->tuples[r] = (AttributeOffsets){(const char *)header + header->t_hoff, offsets, true};
    }
    return count;
}

/*
 * Columns such as codes have one length in most rows. So a regular tuple shares the offsets of the
 * first one if it has the same lengths, until too many tuples of the page have differed.
 */
void tuple_batch_deform(TupleBatch *batch, const TupleDeformer *deformer) {
    if (unlikely(batch->count > batch->capacity || deformer->needed_count != batch->stride))
        allocate_offsets(batch, deformer);
    int count = batch->count;
    ptrdiff_t stride = batch->stride;
    intptr_t *shared_offsets = batch->regular_offsets;
    SharedLayout layout;
    bool has_layout = false;
    int mismatches_left = 0;
    const char *unshared[MaxHeapTuplesPerPage];
    int unshared_count = 0;
    for (int r = deform_fixed_tuples(batch, deformer); r < count; r++) {
        HeapTupleHeader header = batch->headers[r];
        if (unlikely(!has_leading_columns(header, (int)stride))) {
            batch->tuples[r] =
                deform_irregular_tuple(deformer, header, batch->irregular_offsets + r * stride);
            continue;
        }
        const char *data = (const char *)header + header->t_hoff;
        const intptr_t *offsets = shared_offsets;
        if (unlikely(!has_layout)) {
            deform_variable_columns(deformer, data, shared_offsets);
            has_layout = true;
            mismatches_left =
                describe_layout(&layout, deformer, data, offsets) ? MAX_MISMATCHES : 0;
        } else if (mismatches_left <= 0 || !matches_layout(&layout, data)) {
            mismatches_left--;
            unshared[unshared_count++] = data;
            offsets += unshared_count * stride;
        }
        batch->tuples[r] = (AttributeOffsets){data, offsets, true};
    }
    if (unshared_count > 0)
        deform_variable_suffixes(deformer, unshared, unshared_count, shared_offsets + stride);
}
