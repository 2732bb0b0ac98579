-- DistilBERT: BERT under other names, without token types.
local Bert = require "glnn.models.bert"
local heads = require "glnn.models.text_heads"

local DistilBert = Bert.variant("DistilBert", {})

DistilBert.prefixes = { "distilbert." }
DistilBert.unneeded = heads.unneeded { "^vocab_", "^pre_classifier%.", "embeddings%.position_ids$" }
DistilBert.classifier = { "pre_classifier", "relu", "classifier" }
DistilBert.has_types = false
DistilBert.expected = { is_causal = false }

DistilBert.names = {
  layers = "transformer.layer",
  attention = { "attention.q_lin", "attention.k_lin", "attention.v_lin", "attention.out_lin" },
  mlp = { "ffn.lin1", "ffn.lin2" },
  norms = { "sa_layer_norm", "output_layer_norm" },
}

function DistilBert.configure(config)
  return config:with_values {
    hidden_size = config:count("hidden_size", config:count("dim", 768)),
    num_hidden_layers = config:count("num_hidden_layers", config:count("n_layers", 6)),
    num_attention_heads = config:count("num_attention_heads", config:count("n_heads", 12)),
    intermediate_size = config:count("hidden_dim", 3072),
    hidden_act = config:get("activation", "string", "gelu"),
    layer_norm_eps = 1e-12,
  }
end

return DistilBert
