#include "core/covariance/score_sort.h"

#include <endian.h>
#include <string.h>

#include "core/base/compare.h"
#include "core/base/host.h"

typedef struct ScoreRecord {
    ScoreKey key; /* big-endian */
    uint32_t padding;
    double vector[];
} ScoreRecord;

struct ScoreSort {
    RecordSort *records;
    int length;
    bool is_reading;
    bool has_record; /* `record` is the next one to read */
    ScoreKey group;  /* big-endian */
    ScoreRecord *record;
};

ScoreKey create_number_sort_key(double number, uint32_t index) {
    uint64_t bits = encode_ordered_bits(number + 0.0); /* -0 is 0 */
    return (ScoreKey){{(uint32_t)(bits >> 32), (uint32_t)bits, index}};
}

ScoreSort *score_sort_create(int length) {
    size_t record_size = sizeof(ScoreRecord) + (size_t)length * sizeof(double);
    ScoreSort *sort = host_alloc(sizeof(ScoreSort) + record_size);
    sort->records = record_sort_create(record_size);
    sort->length = length;
    sort->record = (ScoreRecord *)(sort + 1);
    return sort;
}

void score_sort_add(ScoreSort *sort, ScoreKey key, const double *vector) {
    for (int i = 0; i < SCORE_KEY_WORDS; i++)
        sort->record->key.words[i] = htobe32(key.words[i]);
    memcpy(sort->record->vector, vector, (size_t)sort->length * sizeof(double));
    record_sort_add(sort->records, sort->record);
}

bool score_sort_next_group(ScoreSort *sort, ScoreKey *key) {
    if (!sort->is_reading)
        sort->has_record = record_sort_read(sort->records, sort->record);
    sort->is_reading = true;
    if (!sort->has_record) {
        host_free(sort);
        return false;
    }
    sort->group = sort->record->key;
    for (int i = 0; i < SCORE_KEY_WORDS; i++)
        key->words[i] = be32toh(sort->group.words[i]);
    return true;
}

static bool is_in_group(const ScoreSort *sort) {
    return sort->has_record && memcmp(&sort->record->key, &sort->group, sizeof(ScoreKey)) == 0;
}

bool score_sort_next_vector(ScoreSort *sort, double *vector) {
    if (!is_in_group(sort))
        return false;
    memcpy(vector, sort->record->vector, (size_t)sort->length * sizeof(double));
    sort->has_record = record_sort_read(sort->records, sort->record);
    return true;
}

int64_t score_sort_sum_group(ScoreSort *sort, double *sum) {
    memset(sum, 0, (size_t)sort->length * sizeof(double));
    int64_t count = 0;
    for (; is_in_group(sort); count++) {
        for (int k = 0; k < sort->length; k++)
            sum[k] += sort->record->vector[k];
        sort->has_record = record_sort_read(sort->records, sort->record);
    }
    return count;
}
