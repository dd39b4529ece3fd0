/* PostgreSQL has a walker for the executor's nodes, but none for plans. */
#pragma once

#include "pg/compat/version.h"

#include "nodes/plannodes.h"

typedef void (*PlanVisitor)(Plan *plan, void *context);

/* Calls visit(plan, context) for each node of `statement` and of its subplans, parents first. */
void visit_plan_nodes(const PlannedStmt *statement, PlanVisitor visit, void *context);
