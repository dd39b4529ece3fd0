/* The variables that occur in a formula, indexed in order of first occurrence. */
#pragma once

#include "formula/terms/expression.h"
#include "formula/terms/formula.h"

typedef struct VariableEntry {
    FormulaVariable variable;
    const AstNode *expression;
} VariableEntry;

typedef struct VariableTable {
    ExpressionContext *context;
    InputList inputs; /* of the expressions so far, including those of removed terms */
    Dictionary *keys;
    VariableEntry *entries;
} VariableTable;

/* Returns an empty table whose expressions are compiled in `context`. */
VariableTable variable_table_create(ExpressionContext *context);
/* Adds `response` to `table`, which must be empty, as RESPONSE_VARIABLE. */
void variable_table_add_response(VariableTable *table, const AstNode *response);

/* The variables that one name or call stands for: two for i(f, x), and otherwise one. */
typedef struct TermVariables {
    int count;
    int indexes[2];
} TermVariables;

/* Returns the variables of `node`, which is used as a term. Adds the new ones to `table`. */
TermVariables variable_table_add(VariableTable *table, const AstNode *node);
/*
 * Checks the types of the columns that `variable` of `table` reads, adds them to `inputs`, and
 * returns the variable's program. Call it after the expansion, so that `. - id` accepts any type of
 * id.
 */
Program variable_table_compile(const VariableTable *table, int variable, InputList *inputs);
