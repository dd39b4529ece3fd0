#include <string.h>

#include "core/base/host.h"
#include "core/model/design.h"

struct CoefficientResolver {
    NameIndex *names;
    CoefficientRange *ranges;
    int range_count;
};

static int add_range(CoefficientResolver *resolver, const char *name, CoefficientRange range) {
    resolver->ranges[resolver->range_count] = range;
    name_index_add(resolver->names, name, resolver->range_count);
    return resolver->range_count++;
}

CoefficientResolver *coefficient_resolver_create(const Design *design, bool with_response) {
    CoefficientResolver *resolver = NEW(CoefficientResolver, 1);
    resolver->names = name_index_create(IGNORE_CASE_SPACES_AND_QUOTES);
    resolver->ranges = NEW(CoefficientRange, design->coefficient_count + design->term_count + 1);

    for (int term_index = 0; term_index < design->term_count; term_index++) {
        ModelTerm term = design_get_term(design, term_index);
        int term_range_index = add_range(
            resolver, term.name,
            (CoefficientRange){term.first_coefficient, term.coefficient_count, term_index});
        if (term.alias != nullptr)
            name_index_add(resolver->names, term.alias, term_range_index);
        for (int i = term.first_coefficient; i < term.first_coefficient + term.coefficient_count;
             i++) {
            if (term.coefficient_count == 1)
                name_index_add(resolver->names, design_get_name(design, i), term_range_index);
            else
                add_range(resolver, design_get_name(design, i),
                          (CoefficientRange){i, 1, term_index});
        }
    }
    if (design->has_intercept)
        add_range(resolver, design_get_name(design, INTERCEPT_INDEX),
                  (CoefficientRange){INTERCEPT_INDEX, 1, NO_TERM});
    if (with_response)
        add_range(resolver, design_get_name(design, design->coefficient_count),
                  (CoefficientRange){design->coefficient_count, 1, NO_TERM});
    return resolver;
}

CoefficientRange coefficient_resolver_find(CoefficientResolver *resolver, const char *name) {
    host_check_interrupts();
    int range_index = name_index_find(resolver->names, name);
    if (range_index == NOT_FOUND && strchr(name, ':') != nullptr)
        range_index = name_index_find_permuted(resolver->names, name, ':');
    if (range_index == NOT_FOUND)
        RAISE_ERROR(ERROR_UNKNOWN_NAME, .message = format_string("there is no term \"%s\"", name),
                    .hint = name_index_build_hint(resolver->names, name));
    if (range_index == AMBIGUOUS_NAME)
        RAISE_ERROR(ERROR_AMBIGUOUS_NAME,
                    .message = format_string("the name \"%s\" matches more than one term", name),
                    .hint = "Use the exact name from the model's terms.");
    return resolver->ranges[range_index];
}
