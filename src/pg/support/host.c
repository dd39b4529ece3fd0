/* The implementation of core/base/host.h for PostgreSQL. */
#include "pg/support/pg.h"

#include <math.h>

#include "catalog/pg_collation.h"
#include "common/hashfn.h"
#include "common/shortest_dec.h"
#include "mb/pg_wchar.h"
#include "utils/fmgrprotos.h"
#include "utils/formatting.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"
#include "utils/varlena.h"

#include "core/base/host.h"
#include "pg/support/text.h"

static int get_character_position(const char *formula, size_t offset) {
    int position = 1;
    for (const char *cursor = formula; cursor < formula + offset;
         cursor += pg_encoding_mblen(PG_UTF8, cursor))
        position++;
    return position;
}

static const char *convert_optional_text(const char *utf8) {
    return utf8 == nullptr ? nullptr : from_utf8(utf8);
}

pg_noinline void host_raise_error(const ErrorReport *report) {
    static const int codes[] = {
        [ERROR_INVALID_ARGUMENT] = ERRCODE_INVALID_PARAMETER_VALUE,
        [ERROR_MISMATCH] = ERRCODE_INVALID_PARAMETER_VALUE,
        [ERROR_LIMIT_EXCEEDED] = ERRCODE_PROGRAM_LIMIT_EXCEEDED,
        [ERROR_CORRUPT_VALUE] = ERRCODE_INVALID_BINARY_REPRESENTATION,
        [ERROR_SYNTAX] = ERRCODE_SYNTAX_ERROR,
        [ERROR_UNKNOWN_NAME] = ERRCODE_UNDEFINED_COLUMN,
        [ERROR_AMBIGUOUS_NAME] = ERRCODE_AMBIGUOUS_COLUMN,
        [ERROR_TYPE_MISMATCH] = ERRCODE_DATATYPE_MISMATCH,
        [ERROR_UNSUPPORTED] = ERRCODE_FEATURE_NOT_SUPPORTED,
        [ERROR_INTERNAL] = ERRCODE_INTERNAL_ERROR,
    };
    const char *message = from_utf8(report->message);
    const char *detail = convert_optional_text(report->detail);
    const char *hint = convert_optional_text(report->hint);
    const char *formula = convert_optional_text(report->formula);
    int position = formula != nullptr ? get_character_position(report->formula, report->offset) : 0;
    if (formula != nullptr)
        detail = psprintf("At character %d of \"%.200s\".", position,
                          pnstrdup(formula, pg_mbcliplen(formula, (int)strlen(formula), 200)));
    ereport(ERROR, errcode(codes[report->code]), errmsg_internal("%s", message),
            detail != nullptr ? errdetail_internal("%s", detail) : 0,
            hint != nullptr ? errhint("%s", hint) : 0, internalerrquery(formula),
            internalerrposition(position));
}

void host_check_interrupts(void) {
    CHECK_FOR_INTERRUPTS();
}

/*
 * palloc0 clears up to a kilobyte a word at a time, which is slower than memset. Inlined, memset
 * would cause warnings about sizes that palloc has already rejected. The page faults of a large
 * allocation can take a second, so it is cleared in pieces.
 */
[[gnu::noinline]] static void *clear_memory(char *memory, size_t size) {
    constexpr size_t PIECE_SIZE = 8 << 20;
    for (; size > PIECE_SIZE; size -= PIECE_SIZE) {
        memset(memory + size - PIECE_SIZE, 0, PIECE_SIZE);
        CHECK_FOR_INTERRUPTS();
    }
    return memset(memory, 0, size);
}

/* Returns `size`. palloc would report one that is too large as an internal error. */
static inline size_t check_allocation_size(size_t size) {
    if (unlikely(!AllocSizeIsValid(size)))
        ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                errmsg("a value needs %zu bytes, and the limit is %zu", size, MaxAllocSize),
                errhint("Use fewer levels, or shorter labels."));
    return size;
}

void *host_alloc(size_t size) {
    return clear_memory(palloc(check_allocation_size(size)), size);
}

void *host_alloc_huge(size_t size) {
    return clear_memory(MemoryContextAllocHuge(CurrentMemoryContext, size), size);
}

void *host_alloc_in_context_of(const void *owner, size_t size) {
    MemoryContext memory = GetMemoryChunkContext((void *)owner);
    return clear_memory(MemoryContextAlloc(memory, check_allocation_size(size)), size);
}

void *host_resize(void *memory, size_t size) {
    return repalloc(memory, check_allocation_size(size));
}

void host_free(void *memory) {
    pfree(memory);
}

void host_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *)) {
    pg_qsort(items, count, size, compare);
}

double host_convert_local_time(double local_seconds) {
    constexpr double UNIX_EPOCH_OFFSET =
        (double)(POSTGRES_EPOCH_JDATE - UNIX_EPOCH_JDATE) * SECS_PER_DAY;
    double microseconds = floor(local_seconds - UNIX_EPOCH_OFFSET) * USECS_PER_SEC;
    if (!(microseconds > (double)(MIN_TIMESTAMP + USECS_PER_DAY) &&
          microseconds < (double)(END_TIMESTAMP - USECS_PER_DAY)))
        return local_seconds;
    Timestamp local = (Timestamp)microseconds;
    TimestampTz utc =
        DatumGetTimestampTz(DirectFunctionCall1(timestamp_timestamptz, TimestampGetDatum(local)));
    return local_seconds + (double)(utc - local) / USECS_PER_SEC;
}

uint32_t host_hash(const void *bytes, size_t size) {
    return hash_bytes(bytes, (int)size);
}

bool host_is_utf8(const char *text, size_t size) {
    return pg_verify_mbstr(PG_UTF8, text, (int)size, true);
}

/* Folds ASCII first, so that I becomes i in a Turkish locale too. */
char *host_fold_case(const char *text) {
    char *lower = asc_tolower(text, strlen(text));
    const char *local = from_utf8(lower);
    char *folded = (char *)to_utf8(str_tolower(local, strlen(local), DEFAULT_COLLATION_OID));
    pfree(lower);
    return folded;
}

int host_compute_edit_distance(const char *a, const char *b) {
    a = from_utf8(a);
    b = from_utf8(b);
    return varstr_levenshtein(a, (int)strlen(a), b, (int)strlen(b), 1, 1, 1, true);
}

int host_get_display_width(const char *text) {
    int width = 0;
    for (; *text != '\0'; text += pg_encoding_mblen(PG_UTF8, text))
        width += Max(pg_encoding_dsplen(PG_UTF8, text), 0);
    return width;
}

int host_format_number(double value, char text[NUMBER_TEXT_SIZE]) {
    static_assert(NUMBER_TEXT_SIZE >= DOUBLE_SHORTEST_DECIMAL_LEN);
    return double_to_shortest_decimal_buf(value, text);
}
