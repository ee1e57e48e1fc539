/* The diagonal state-space model of Mutlu, Dogan and Tuncer (2026; arXiv 2605.08300).
 *
 * Departure: the authors' start leaves the scan almost silent. Here the decays start spread from
 * 0.5 to 0.99, with b = 1 - decay and c = d = 1. */
#include "models/encoders.h"

static double input_start(int64_t channel, int64_t channels) {
    return 1 - sr_spaced(0.5, 0.99, channel, channels);
}

static double decay_logit_start(int64_t channel, int64_t channels) {
    return log(1 / input_start(channel, channels) - 1);
}

sr_tensor sr_ssm_layer(sr_net *net, sr_tensor x) {
    int64_t width = x.cols;
    sr_tensor ug = sr_linear(net, "in", sr_rms_norm(net, "norm", x), 2 * width).y;
    sr_tensor u = sr_activate(net, SR_SILU, sr_convolve(net, "conv", sr_chunk(ug, 0, 2), 3));
    sr_tensor a = sr_net_vector(net, "scan", "a", width,
                                (sr_start){.pattern = decay_logit_start, .period = width});
    sr_tensor b =
        sr_net_vector(net, "scan", "b", width, (sr_start){.pattern = input_start, .period = width});
    sr_tensor c = sr_net_vector(net, "scan", "c", width, SR_ONES);
    sr_tensor d = sr_net_vector(net, "scan", "d", width, SR_ONES);
    sr_tensor y = sr_apply(net, (sr_op){SR_OP_SCAN, {u, a, b, c, d}});
    return sr_linear(net, "out", sr_gate(net, y, SR_SIGMOID, sr_chunk(ug, 1, 2)), width).y;
}

sr_tensor sr_ssm_encode(sr_net *net, sr_tensor h) {
    while (sr_net_next_block(net))
        h = sr_add_dropout(net, h, sr_ssm_layer(net, h));
    return h;
}
