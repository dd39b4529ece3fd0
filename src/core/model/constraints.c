#include "core/model/constraints.h"

#include "core/base/host.h"

const Design *design_add_constraints(const Design *design, const Constraints *constraints) {
    size_t entry_count = get_triangle_size(design->gram.column_count);
    Design *augmented = NEW_IN_CONTEXT_OF(design, Design, 1);
    *augmented = *design;
    double *hi = NEW_IN_CONTEXT_OF(design, double, 2 * entry_count);
    double *lo = hi + entry_count;
    augmented->gram.hi = memcpy(hi, design->gram.hi, entry_count * sizeof(double));
    augmented->gram.lo = memcpy(lo, design->gram.lo, entry_count * sizeof(double));
    for (int i = 0; i < constraints->count; i++) {
        host_check_interrupts();
        const double *row = constraints->rows + (size_t)i * (size_t)design->coefficient_count;
        for (int a = 0; a < design->coefficient_count; a++) {
            for (int b = 0; b <= a && row[a] != 0; b++) {
                if (row[b] == 0)
                    continue;
                size_t index = get_triangle_index(design->columns[a], design->columns[b]);
                dd sum = dd_add((dd){hi[index], lo[index]}, two_product(row[a], row[b]));
                hi[index] = sum.hi;
                lo[index] = sum.lo;
            }
        }
    }
    return augmented;
}

void constraints_write(const Constraints *constraints, const Design *design, Bytes *out) {
    bytes_put_u32(out, (uint32_t)constraints->count);
    bytes_put_words(out, constraints->rows,
                    (size_t)constraints->count * (size_t)design->coefficient_count);
}

Constraints constraints_read(ByteReader *in, const Design *design) {
    Constraints constraints = {.count = byte_reader_read_u32(in, design->coefficient_count)};
    size_t width = (size_t)design->coefficient_count;
    size_t element_count = (size_t)constraints.count * width;
    constraints.rows = byte_reader_read_doubles(in, element_count);
    for (size_t i = 0; i < element_count; i++) {
        bool has_column = design->columns[i % width] != NO_COLUMN;
        if (has_column ? !isfinite(constraints.rows[i]) : constraints.rows[i] != 0)
            raise_corrupt_value(format_string("expected constraint element %zu to be %s, found %s",
                                              i, has_column ? "finite" : "0",
                                              format_number(constraints.rows[i])));
    }
    return constraints;
}
