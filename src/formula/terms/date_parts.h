/* year(), month() and the other fields of SQL's extract. A function's variant is its DateField. */
#pragma once

#include "formula/terms/call.h"

extern const Parameter DATE_PART_PARAMETERS[];

/* The callbacks of FormulaFunction. For a timestamptz, `call` gets the time zone as an argument. */
void bind_date_part(FormulaCall *call);
void evaluate_date_part(Operands operands, const void *state);
const char *build_date_part_sql(const void *state, int component);
