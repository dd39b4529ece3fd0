/* Stepwise selection: adds or removes one term at a time while a criterion improves. */
#pragma once

#include "core/estimators/selection/scope.h"

typedef enum StepwiseDirection {
    DIRECTION_FORWARD,
    DIRECTION_BACKWARD,
    DIRECTION_MIXED
} StepwiseDirection;
typedef enum SelectionCriterion {
    CRITERION_AIC,
    CRITERION_BIC,
    CRITERION_ADJ_R2,
    CRITERION_P
} SelectionCriterion;

typedef struct StepwiseOptions {
    StepwiseDirection direction;
    SelectionCriterion criterion;
    double p_enter;
    double p_remove;
} StepwiseOptions;

typedef enum StepwiseAction { ACTION_START, ACTION_ADD, ACTION_REMOVE } StepwiseAction;

/* One step of the search. A value is NaN where it is undefined. */
typedef struct StepwiseStep {
    StepwiseAction action;
    const char *term; /* nullptr for ACTION_START */
    double rss;
    double criterion_value;
    double p_value; /* of the F test between the fits before and after */
} StepwiseStep;

typedef struct StepwiseResult {
    bool *is_selected;   /* indexed by the model terms of the scope */
    StepwiseStep *steps; /* begins with ACTION_START */
    int step_count;
} StepwiseResult;

/*
 * Returns the terms of `scope` that `options` select, and the steps taken. Raises an error if
 * options.p_enter or options.p_remove is invalid.
 */
StepwiseResult stepwise_select(const Scope *scope, StepwiseOptions options);
