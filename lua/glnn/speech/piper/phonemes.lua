-- A Piper voice's JSON, and the ids that it gives to phonemes.
local check = require "glnn.base.check"
local configs = require "glnn.nn.config"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local tokens = require "glnn.tokens"

local piper = {}

---@class glnn.PiperSettings
---@field rate integer
---@field phoneme_type string
---@field language? string # espeak-ng's name for it
---@field ids_of table<string, integer[]>
---@field replacements table<string, string[]>
---@field clusters string[][] # runs of phonemes that are one, the longest first
---@field speaker_count integer
---@field speakers table<string, integer>
---@field default_speaker integer
---@field noise_scale number
---@field length_scale number
---@field noise_w number

local PADDING, START, STOP = "_", "^", "$"

local CHARACTER = require("glnn.base.unicode").CHARACTER

---A longer sentence is cut at the next space, since time and memory grow with its square.
local USUAL_IDS, MOST_IDS = 600, 800

---@param config glnn.Config
---@param key string
---@param kind "number"|"string"
---@return table # of lists of that type
local function lists_in(config, key, kind)
  local lists, what = config:get(key, "table", {}), ("%s in %s"):format(key, config.name)
  for _, items in pairs(lists) do
    for _, item in ipairs(check.type("each of " .. what, items, "table")) do
      check.type("each item of " .. what, item, kind)
    end
  end
  return lists
end

---@param config glnn.Config
---@return glnn.PiperSettings
function piper.settings(config)
  local audio, ids_of = config:section "audio", lists_in(config, "phoneme_id_map", "number")
  if not (audio and ids_of[PADDING] and ids_of[START] and ids_of[STOP]) then
    return errors.raise "voice: the JSON is not a Piper voice's, which has audio and a phoneme_id_map"
  end
  -- Pinyin, the one other type, has ids that are laid out in another way.
  config:expect("phoneme_type", "espeak", "text", "hebrew", "japanese", "thai")
  local espeak = config:section "espeak" or configs.new({}, config.name)
  local inference = config:section "inference" or configs.new({}, config.name)
  inference:expect("phoneme_silence", {})
  local clusters = list.filter(lists_in(config, "vowel_clusters", "string"), function(run) return run[2] end)
  table.sort(clusters, function(a, b) return #a > #b end)
  return {
    rate = audio:count "sample_rate",
    phoneme_type = config:get("phoneme_type", "string", "espeak"),
    language = espeak:get("voice", "string"),
    ids_of = ids_of,
    replacements = lists_in(config, "phoneme_map", "string"),
    clusters = clusters,
    speaker_count = math.max(check.whole("voice: num_speakers", config:get("num_speakers", "number", 1), 0), 1),
    speakers = list.copy(config:get("speaker_id_map", "table", {})),
    default_speaker = config:get("default_speaker_id", "number", 0),
    noise_scale = inference:get("noise_scale", "number", 0.667),
    length_scale = inference:number("length_scale", 1),
    noise_w = inference:get("noise_w", "number", 0.8),
  }
end

---Voices are trained on decomposed characters. One that reads letters, and lacks a capital, takes its small letter.
---@param settings glnn.PiperSettings
---@param sentence string
---@return string[]
local function phonemes_of(settings, sentence)
  local phonemes = {}
  for character in tokens.normalize(tokens.repair(sentence), "NFD"):gsub("[_^$]", ""):gmatch(CHARACTER) do
    local is_known = settings.ids_of[character] or settings.replacements[character]
    local letter = settings.phoneme_type == "text" and not is_known and tokens.lower(character) or character
    list.append(phonemes, settings.replacements[letter] or { letter })
  end
  return phonemes
end

---@param settings glnn.PiperSettings
---@param phonemes string[]
---@param first integer
---@return string[] # the cluster that begins there, or else the one phoneme
local function run_at(settings, phonemes, first)
  for _, cluster in ipairs(settings.clusters) do
    if list.equal(cluster, list.slice(phonemes, first, math.min(first + #cluster - 1, #phonemes))) then
      return cluster
    end
  end
  return { phonemes[first] }
end

---A phoneme that the voice lacks is left out, as in Piper.
---@param settings glnn.PiperSettings
---@param sentence string
---@return { ids: integer[], symbols: string[] }[] # for each piece of the sentence
function piper.pieces(settings, sentence)
  local ids_of, pieces, ids, symbols = settings.ids_of, {}, {}, {}
  local function silence(count) return list.filled(count, ".") end
  local function end_piece()
    local start, stop = list.join(ids_of[START], ids_of[PADDING]), ids_of[STOP]
    if #ids > 0 then
      pieces[#pieces + 1] =
        { ids = list.join(start, ids, stop), symbols = list.join(silence(#start), symbols, silence(#stop)) }
    end
    ids = {}
    symbols = {}
  end
  local phonemes, index = phonemes_of(settings, sentence), 1
  while phonemes[index] do
    local run = run_at(settings, phonemes, index)
    local phoneme = table.concat(run)
    for place, id in ipairs(ids_of[phoneme] and list.join(ids_of[phoneme], ids_of[PADDING]) or {}) do
      ids[#ids + 1] = id
      symbols[#ids] = place == 1 and phoneme or ""
    end
    if #ids >= (phoneme == " " and USUAL_IDS or MOST_IDS) then end_piece() end
    index = index + #run
  end
  end_piece()
  return pieces
end

return piper
