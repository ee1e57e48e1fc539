/* SASRec (Kang and McAuley, 2018) and BERT4Rec (Sun et al., 2019), which share a block: the first
 * is causal and the second sees both ways.
 *
 * Departures: both normalise before each sublayer and have a GELU feed-forward layer of 4 D; SASRec
 * trains with the full softmax; BERT4Rec has no output projection or bias of its own. */
#include "models/bft.h"
#include "models/encoders.h"

static sr_tensor attend(sr_net *net, sr_tensor h) {
    sr_tensor qkv = sr_linear(net, "qkv", sr_layer_norm(net, "attention_norm", h).y, 3 * h.cols).y;
    sr_op attention = {SR_OP_ATTENTION,
                       {sr_chunk(qkv, 0, 3), sr_chunk(qkv, 1, 3), sr_chunk(qkv, 2, 3)},
                       .causal = !net->model->kind->masked,
                       .dropout = (float)net->settings->attention_dropout};
    sr_observation e = sr_bft_observe(net, attention);
    return sr_bft_update(net, h, sr_linear(net, "attention_out", e.value, h.cols), e, net->dropout);
}

static sr_tensor feed_forward(sr_net *net, sr_tensor h) {
    sr_feed_forward layer = {.norm = sr_layer_norm(net, "ffn_norm", h)};
    layer.in = sr_linear(net, "ffn_in", layer.norm.y, 4 * h.cols);
    layer.out = sr_linear(net, "ffn_out", sr_activate(net, SR_GELU, layer.in.y), h.cols);
    sr_bft_predict(net, &layer);
    return sr_add_dropout(net, h, layer.out.y);
}

sr_tensor sr_transformer_encode(sr_net *net, sr_tensor h) {
    if (sr_net_require_heads(net))
        while (sr_net_next_block(net))
            h = feed_forward(net, sr_done_mixing(net, attend(net, h)));
    return h;
}
