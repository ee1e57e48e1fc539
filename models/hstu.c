/* HSTU (Zhai et al., 2024).
 *
 * Departures: by default the logits are dot products, not cosines, and the time bias is measured
 * from the last event, not from the one to predict. */
#include "models/bft.h"
#include "models/encoders.h"

static const sr_start BIAS_START = {.normal = 0.02};

static sr_tensor plain_norm(sr_net *net, sr_tensor x) {
    return sr_normalise(NULL, net, (sr_op){.in = {x}, .centred = true, .epsilon = 1e-6f});
}

static sr_tensor block(sr_net *net, sr_tensor h) {
    sr_tensor uvqk = sr_project(net, "uvqk", plain_norm(net, h), 4 * h.cols, 1, SR_SMALL);
    uvqk = sr_activate(net, SR_SILU, uvqk);
    sr_tensor u = sr_chunk(uvqk, 0, 4), v = sr_chunk(uvqk, 1, 4);
    sr_tensor q = sr_chunk(uvqk, 2, 4), k = sr_chunk(uvqk, 3, 4);

    sr_op attention = {SR_OP_POINTWISE_ATTENTION, {q, k, v}};
    attention.in[4] = sr_net_vector(net, "position_bias", NULL, net->settings->max_len, BIAS_START);
    if (net->model->reads_times)
        attention.in[5] = sr_net_vector(net, "time_bias", NULL, SR_TIME_BUCKETS, BIAS_START);
    sr_observation e = sr_bft_observe(net, attention);

    sr_op gate = {SR_OP_BLEND, {plain_norm(net, e.value), u}, .dropout = net->dropout};
    sr_layer out = sr_linear(net, "out", sr_apply(net, gate), h.cols);
    if (e.spread.cols)
        e.spread = sr_gate(net, e.spread, SR_SQUARE, u);
    h = sr_bft_update(net, h, out, e, 0);
    sr_bft_predict(net, NULL);
    return h;
}

sr_tensor sr_hstu_encode(sr_net *net, sr_tensor h) {
    if (sr_net_require_heads(net))
        while (sr_net_next_block(net))
            h = block(net, h);
    return h;
}
