-- What a generation_config.json can make transformers do to a text, beyond drawing its tokens one by one.
local list = require "glnn.base.list"

local generation = {}

---Each with the value that leaves it off.
local OFF = {
  bad_words_ids = {},
  begin_suppress_tokens = {},
  constraints = {},
  encoder_no_repeat_ngram_size = 0,
  encoder_repetition_penalty = 1,
  epsilon_cutoff = 0,
  eta_cutoff = 0,
  force_words_ids = {},
  guidance_scale = 1,
  min_length = 0,
  min_new_tokens = 0,
  no_repeat_ngram_size = 0,
  num_beam_groups = 1,
  num_beams = 1,
  num_return_sequences = 1,
  penalty_alpha = 0,
  remove_invalid_values = false,
  repetition_penalty = 1,
  sequence_bias = {},
  stop_strings = {},
  suppress_tokens = {},
  token_healing = false,
  typical_p = 1,
}

---Those that any value turns on.
local UNSET = {
  "dola_layers",
  "exponential_decay_length_penalty",
  "forced_bos_token_id",
  "forced_eos_token_id",
  "max_time",
  "top_h",
  "watermarking_config",
}

---Those that transformers ignores, given the rest of the file.
---@param config glnn.Config
---@return string[]
local function idle_keys(config)
  local samples = config:get("do_sample", "boolean")
  local idle = samples and { "penalty_alpha" } or { "epsilon_cutoff", "eta_cutoff", "top_h", "typical_p" }
  if config:get("top_k", "number", math.huge) <= 1 then table.insert(idle, "penalty_alpha") end
  if config:get("num_beams", "number", 1) == 1 then table.insert(idle, "num_beam_groups") end
  -- The length includes the prompt, which is never empty.
  if config:get("min_length", "number", 0) <= 1 then table.insert(idle, "min_length") end
  return idle
end

---Refuses each such setting that is on, by its name.
---@param config glnn.Config
---@param honoured string[] # those that the caller obeys
function generation.refuse_others(config, honoured)
  local allowed = list.join(honoured, idle_keys(config))
  for _, key in ipairs(list.join(list.keys(OFF), UNSET)) do
    if not list.find(allowed, key) then config:expect(key, OFF[key]) end
  end
  if config:get("cache_implementation", "string") == "quantized" then config:refuse "cache_implementation" end
end

return generation
