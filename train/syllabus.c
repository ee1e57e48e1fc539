#include "train/syllabus.h"

#include <stdlib.h>
#include <string.h>

#include "features/negatives.h"

enum {
    ROW_GRAIN = 16,     /* Rows come in multiples of this, so that no table ends in padding. */
    BINARY_POOL = 2048, /* The least number of items from which gBCE's targets take their own. */
};

/* The children of a step's key. The windows' keys count up from 0. */
static const uint64_t NEGATIVES_KEY = UINT64_MAX - 1, ID_KEY = UINT64_MAX - 2;

struct sr_syllabus {
    sr_course course;
    sr_lesson lesson, staged; /* On the device, and on the host. */
    sr_weights layout;
    sr_roster rosters[SR_AXES];
    sr_negatives negatives;
    int64_t most_tags; /* Of one item. */
    void *memory;
};

static bool has_tags(const sr_syllabus *self) {
    return self->course.model->tags.names.count > 0;
}

/* MASK and padding have none. */
static int32_t tag_count(const sr_syllabus *self, int64_t item) {
    bool real = item >= 0 && item < sr_model_item_count(self->course.model);
    return real && has_tags(self) ? sr_bag_size(self->course.tags, item) : 0;
}

static sr_op loss_of(const sr_course *course) {
    const sr_train_settings *settings = course->settings;
    int64_t items = sr_model_item_count(course->model), k = settings->negatives;
    if (settings->loss != SR_LOSS_GBCE)
        return (sr_op){SR_OP_CATALOGUE_LOSS, .rivals = sr_course_samples(course) ? k : items,
                       .causal = !course->model->kind->masked,
                       .skips_seen = settings->skip_seen == SR_ON};
    double sampled_share = fmin(1, (double)k / (double)sr_max(items - 1, 1));
    return (sr_op){SR_OP_BINARY_LOSS, .rivals = sr_min(items, sr_max(k, BINARY_POOL)),
                   .negatives = k, .beta = (float)(1 - settings->gbce_t * (1 - sampled_share))};
}

/* The most rows that a step with so many events can use. */
static int64_t rows_for(const sr_syllabus *self, sr_axis axis, int64_t events) {
    int64_t all = sr_model_rows(self->course.model, axis),
            items = self->lesson.loss.rivals + events + 1;
    if (!sr_course_samples(&self->course))
        return all;
    return sr_round_up(sr_min(all, axis == SR_PER_TAG ? items * self->most_tags : items),
                       ROW_GRAIN);
}

static void lay_out(sr_syllabus *self, int64_t items, int64_t tags) {
    for (int64_t i = 0; i < self->layout.entry_count; i++) {
        sr_weight *weight = &self->layout.entries[i];
        if (weight->axis != SR_DENSE)
            weight->rows = weight->axis == SR_PER_ITEM ? items : tags;
    }
    sr_weights_lay_out(&self->layout);
}

static void place_lesson(sr_lesson *lesson, const sr_syllabus *self, sr_arena *arena) {
    const sr_course *course = &self->course;
    int64_t rows = self->rosters[SR_PER_ITEM].capacity;
    if (course->settings->loss == SR_LOSS_SAMPLED)
        lesson->corrections = sr_arena_take(arena, rows, sizeof(float));
    if (course->model->kind->backbone && course->model->settings.bft.prior == SR_PRIOR_FREQUENCY)
        lesson->log_counts = sr_arena_take(arena, rows, sizeof(float));
    if (!has_tags(self))
        return;
    int64_t members =
        sr_min(rows * self->most_tags, course->tags->offsets[sr_model_item_count(course->model)]);
    lesson->kept = sr_arena_take(arena, rows, sizeof(float));
    lesson->tags.offsets = sr_arena_take(arena, rows + 1, sizeof(int32_t));
    lesson->tags.members = sr_arena_take(arena, members, sizeof(int32_t));
}

static void place_on_host(sr_syllabus *self, sr_arena *arena) {
    const sr_model *model = self->course.model;
    self->layout.entries = sr_arena_take(arena, model->weights.entry_count, sizeof(sr_weight));
    for (sr_axis axis = 0; axis < SR_AXES; axis++) {
        sr_roster *roster = &self->rosters[axis];
        roster->rows = sr_arena_take(arena, roster->capacity, sizeof(int32_t));
        roster->places = sr_arena_take(arena, sr_model_rows(model, axis), sizeof(int32_t));
    }
    place_lesson(&self->staged, self, arena);
}

