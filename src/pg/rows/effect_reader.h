/* Finds the levels of a row in the fixed effects of a model. */
#pragma once

#include "pg/rows/binding.h"

#include "core/model/fixed_effects.h"

typedef struct EffectReader EffectReader;

/*
 * Adds the column `name` of `columns` to the inputs of `encoder`, as in encoder_add_input with
 * `expected` and `needs_label`. Raises an error if there is no such column.
 */
int add_named_input(Encoder *encoder, const ColumnList *columns, const char *name,
                    ColumnType expected, bool needs_label);

/* Returns a reader of `effects`, and adds their columns, among `columns`, to `encoder`. */
EffectReader *effect_reader_create(const FixedEffects *effects, const ColumnList *columns,
                                   Encoder *encoder);
/* Completes `reader` with `binding`, which was created from its encoder and has `columns`. */
void effect_reader_bind(EffectReader *reader, Binding *binding, const ColumnList *columns);
/*
 * Returns the sum of the effects of `row`, the latest row of the binding of `reader`. Returns NaN
 * if it has an unseen level, or is not estimable.
 */
double effect_reader_sum(EffectReader *reader, const Row *row);
