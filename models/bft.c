#include "models/bft.h"

enum { PRIOR_HIDDEN = 16 };
static const sr_start NOISE_START = {.mean = -2};

static bool tracking(const sr_net *net) {
    return net->tracking.variance.cols > 0;
}

/* Every prior starts at 0, that is, at a variance of 1. */
static sr_tensor log_precision(sr_net *net, sr_tensor embedded, sr_tensor log_counts) {
    sr_bft_prior prior = net->settings->bft.prior;
    if (prior == SR_PRIOR_ITEM) {
        sr_tensor table = sr_net_table(net, "bft.tau", SR_PER_ITEM, 1, SR_ZEROS);
        return sr_gather(net, SR_NONE, table, SR_BY_ITEM);
    }
    sr_tensor features =
        prior == SR_PRIOR_FREQUENCY
            ? sr_gather(net, SR_NONE, log_counts, SR_BY_ITEM)
            : sr_activate(net, SR_GELU, sr_linear(net, "bft.hidden", embedded, PRIOR_HIDDEN).y);
    sr_tensor weight = sr_net_matrix(net, "bft.prior", "weight", features.cols, 1, SR_ZEROS);
    sr_tensor bias = sr_net_vector(net, "bft.prior", "bias", 1, SR_ZEROS);
    return sr_product(net, sr_broadcast(bias), features, weight, 1);
}

void sr_bft_start(sr_net *net, sr_tensor embedded, sr_tensor log_counts) {
    sr_tensor tau = log_precision(net, embedded, log_counts);
    sr_tensor variance = sr_tape_tensor(&net->tape, embedded, embedded.cols);
    sr_tape_add(&net->tape, (sr_op){SR_OP_VARIANCE_START, {tau}, {variance}});
    net->tracking.variance = net->tracking.initial_variance = variance;
}

sr_observation sr_bft_observe(sr_net *net, sr_op attention) {
    const sr_bft_settings *bft = &net->settings->bft;
    sr_tensor q = attention.in[0];
    if (tracking(net) && bft->kriging) {
        sr_tensor precision = sr_tape_tensor(&net->tape, q, 1);
        attention.in[3] = sr_tape_add(
            &net->tape, (sr_op){SR_OP_PRECISION, {net->tracking.variance}, {precision}});
    }
    if (tracking(net) && bft->gain) {
        attention.out[1] = sr_tape_tensor(&net->tape, q, q.cols);
        attention.out[2] = sr_tape_tensor(&net->tape, q, 1);
        attention.nu = (float)bft->nu;
        attention.s0 = (float)bft->s0;
    }
    attention.groups = net->settings->heads;
    return (sr_observation){sr_apply(net, attention), attention.out[1], attention.out[2]};
}

sr_tensor sr_bft_update(sr_net *net, sr_tensor h, sr_layer projected, sr_observation observation,
                        float dropout) {
    if (!observation.spread.cols)
        return sr_apply(net, (sr_op){SR_OP_BLEND, {projected.y, SR_NONE, h}, .dropout = dropout});
    sr_tensor squares = sr_activate(net, SR_SQUARE, projected.weight);
    sr_tensor noise = sr_product(net, SR_NONE, observation.spread, squares, 1);
    sr_op update = {SR_OP_KALMAN_UPDATE,
                    {h, projected.y, net->tracking.variance, noise, observation.prior},
                    .detached = !net->settings->bft.gain_gradient,
                    .dropout = dropout};
    net->tracking.variance = update.out[1] = sr_tape_tensor(&net->tape, h, h.cols);
    net->tracking.gains[net->block] = update.out[2] = sr_tape_tensor(&net->tape, h, h.cols);
    return sr_apply(net, update);
}

void sr_bft_predict(sr_net *net, const sr_feed_forward *layer) {
    if (!tracking(net) || net->block == net->settings->layers - 1)
        return;
    sr_tensor variance = net->tracking.variance;
    sr_op predict = {SR_OP_KALMAN_PREDICT, {variance}};
    if (layer && net->settings->bft.jacobian) {
        sr_op jacobian = {SR_OP_JACOBIAN,
                          {layer->in.y, layer->in.weight, layer->out.weight, layer->norm.weight,
                           layer->norm.inverse},
                          {sr_tape_tensor(&net->tape, variance, variance.cols)}};
        predict.in[1] = sr_tape_add(&net->tape, jacobian);
    }
    if (net->settings->bft.process_noise)
        predict.in[2] = sr_net_vector(net, "noise", NULL, variance.cols, NOISE_START);
    net->tracking.variance = sr_apply(net, predict);
}