static sr_status prepare(sr_syllabus *self, sr_error *error) {
    const sr_course *course = &self->course;
    const sr_model *model = course->model;
    int64_t items = sr_model_item_count(model);
    self->lesson = (sr_lesson){&self->layout, loss_of(course),
                               .tag_scale = has_tags(self) ? (float)course->settings->tag_rate : 0};
    for (int64_t item = 0; item < items; item++)
        self->most_tags = sr_max(self->most_tags, tag_count(self, item));
    int64_t events = course->settings->batch * (course->windows->rules.tokens + 1);
    for (sr_axis axis = 0; axis < SR_AXES; axis++)
        self->rosters[axis].capacity = rows_for(self, axis, events);
    sr_arena arena = {0};
    place_on_host(self, &arena);
    self->memory = sr_allocate(arena.used, 1);
    if (!self->memory)
        return SR_NO_MEMORY(error);
    place_on_host(self, &(sr_arena){self->memory});
    self->layout.entry_count = model->weights.entry_count;
    memcpy(self->layout.entries, model->weights.entries,
           (size_t)self->layout.entry_count * sizeof(sr_weight));
    lay_out(self, self->rosters[SR_PER_ITEM].capacity, self->rosters[SR_PER_TAG].capacity);
    if (!sr_course_samples(course))
        return SR_OK;
    return sr_negatives_create(&self->negatives, model->item_counts, items,
                               self->lesson.loss.rivals,
                               course->settings->sampler == SR_SAMPLER_POPULARITY, error);
}

sr_status sr_syllabus_create(sr_syllabus **syllabus, const sr_course *course, sr_error *error) {
    *syllabus = sr_allocate(1, sizeof **syllabus);
    if (!*syllabus)
        return SR_NO_MEMORY(error);
    (*syllabus)->course = *course;
    sr_status status = prepare(*syllabus, error);
    if (status != SR_OK) {
        sr_syllabus_free(*syllabus);
        *syllabus = NULL;
    }
    return status;
}

void sr_syllabus_free(sr_syllabus *syllabus) {
    if (!syllabus)
        return;
    sr_negatives_free(&syllabus->negatives);
    free(syllabus->memory);
    free(syllabus);
}

void sr_syllabus_place(sr_syllabus *syllabus, sr_arena *arena) {
    place_lesson(&syllabus->lesson, syllabus, arena);
}

const sr_lesson *sr_syllabus_lesson(const sr_syllabus *syllabus) {
    return &syllabus->lesson;
}

const sr_roster *sr_syllabus_rosters(const sr_syllabus *syllabus) {
    return syllabus->rosters;
}

/* Adds the row unless it is there, and returns its place. */
static int32_t enrol(sr_roster *roster, int64_t row) {
    if (!roster->places[row]) {
        roster->rows[roster->count++] = (int32_t)row;
        roster->places[row] = (int32_t)roster->count;
    }
    return roster->places[row] - 1;
}

static void dismiss(sr_roster *roster) {
    for (; roster->count > 0; roster->count--)
        if (roster->rows[roster->count - 1] >= 0)
            roster->places[roster->rows[roster->count - 1]] = 0;
}

static void pad(sr_syllabus *self, sr_axis axis, int64_t room) {
    sr_roster *roster = &self->rosters[axis];
    int64_t count = room ? rows_for(self, axis, room) : sr_round_up(roster->count, ROW_GRAIN);
    while (roster->count < sr_min(count, roster->capacity))
        roster->rows[roster->count++] = -1;
}

static void list_all(sr_syllabus *self) {
    for (sr_axis axis = 0; axis < SR_AXES; axis++)
        for (int64_t row = 0; row < self->rosters[axis].capacity; row++)
            enrol(&self->rosters[axis], row);
}

