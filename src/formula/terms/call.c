#include "formula/terms/call.h"

#include <string.h>
#include <strings.h>

#include "core/base/bytes.h"
#include "core/base/compare.h"

const HostTimeZone *resolve_time_zone(const ExpressionContext *context, const char *name,
                                      const AstNode *node) {
    if (name == nullptr)
        name = context->time_zone != nullptr ? context->time_zone : host_get_time_zone_name();
    const HostTimeZone *zone = host_find_time_zone(name);
    if (zone == nullptr)
        RAISE_ERROR_AT(node, ERROR_INVALID_ARGUMENT,
                       .message = format_string("time zone \"%s\" is not recognized", name),
                       .hint = "Use a name from pg_timezone_names, such as 'Europe/Paris'.");
    return zone;
}

[[noreturn]] static void raise_invalid_call(const FormulaCall *call, const AstNode *location,
                                            const char *problem) {
    const FormulaFunction *function = call->function;
    const char *example =
        function->example != nullptr ? function->example : format_string("%s(x)", function->name);
    RAISE_ERROR_AT(location != nullptr ? location : call->node, ERROR_SYNTAX,
                   .message = format_string("%s() %s", function->name, problem),
                   .hint = format_string("Write it as in %s.", example));
}

static void match_keyword(FormulaCall *call, const AstNode *argument) {
    const Parameter *parameters = call->function->parameters;
    for (int i = 0; parameters[i].name != nullptr; i++) {
        if (strcasecmp(parameters[i].name, argument->keyword) != 0 &&
            (parameters[i].alias == nullptr || strcmp(parameters[i].alias, argument->keyword) != 0))
            continue;
        if (call->arguments[i].node != nullptr)
            raise_invalid_call(call, argument,
                               format_string("is given \"%s\" twice", parameters[i].name));
        call->arguments[i].node = argument;
        return;
    }
    raise_invalid_call(
        call, argument,
        format_string("has no argument \"%s\"%s", argument->keyword,
                      argument == call->node->first_child ? ", and equality is written ==" : ""));
}

FormulaCall match_arguments(const FormulaFunction *function, const AstNode *node) {
    FormulaCall call = {.node = node, .function = function, .component_count = 1};
    const Parameter *parameters = function->parameters;
    for (const AstNode *argument = node->first_child; argument; argument = argument->next_sibling) {
        if (argument->keyword != nullptr && function->is_variadic)
            raise_invalid_call(&call, argument, "takes no named argument");
        if (argument->keyword != nullptr)
            match_keyword(&call, argument);
    }
    int index = 0;
    for (const AstNode *argument = node->first_child; argument; argument = argument->next_sibling) {
        if (argument->keyword != nullptr)
            continue;
        while (parameters[index].name != nullptr &&
               (call.arguments[index].node != nullptr || parameters[index].is_keyword_only))
            index++;
        if (parameters[index].name != nullptr)
            call.arguments[index].node = argument;
        else if (!function->is_variadic)
            raise_invalid_call(&call, argument, "is given too many unnamed arguments");
    }
    for (int i = 0; parameters[i].name != nullptr; i++)
        if (call.arguments[i].node == nullptr && !parameters[i].is_optional)
            raise_invalid_call(&call, nullptr,
                               format_string("needs the argument \"%s\"", parameters[i].name));
    return call;
}

void raise_invalid_argument(const FormulaCall *call, int index, const char *requirement) {
    raise_invalid_call(call, call->arguments[index].node,
                       format_string("needs \"%s\" to be %s",
                                     call->function->parameters[index].name, requirement));
}

int get_integer_argument(const FormulaCall *call, int index, int min, int max) {
    double value = call->arguments[index].numbers[0];
    if (!(value >= min && value <= max && value == floor(value)))
        raise_invalid_argument(call, index,
                               format_string("a whole number from %d to %d, found %s", min, max,
                                             format_constant(value)));
    return (int)value;
}

bool get_flag_argument(const FormulaCall *call, int index, bool default_value) {
    const Argument *argument = &call->arguments[index];
    if (argument->count > 0 && !argument->is_logical)
        raise_invalid_argument(call, index, "TRUE or FALSE");
    return argument->count > 0 ? argument->numbers[0] != 0 : default_value;
}

void set_numbers_argument(FormulaCall *call, int index, const double *numbers, int count) {
    Argument *argument = &call->arguments[index];
    *argument = (Argument){.node = argument->node, .count = count, .numbers = NEW(double, count)};
    memcpy(argument->numbers, numbers, sizeof(double) * (size_t)count);
}

static int compare_numbers(const void *left, const void *right) {
    return COMPARE_NUMBERS(*(const double *)left, *(const double *)right);
}

void sort_argument(Argument *argument) {
    if (argument->count > 1)
        host_sort(argument->numbers, (size_t)argument->count, sizeof(double), compare_numbers);
}

double get_sample_statistic(FormulaCall *call, SampleParameter key, const char *constant_form) {
    const char *name = call->function->name;
    if (call->context->sample_parameters == nullptr)
        RAISE_ERROR_AT(
            call->node, ERROR_UNSUPPORTED,
            .message = format_string("this call of %s() depends on all the rows, so it needs "
                                     "linreg_fit",
                                     name),
            .hint = format_string("Call linreg_fit with the same formula, or give constants, as "
                                  "in %s.",
                                  constant_form));
    if (call->operand_depends_on_sample)
        RAISE_ERROR_AT(call->node, ERROR_UNSUPPORTED,
                       .message = format_string("%s() and its argument cannot both depend on all "
                                                "the rows",
                                                name),
                       .hint = "Remove the inner scale() or center().");
    call->depends_on_sample = true;
    key.source = call->operand_source;
    return sample_parameters_get_value(call->context->sample_parameters, key);
}

const char *format_constant(double value) {
    if (isinf(value))
        return value > 0 ? "Inf" : "-Inf";
    return format_number(value + 0.0);
}

const char *format_sql_number(double value) {
    return format_string(isfinite(value) && !signbit(value) ? "%s::float8" : "'%s'::float8",
                         format_number(value));
}
