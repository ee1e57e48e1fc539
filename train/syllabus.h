/* Makes each step's lesson: its loss, and the items and tags that it uses.
 *
 * Under the full softmax those are all of them. Under a sampled loss they are the step's negatives,
 * then the items of its windows, and their tags, so that no work grows with the catalogue. */
#ifndef SEQREC_TRAIN_SYLLABUS_H
#define SEQREC_TRAIN_SYLLABUS_H

#include "features/windows.h"
#include "models/network.h"
#include "train/exchange.h"
#include "train/options.h"

/* What a fit works on. All that it points to must outlive whatever is made from it. */
typedef struct sr_course {
    const sr_model *model;
    const sr_bags *tags; /* Of each item; read only if the model has tags. */
    const sr_windows *windows;
    const sr_train_settings *settings;
    const sr_device *device;
    sr_exchange *exchange; /* NULL unless several ranks share each step. */
} sr_course;

static inline bool sr_course_samples(const sr_course *course) {
    return course->settings->loss != SR_LOSS_SOFTMAX;
}

/* The rows that a step uses along one axis. */
typedef struct sr_roster {
    int32_t *rows;   /* [capacity] each one's row in the model; -1 for padding. */
    int32_t *places; /* [the model's rows] where each is among those, plus 1; 0 if it is not. */
    int64_t count, capacity;
} sr_roster;

typedef struct sr_syllabus sr_syllabus;

/* Until a step is chosen, the lesson is as large as any will be. It takes no device memory until
 * sr_syllabus_place. */
sr_status sr_syllabus_create(sr_syllabus **syllabus, const sr_course *course, sr_error *error);
void sr_syllabus_free(sr_syllabus *syllabus);

/* Points the lesson's arrays into an arena over the device's memory. */
void sr_syllabus_place(sr_syllabus *syllabus, sr_arena *arena);

const sr_lesson *sr_syllabus_lesson(const sr_syllabus *syllabus);
const sr_roster *sr_syllabus_rosters(const sr_syllabus *syllabus); /* [SR_AXES] */

/* Sets the lesson of the step with that key, on the windows from place `first` up to `end`. Unless
 * `room` is 0, the windows have at most so many events, and the lesson's sizes depend on it alone.
 */
void sr_syllabus_choose(sr_syllabus *syllabus, int64_t first, int64_t end, uint64_t key,
                        int64_t room);

/* Turns the items of a batch of those windows into the lesson's rows. Threads may share this. */
void sr_syllabus_renumber(sr_batch *batch, const sr_syllabus *syllabus);

#endif
