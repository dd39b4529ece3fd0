/* The portable forms of statistics and models, which are fully validated when read. */
#pragma once

#include "core/model/model.h"

/* Returns the statistics that fill `in`, in their stored format version: see stats_upgrade. */
Stats *stored_stats_read(ByteReader in);

/* A model as it is stored, in any format version. */
typedef struct StoredModel {
    ByteReader fit; /* as model_write writes it */
    const Stats *stats;
} StoredModel;

/* Returns the stored form of `model`, which shares the model's statistics. */
StoredModel model_store(const Model *model);
/* Returns the model that `stored` encodes. The result points into stored.stats. */
Model *model_assemble(StoredModel stored);

/* Appends the portable form of `stored` to `out`. */
void stored_model_write(StoredModel stored, Bytes *out);
/* Returns the validated model that fills `in`. The result points into the data of `in`. */
StoredModel stored_model_read(ByteReader in);