static void list_used(sr_syllabus *self, int64_t first, int64_t end, uint64_t key) {
    const sr_windows *windows = self->course.windows;
    sr_roster *items = &self->rosters[SR_PER_ITEM];
    dismiss(items);
    dismiss(&self->rosters[SR_PER_TAG]);
    for (int64_t i = 0; i < self->negatives.count; i++)
        enrol(items, sr_negatives_draw(&self->negatives, sr_random_key(key, NEGATIVES_KEY), i));
    for (int64_t place = first; place < end; place++) {
        int64_t count;
        const int32_t *events = sr_windows_items(&count, windows, place);
        for (int64_t i = 0; i < count; i++)
            enrol(items, events[i]);
    }
    if (windows->rules.mask_item >= 0)
        enrol(items, windows->rules.mask_item);
}

static void send(const sr_syllabus *self, void *to, const void *from, int64_t words) {
    const sr_device *device = self->course.device;
    if (to)
        device->backend.upload(device->state, to, from, words * (int64_t)sizeof(float));
}

/* Gives the lesson what depends on which items it has, and enrols their tags. */
static void describe_items(sr_syllabus *self) {
    const sr_roster *items = &self->rosters[SR_PER_ITEM];
    const sr_bags *tags = self->course.tags;
    const sr_lesson *staged = &self->staged;
    int32_t members = 0;
    for (int64_t r = 0; r < items->count; r++) {
        int32_t item = items->rows[r];
        bool real = item >= 0 && item < sr_model_item_count(self->course.model);
        if (staged->corrections)
            staged->corrections[r] = real ? self->negatives.surprises[item] : 0;
        if (staged->log_counts)
            staged->log_counts[r] = real ? sr_model_log_count(self->course.model, item) : 0;
        if (!has_tags(self))
            continue;
        for (int32_t i = 0; i < tag_count(self, item); i++)
            staged->tags.members[members++] =
                enrol(&self->rosters[SR_PER_TAG], tags->members[tags->offsets[item] + i]);
        staged->tags.offsets[r + 1] = members;
    }
    send(self, self->lesson.corrections, staged->corrections, items->count);
    send(self, self->lesson.log_counts, staged->log_counts, items->count);
    send(self, self->lesson.tags.offsets, staged->tags.offsets, items->count + 1);
    send(self, self->lesson.tags.members, staged->tags.members, members);
}

/* The rarer an item, the more often it stands for those that have only tags; with no training
 * events, always. */
static bool drops_id(const sr_syllabus *self, int32_t item, uint64_t key) {
    double count = (double)self->course.model->item_counts[item],
           weight = self->course.settings->id_dropout;
    return sr_random_uniform(key, (uint64_t)item) * (count + weight) >= count;
}

static void drop_ids(sr_syllabus *self, uint64_t key) {
    const sr_roster *items = &self->rosters[SR_PER_ITEM];
    for (int64_t r = 0; r < items->count; r++) {
        int32_t item = items->rows[r];
        self->staged.kept[r] = tag_count(self, item) && drops_id(self, item, key) ? 0 : 1;
    }
    send(self, self->lesson.kept, self->staged.kept, items->count);
}

void sr_syllabus_choose(sr_syllabus *syllabus, int64_t first, int64_t end, uint64_t key,
                        int64_t room) {
    if (sr_course_samples(&syllabus->course)) {
        list_used(syllabus, first, end, key);
        pad(syllabus, SR_PER_ITEM, room);
        describe_items(syllabus);
        pad(syllabus, SR_PER_TAG, room);
        lay_out(syllabus, syllabus->rosters[SR_PER_ITEM].count,
                syllabus->rosters[SR_PER_TAG].count);
    } else if (!syllabus->rosters[SR_PER_ITEM].count) { /* Every step has the first one's rows. */
        list_all(syllabus);
        describe_items(syllabus);
    }
    if (has_tags(syllabus))
        drop_ids(syllabus, sr_random_key(key, ID_KEY));
}

void sr_syllabus_renumber(sr_batch *batch, const sr_syllabus *syllabus) {
    const int32_t *places = syllabus->rosters[SR_PER_ITEM].places;
    for (int64_t token = 0; token < batch->size.tokens; token++)
        batch->items[token] = places[batch->items[token]] - 1;
    for (int64_t pick = 0; pick < batch->size.picks; pick++)
        batch->targets[pick] = places[batch->targets[pick]] - 1;
}
