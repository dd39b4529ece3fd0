#include "core/model/design_copy.h"

#include <string.h>

#include "core/base/host.h"

static void *copy_optional(const void *source, size_t size) {
    return source == nullptr ? nullptr : memcpy(host_alloc(size), source, size);
}

#define COPY_OPTIONAL(array, count) copy_optional((array), sizeof(*(array)) * (size_t)(count))

static const char *copy_text(const char *text) {
    return text == nullptr ? nullptr : copy_optional(text, strlen(text) + 1);
}

static void copy_names(Design *copy, const Design *design) {
    copy->names = NEW(const char *, design->coefficient_count + 1);
    for (int j = 0; j <= design->coefficient_count; j++)
        copy->names[j] = copy_text(design->names[j]);
}

static const ModelTerm *copy_terms(const Design *design) {
    ModelTerm *terms = COPY_OPTIONAL(design->terms, design->term_count);
    for (int t = 0; t < design->term_count; t++) {
        terms[t].name = copy_text(terms[t].name);
        terms[t].alias = copy_text(terms[t].alias);
        terms[t].variables = COPY_OPTIONAL(terms[t].variables, terms[t].variable_count);
    }
    return terms;
}

static const BasisChange *copy_basis_change(const BasisChange *change) {
    int count = change->column_count;
    BasisChange *copy = NEW(BasisChange, 1);
    *copy = (BasisChange){.column_count = count,
                          .start = COPY_OPTIONAL(change->start, count + 1),
                          .entries = COPY_OPTIONAL(change->entries, change->start[count]),
                          .degree = COPY_OPTIONAL(change->degree, count)};
    return copy;
}

const Design *design_copy(const Design *design) {
    int column_count = design->gram.column_count;
    Design *copy = design_create(design->stats, design->coefficient_count, design->has_intercept);
    memcpy(copy->columns, design->columns, ((size_t)design->coefficient_count + 1) * sizeof(int));
    /* design_unshift gives a design a matrix of its own. */
    if (design->gram.hi != copy->gram.hi) {
        copy->gram = stats_get_gram(stats_create((StatsDescriptor){.column_count = column_count}));
        gram_copy(&copy->gram, &design->gram);
    }
    if (design->names != nullptr)
        copy_names(copy, design);
    copy->formula = design->formula;
    copy->term_count = design->term_count;
    copy->terms = design->terms != nullptr ? copy_terms(design) : nullptr;
    copy->precision = COPY_OPTIONAL(design->precision, column_count);
    copy->unshift = design->unshift != nullptr ? copy_basis_change(design->unshift) : nullptr;
    copy->origin_rounding = COPY_OPTIONAL(design->origin_rounding, column_count);
    copy->may_be_zero = COPY_OPTIONAL(design->may_be_zero, column_count);
    return copy;
}
