#include "features/windows.h"

#include <stdlib.h>

#include "core/random.h"

/* The share of masked windows that mask only their last event, as a prediction does. */
static const double LAST_ONLY_SHARE = 0.1;

/* The children of a window's key. */
enum { DROPOUT_KEY, MASK_KEY, LAST_ONLY_KEY, FALLBACK_KEY };

static bool is_masked(const sr_windows *windows) {
    return windows->rules.mask_item >= 0;
}

sr_status sr_windows_cut(sr_windows *windows, const sr_sequences *sequences,
                         const sr_window_rules *rules, sr_error *error) {
    *windows = (sr_windows){*sequences, *rules};
    int64_t most = rules->tokens + !is_masked(windows), capacity = 0;
    for (int64_t s = 0; s < sequences->count; s++)
        for (int64_t end = sequences->lengths[s]; end >= 2; end -= most - 1) {
            SR_TRY(sr_reserve(&windows->list, &capacity, windows->count + 1, sizeof(sr_window),
                              error));
            int64_t events = sr_min(end, most);
            windows->list[windows->count++] =
                (sr_window){sequences->starts[s] + end - events, events};
            windows->tokens += events - !is_masked(windows);
            if (rules->latest_only)
                break;
        }
    windows->order = sr_allocate(windows->count, sizeof *windows->order);
    if (!windows->order)
        return SR_NO_MEMORY(error);
    sr_windows_shuffle(windows, 0);
    return SR_OK;
}

void sr_windows_free(sr_windows *windows) {
    free(windows->list);
    free(windows->order);
    *windows = (sr_windows){0};
}

void sr_windows_shuffle(sr_windows *windows, uint64_t key) {
    for (int64_t i = 0; i < windows->count; i++) {
        int64_t j = sr_random_below(key, (uint64_t)i, i + 1);
        windows->order[i] = windows->order[j];
        windows->order[j] = i;
    }
}

int64_t sr_windows_tokens(const sr_windows *windows, int64_t place) {
    return windows->list[windows->order[place]].events - !is_masked(windows);
}

const int32_t *sr_windows_items(int64_t *count, const sr_windows *windows, int64_t place) {
    sr_window window = windows->list[windows->order[place]];
    *count = window.events;
    return windows->sequences.items + window.first;
}

static uint64_t window_key(const sr_windows *windows, int64_t place, uint64_t key) {
    return sr_random_key(key, (uint64_t)windows->order[place]);
}

/* Which events of one window are masked. */
typedef struct mask {
    uint64_t key;
    double rate;
    int64_t only; /* The one masked event; or -1, when each is masked at the rate. */
    int64_t count;
} mask;

static bool mask_covers(const mask *drawn, int64_t event) {
    return drawn->only >= 0 ? event == drawn->only
                            : sr_random_uniform(drawn->key, (uint64_t)event) < drawn->rate;
}

static mask draw_mask(const sr_windows *windows, int64_t place, uint64_t step_key) {
    uint64_t key = window_key(windows, place, step_key);
    int64_t events = sr_windows_tokens(windows, place);
    if (sr_random_uniform(key, LAST_ONLY_KEY) < LAST_ONLY_SHARE)
        return (mask){.only = events - 1, .count = 1};
    mask drawn = {sr_random_key(key, MASK_KEY), windows->rules.mask_rate, .only = -1};
    for (int64_t i = 0; i < events; i++)
        drawn.count += mask_covers(&drawn, i);
    return drawn.count ? drawn
                       : (mask){.only = sr_random_below(key, FALLBACK_KEY, events), .count = 1};
}

int64_t sr_windows_targets(const sr_windows *windows, int64_t place, uint64_t key) {
    return is_masked(windows) ? draw_mask(windows, place, key).count
                              : sr_windows_tokens(windows, place);
}

void sr_windows_pack(sr_batch *batch, const sr_windows *windows, int64_t place, uint64_t key,
                     float weight) {
    int64_t event = windows->list[windows->order[place]].first;
    sr_span span = {windows->sequences.items + event, .length = sr_windows_tokens(windows, place),
                    .from_end = is_masked(windows),
                    .key = sr_random_key(window_key(windows, place, key), DROPOUT_KEY)};
    if (windows->rules.times) {
        span.times = windows->sequences.times + event;
        span.query_times = span.times + windows->rules.next_times;
    }
    int64_t first = sr_batch_append(batch, &span);
    if (!is_masked(windows)) {
        for (int64_t i = 0; i < span.length; i++)
            sr_batch_pick(batch, first + i, span.items[i + 1], weight);
        return;
    }
    mask drawn = draw_mask(windows, place, key);
    for (int64_t i = 0; i < span.length; i++)
        if (mask_covers(&drawn, i)) {
            sr_batch_pick(batch, first + i, span.items[i], weight);
            batch->items[first + i] = windows->rules.mask_item;
        }
}
