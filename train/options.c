#include "train/options.h"

#define FIELD(name) offsetof(sr_train_settings, name)

const sr_setting sr_train_settings_table[] = {
    {"batch", SR_INTEGER, FIELD(batch), "auto", "windows in a step", 1, 65536},
    {"lr", SR_REAL, FIELD(lr), "0.003", "AdamW's learning rate", 0, 1e30},
    {"weight-decay", SR_REAL, FIELD(weight_decay), "auto",
     "AdamW's decay of matrices and embeddings", 0, 100},
    {"clip", SR_REAL, FIELD(clip), "5", "the largest gradient norm; 0 for no clipping", 0, 1e30},
    {"average", SR_REAL, FIELD(average), "0.997",
     "rate of the weight average that is validated and saved; 0 for none", 0, 0.999999},
    {"epochs", SR_INTEGER, FIELD(epochs), "auto", "the most passes over the data", 1, 1e6},
    {"patience", SR_INTEGER, FIELD(patience), "auto",
     "stop after this many epochs with no better validation NDCG@10; 0 never stops early", 0, 1e6},
    {"eval-every", SR_INTEGER, FIELD(eval_every), "auto", "epochs between validations; 0 for none",
     0, 1e6},
    {"valid-users", SR_INTEGER, FIELD(valid_users), "auto",
     "validate during training on a fixed sample of so many users; 0 for all", 0, 2147483647},
    {"seed", SR_INTEGER, FIELD(seed), "1",
     "seeds the starting weights, the order, masks and dropout", 0, 4294967295},
    {"loss", SR_CHOICE, FIELD(loss), "auto",
     "softmax over the whole catalogue or over sampled negatives, or gBCE; auto is softmax up to "
     "50,000 items and sampled above",
     .choices = "auto|softmax|sampled|gbce"},
    {"negatives", SR_INTEGER, FIELD(negatives), "auto",
     "sampled: negatives that a step's targets share; gbce: negatives for each target", 1, 1e6},
    {"sampler", SR_CHOICE, FIELD(sampler), "popularity", "sampled: how negatives are drawn",
     .choices = "popularity|uniform"},
    {"gbce-t", SR_REAL, FIELD(gbce_t), "0.75",
     "gbce: calibration; 0 with --negatives 1 is the original SASRec loss", 0, 1},
    {"skip-seen", SR_SWITCH, FIELD(skip_seen), "auto",
     "leave a window's own items out of the softmax; auto does under --seen exclude, if users "
     "hardly repeat items"},
    {"tag-rate", SR_REAL, FIELD(tag_rate), "6",
     "with tags: their embeddings start this many times as large as others, and learn as much "
     "faster",
     0.01, 100},
    {"id-dropout", SR_REAL, FIELD(id_dropout), "0.1",
     "with tags: an item with n training events is only its tags in X / (X + n) of the steps", 0,
     1e9},
    {"windows", SR_CHOICE, FIELD(windows), "all",
     "train on all of a long history, or on its last window only", .choices = "all|last"},
    {"mask-rate", SR_REAL, FIELD(mask_rate), "auto", "bert4rec: the share of events masked", 0.001,
     1},
    {0},
};

void sr_train_options_reset(sr_train_options *options) {
    *options = (sr_train_options){0};
    const sr_settings groups[] = {SR_TRAIN_GROUPS(options)};
    for (int64_t i = 0; i < SR_COUNT(groups); i++)
        sr_settings_reset(groups[i].table, groups[i].values);
}
