/* Central moments up to the fourth, in one pass and without cancellation (Pébay, 2008). */
#pragma once

/* m2 to m4 are sums of powers of the deviations from `mean`. A single value is {1, value}. */
typedef struct Moments {
    double count;
    double mean;
    double m2;
    double m3;
    double m4;
} Moments;

/* Adds the values of `source` to `target`. */
static inline void moments_merge(Moments *target, const Moments *source) {
    if (source->count == 0)
        return;
    double count = target->count + source->count;
    double mean_difference = source->mean - target->mean;
    /* The mean of each part minus the merged mean. */
    double target_shift = -mean_difference * (source->count / count);
    double source_shift = mean_difference * (target->count / count);
    target->m4 +=
        source->m4 +
        target_shift *
            (4 * target->m3 +
             target_shift * (6 * target->m2 + target_shift * target_shift * target->count)) +
        source_shift *
            (4 * source->m3 +
             source_shift * (6 * source->m2 + source_shift * source_shift * source->count));
    target->m3 += source->m3 +
                  target_shift * (3 * target->m2 + target_shift * target_shift * target->count) +
                  source_shift * (3 * source->m2 + source_shift * source_shift * source->count);
    target->m2 += source->m2 + target_shift * target_shift * target->count +
                  source_shift * source_shift * source->count;
    target->mean -= target_shift;
    target->count = count;
}
