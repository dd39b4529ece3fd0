#include "core/base/names.h"

#include <limits.h>
#include <string.h>

#include "core/base/bytes.h"
#include "core/base/host.h"

typedef struct NameMap {
    Dictionary *names;
    int *values; /* by index in `names` */
} NameMap;

struct NameIndex {
    NameMatchMode match_mode;
    NameMap exact;
    NameMap normalized; /* built when the first exact lookup fails */
    NameMap sorted;     /* normalized with sorted parts; built on first use */
};

static NameMap name_map_create(const void *owner) {
    return (NameMap){dictionary_create(owner), NEW(int, 1)};
}

static void name_map_add(NameMap *map, const char *name, int value) {
    int previous_count = map->names->count;
    int key_index = dictionary_intern(map->names, name, strlen(name));
    if (key_index == previous_count) {
        RESIZE(map->values, map->names->slot_count);
        map->values[key_index] = value;
    } else if (map->values[key_index] != value) {
        map->values[key_index] = AMBIGUOUS_NAME;
    }
}

static int name_map_find(const NameMap *map, const char *name) {
    int key_index = dictionary_find(map->names, name, strlen(name));
    return key_index == NOT_FOUND ? NOT_FOUND : map->values[key_index];
}

static char *normalize_name(const char *name, NameMatchMode match_mode) {
    char *normalized = host_fold_case(name);
    if (match_mode == IGNORE_CASE_SPACES_AND_QUOTES) {
        char *target = normalized;
        for (const char *source = normalized; *source != '\0'; source++)
            if (strchr(" \t\r\n\"`", *source) == nullptr)
                *target++ = *source;
        *target = '\0';
    }
    return normalized;
}

NameIndex *name_index_create(NameMatchMode match_mode) {
    NameIndex *index = NEW(NameIndex, 1);
    index->match_mode = match_mode;
    index->exact = name_map_create(index);
    return index;
}

void name_index_add(NameIndex *index, const char *name, int value) {
    name_map_add(&index->exact, name, value);
}

int name_index_find(NameIndex *index, const char *name) {
    int value = name_map_find(&index->exact, name);
    if (value != NOT_FOUND)
        return value;

    if (index->normalized.names == nullptr) {
        index->normalized = name_map_create(index);
        for (int i = 0; i < index->exact.names->count; i++)
            name_map_add(&index->normalized,
                         normalize_name(index->exact.names->keys[i].data, index->match_mode),
                         index->exact.values[i]);
    }
    char *normalized = normalize_name(name, index->match_mode);
    value = name_map_find(&index->normalized, normalized);
    host_free(normalized);
    return value;
}

static int compare_strings(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static const char *sort_parts(const char *name, NameMatchMode match_mode, char separator) {
    char *remaining = normalize_name(name, match_mode);
    const char **parts = NEW(const char *, strlen(remaining) + 1);
    size_t count = 0;
    while (remaining != nullptr)
        parts[count++] = strsep(&remaining, (char[]){separator, '\0'});
    host_sort((void *)parts, count, sizeof *parts, compare_strings);
    Bytes sorted = {};
    for (size_t i = 0; i < count; i++)
        bytes_printf(&sorted, "%s%c", parts[i], separator);
    host_free((void *)parts);
    return sorted.data;
}

int name_index_find_permuted(NameIndex *index, const char *name, char separator) {
    if (index->sorted.names == nullptr) {
        index->sorted = name_map_create(index);
        for (int i = 0; i < index->exact.names->count; i++)
            name_map_add(&index->sorted,
                         sort_parts(index->exact.names->keys[i].data, index->match_mode, separator),
                         index->exact.values[i]);
    }
    return name_map_find(&index->sorted, sort_parts(name, index->match_mode, separator));
}

const char *name_index_find_nearest(const NameIndex *index, const char *name) {
    constexpr size_t MAX_COMPARED_LENGTH = 200;
    const Dictionary *names = index->exact.names;
    const char *normalized = normalize_name(name, index->match_mode);
    const char *nearest = nullptr;
    int min_distance = INT_MAX;
    for (int i = 0; i < names->count && strlen(normalized) <= MAX_COMPARED_LENGTH; i++) {
        host_check_interrupts();
        const char *candidate = normalize_name(names->keys[i].data, index->match_mode);
        if (strlen(candidate) > MAX_COMPARED_LENGTH)
            continue;
        int distance = host_compute_edit_distance(normalized, candidate);
        if (distance < min_distance) {
            min_distance = distance;
            nearest = names->keys[i].data;
        }
    }
    /* A name is close if about a third of it differs, at most. */
    return (size_t)min_distance <= (strlen(normalized) + 1) / 3 ? nearest : nullptr;
}

const char *name_index_build_hint(const NameIndex *index, const char *name) {
    constexpr int MAX_LISTED_NAMES = 12;
    const Dictionary *names = index->exact.names;
    if (names->count == 0)
        return "There are no names to choose from.";
    const char *nearest = name_index_find_nearest(index, name);
    if (nearest != nullptr)
        return format_string("Perhaps you meant \"%s\".", nearest);

    Bytes hint = {};
    bytes_put_text(&hint, "Choose from ");
    for (int i = 0; i < names->count && i < MAX_LISTED_NAMES; i++)
        bytes_printf(&hint, "%s\"%s\"", i > 0 ? ", " : "", names->keys[i].data);
    bytes_put_text(&hint, names->count > MAX_LISTED_NAMES ? " and others." : ".");
    return hint.data;
}
