/* Separates a design that is kept for long from the temporaries of its creation. */
#pragma once

#include "core/model/design.h"

/* Returns a deep copy of `design`, which shares only its statistics and what points into them. */
const Design *design_copy(const Design *design);
