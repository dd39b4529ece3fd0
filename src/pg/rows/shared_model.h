/*
 * A join passes many models of one formula to a call site. Their bindings would be equal, and
 * several times as large as the models. So the site keeps a copy of one model outside its cache,
 * and the others use the binding, the formula and the JSON reader of that copy.
 */
#pragma once

#include "pg/rows/model_cache.h"

/* Returns the shared model of `site` if that reads rows as `loaded` does, and else `loaded`. */
LoadedModel *get_binding_owner(CallSite *site, LoadedModel *loaded);
