local expect = require "spec.support.expect"
local files = require "glnn.base.files"
local glnn = require "glnn"
local json = require "glnn.files.json"
local list = require "glnn.base.list"
local tokens = require "glnn.tokens"
local folder_with = require "spec.support.scratch"(after_each)

local FIXTURES = "spec/text/fixtures/"
local KINDS = { "byte_level", "roberta", "sentencepiece", "wordpiece", "unigram", "suffixes", "words" }
local BROKEN = "\239\191\189"

local function load(name) return glnn.text.tokenizer(FIXTURES .. name .. ".json") end

local function load_changed(name, change)
  local description = json.load(FIXTURES .. name .. ".json", { null = false })
  change(description)
  return glnn.text.tokenizer(folder_with { ["tokenizer.json"] = json.encode(description) })
end

---A fixture in a folder, with settings beside it.
local function load_with(name, settings, others)
  local contents = list.copy(others or {})
  contents["tokenizer.json"] = files.read(FIXTURES .. name .. ".json")
  contents["tokenizer_config.json"] = json.encode(json.object(settings))
  return glnn.text.tokenizer(folder_with(contents))
end

local function load_gguf(name, changes)
  local opened = glnn.open_checkpoint(FIXTURES .. name .. ".gguf")
  for key, value in pairs(changes) do
    opened.metadata[key] = value
  end
  return glnn.text.tokenizer(opened)
end

local function load_bert_gguf(lowercase)
  return load_gguf("byte_level", {
    ["tokenizer.ggml.model"] = "bert",
    ["tokenizer.ggml.tokens"] = { "[UNK]", "[CLS]", "[SEP]", "▁the" },
    ["tokenizer.ggml.token_type"] = { 3, 3, 3, 1 },
    ["tokenizer.ggml.unknown_token_id"] = 0,
    ["tokenizer.ggml.bos_token_id"] = 1,
    ["tokenizer.ggml.seperator_token_id"] = 2,
    ["tokenizer.ggml.normalizer.lowercase"] = lowercase,
  })
end

local function spelt(tokenizer, text, options)
  return table.concat(list.map(tokenizer:encode(text, options), function(id) return tokenizer:token(id) end), " ")
end

describe("a tokenizer's settings", function()
  it("say which end of a text is cut", function()
    local ids = load("wordpiece"):encode("the knight rode")
    local cut = load_with("wordpiece", { truncation_side = "left" }):encode("the knight rode", { max_length = 3 })
    assert.same({ 1, ids[#ids - 1], 2 }, cut)
  end)

  it("change how BERT's class normalises, but not the generic one", function()
    local function the(class)
      return spelt(load_with("wordpiece", { tokenizer_class = class, do_lower_case = false }), "THE")
    end
    assert.equal("[CLS] [UNK] [SEP]", the "BertTokenizer")
    assert.equal(spelt(load "wordpiece", "the"), the "PreTrainedTokenizerFast")
    local renamed = load_with("wordpiece", { tokenizer_class = "BertTokenizer", unk_token = "[CLS]" })
    assert.equal("[CLS] [CLS] [SEP]", spelt(renamed, "☃"))
  end)

  it("say where a space goes before a text", function()
    local bare = { special = false }
    local spaced = load_with("byte_level", { tokenizer_class = "GPT2Tokenizer", add_prefix_space = true })
    assert.same(load("byte_level"):encode(" the"), spaced:encode("the"))
    local function marks(settings)
      settings.tokenizer_class = "LlamaTokenizer"
      return select(2, spelt(load_with("sentencepiece", settings), "the</s>the", bare):gsub("▁", ""))
    end
    assert.same({ 2, 1, 0 }, { marks { legacy = true }, marks { legacy = false }, marks { add_prefix_space = false } })
    local t5 = load_with("unigram", { tokenizer_class = "T5Tokenizer", add_prefix_space = false })
    assert.same(load("unigram"):encode "the knight", t5:encode "the knight")
    assert.same(t5:encode "the</s>knight", t5:encode "the </s> knight ")
  end)

  it("add tokens, name them for templates, and change their flags", function()
    local size, think = load("byte_level").size, load("byte_level"):id "<think>"
    local tokenizer = load_with("byte_level", {
      image_token = "<image>",
      added_tokens_decoder = { [("%d"):format(think)] = { content = "<think>", rstrip = true } },
      chat_template = "{{ image_token }}",
    }, { ["special_tokens_map.json"] = '{"image_token": "<s>"}' })
    assert.same({ size }, tokenizer:encode_chat {})
    assert.is_true(tokenizer:is_special(size))
    assert.same({ think }, tokenizer:encode("<think>  ", { special = false }))

    local older = load_with("byte_level", { eos_token = "<s>", bos_token = json.null }, {
      ["special_tokens_map.json"] = '{"eos_token": "<|im_end|>"}',
      ["added_tokens.json"] = '{"<late>": 500}',
    })
    assert.same({ 2, 500 }, { older.eos_id, older:id "<late>", older.bos_id })
  end)

  it("clean up spaces, also in a stream, but not those of BPE", function()
    local function decoded(name)
      local tokenizer = load_with(name, { clean_up_tokenization_spaces = true })
      return tokenizer:decode(tokenizer:encode("it ' s the knight , he rode ."))
    end
    assert.equal("it's the knight, he rode.", decoded "wordpiece")
    assert.equal("it ' s the knight , he rode .", decoded "byte_level")
  end)

  it("are refused by name where glnn cannot honour them", function()
    expect.error(function() load_with("byte_level", { split_special_tokens = true }) end, "split_special_tokens")
    for key, case in pairs {
      cls_token = { "wordpiece", "BertTokenizer", "<s>" },
      do_lower_case = { "unigram", "AlbertTokenizer", true },
      keep_accents = { "unigram", "AlbertTokenizer", false },
    } do
      expect.error(function() load_with(case[1], { tokenizer_class = case[2], [key] = case[3] }) end, key)
    end
    expect.error(
      function() load_gguf("byte_level", { ["tokenizer.ggml.suppress_tokens"] = { 5 } }) end,
      "suppress_tokens"
    )
  end)

  it("in GGUF end a reply where another file would begin, and may give ids that no token has", function()
    local vocabulary = glnn.open_checkpoint(FIXTURES .. "byte_level.gguf").metadata["tokenizer.ggml.tokens"]
    local coder = load_gguf("byte_level", {
      ["tokenizer.ggml.tokens"] = list.join(vocabulary, { "<|file_sep|>", "<|fim_pad|>", "<|padding|>" }),
      ["tokenizer.ggml.fim_pad_token_id"] = #vocabulary + 2,
    })
    assert.same({ #vocabulary + 2, 2, #vocabulary }, coder.stop_ids)
    local stray = load_gguf("sentencepiece", { ["tokenizer.ggml.bos_token_id"] = 2 ^ 32 - 1 })
    assert.same({ 1, 1 }, { stray.bos_id, stray:encode("the")[1] })
  end)

  it("in GGUF keep capitals, and let Phi-3's markers take the spaces after them", function()
    assert.equal("[CLS] the [SEP]", spelt(load_bert_gguf(), "THE"))
    assert.equal("[CLS] [UNK] [SEP]", spelt(load_bert_gguf(false), "THE"))
    local phi = load_gguf("byte_level", { ["general.name"] = "Phi-3 Mini" })
    assert.equal("<|im_end|> <s> Ċ", spelt(phi, "<|im_end|> \n<s>\n", { special = false }))
  end)
end)

describe("encoding", function()
  it("can leave out the tokens around a text, and cut it", function()
    local tokenizer = load "wordpiece"
    local bare = tokenizer:encode("the knight rode", { special = false })
    assert.same(list.join({ 1 }, bare, { 2 }), tokenizer:encode("the knight rode"))
    assert.same({ 1, bare[1], 2 }, tokenizer:encode("the knight rode", { max_length = 3 }))
    assert.equal(1, select("#", tokenizer:encode("the")))
  end)

  it("keeps the names of special tokens as text when it is literal", function()
    for _, name in ipairs(KINDS) do
      local tokenizer = load(name)
      for id = 1, 2 do
        local ids = tokenizer:encode("a " .. tokenizer:token(id), { literal = true, special = false })
        assert.is_false(tokenizer:is_special(id) and list.find(ids, id) ~= nil, name)
      end
    end
    for _, bert in ipairs { load "wordpiece", load_bert_gguf() } do
      assert.is_nil(list.find(bert:encode("a [SEP]", { literal = true, special = false }), bert:id "[SEP]"))
    end
    local tokenizer = load "byte_level"
    assert.equal("<|im_end|>", tokenizer:decode(tokenizer:encode("<|im_end|>", { literal = true })))
  end)

  it("reads what is not UTF-8 as U+FFFD", function()
    local tokenizer = load "byte_level"
    local expected = "a" .. BROKEN .. "b" .. BROKEN:rep(3) .. "é" .. BROKEN:rep(2) .. BROKEN
    assert.equal(expected, tokenizer:decode(tokenizer:encode("a\255b\237\160\128é\192\128\240\159\152")))
  end)

  for _, name in ipairs(KINDS) do
    it("takes very long words and runs: " .. name, function()
      local tokenizer = load(name)
      -- Work that grew with the square of these would take minutes.
      for _, run in ipairs { ("the"):rep(70000), (" "):rep(200000) .. "x", "a" .. ("\204\129\204\163"):rep(25000) } do
        assert.is_true(#tokenizer:encode(run) > 0)
      end
    end)
  end
end)

describe("a stream", function()
  for _, name in ipairs { "byte_level", "sentencepiece" } do
    it("gives whole characters: " .. name, function()
      local tokenizer, text = load(name), "Ω 🦊 the 狐"
      local stream = tokenizer:stream()
      local pieces = list.map(tokenizer:encode(text), function(id) return stream:push(id) end)
      assert.truthy(list.find(list.slice(pieces, 3), ""))
      assert.same(pieces, list.map(pieces, tokens.repair))
      assert.equal(text, table.concat(pieces) .. stream:finish())
    end)
  end

  it("keeps the space between a prompt and what follows", function()
    local tokenizer = load "sentencepiece"
    local ids = tokenizer:encode("rode", { special = false })
    local stream = tokenizer:stream { after = tokenizer:encode("the") }
    assert.equal(" rode", table.concat(list.map(ids, function(id) return stream:push(id) end)))
    assert.equal("rode", tokenizer:decode(ids))
  end)

  it("passes over ids past the vocabulary, and refuses others", function()
    local tokenizer = load "byte_level"
    assert.equal("", tokenizer:decode { tokenizer.size })
    expect.error(function() tokenizer:decode { -1 } end, "id must be a whole number")
  end)
end)

describe("loading", function()
  it("takes a folder's settings", function()
    local tokenizer = glnn.text.tokenizer(folder_with {
      ["tokenizer.json"] = "\239\187\191" .. files.read(FIXTURES .. "byte_level.json"),
      ["tokenizer_config.json"] = json.encode {
        bos_token = "<s>",
        additional_special_tokens = { "<think>" },
        eos_token = { content = "<|im_end|>" },
        added_tokens_decoder = { ["500"] = { content = "<late>", special = true } },
        chat_template = { { name = "tools", template = "a" }, { name = "default", template = "b" } },
      },
      ["generation_config.json"] = '{"eos_token_id": [2, 500]}',
    })
    assert.same({ 0, 2, { 2, 500 } }, { tokenizer.bos_id, tokenizer.eos_id, tokenizer.stop_ids })
    assert.same({ "b", 501, { 0, 500 } }, { tokenizer.chat_template, tokenizer.size, tokenizer:encode("<late>") })
    assert.equal("", tokenizer:decode(tokenizer:encode("<think>")))
  end)

  it("splits words as a GGUF file's pre-tokenizer does, and knows the tokens that end a turn", function()
    local opened = glnn.open_checkpoint(FIXTURES .. "byte_level.gguf")
    for name, expected in pairs {
      ["llama-bpe"] = { "HelloWorld", "123", "45" },
      qwen2 = { "HelloWorld", "1", "2", "3", "4", "5" },
      tekken = { "Hello", "World", "1", "2", "3", "4", "5" },
      ["gpt-4o"] = { "Hello", "World", "123", "45" },
      default = { "HelloWorld", "123", "45" },
      ["deepseek-coder"] = { "HelloWorld", "1", "2", "3", "4", "5" },
    } do
      opened.metadata["tokenizer.ggml.pre"] = name
      local described = require("glnn.text.tokenizer.gguf").describe(opened.metadata).description
      local split = require("glnn.text.tokenizer.pre_tokenizers").build(described.pre_tokenizer).apply
      assert.same(expected, split("HelloWorld12345", true))
    end
    assert.same({ 2 }, glnn.text.tokenizer(opened).stop_ids)
  end)

  it("pauses inside a job", function()
    local job, steps = require("glnn.base.jobs").new(load, "byte_level"), 1
    while not job:step(0) do
      steps = steps + 1
    end
    assert.is_true(steps > 100)
    assert.same(load("byte_level"):encode("the knight"), job:result():encode("the knight"))
  end)

  it("takes a vocab.txt, however it was saved", function()
    for _, ending in ipairs { "\n", "\r\n", "  \n" } do
      local words = table.concat({ "\239\187\191[UNK]", "[CLS]", "[SEP]", "cafe", "##s" }, ending)
      assert.same({ 1, 3, 4, 0, 2 }, glnn.text.tokenizer(folder_with { ["vocab.txt"] = words }):encode("Cafés x"))
    end
  end)

  it("refuses an unknown part by name", function()
    for _, part in ipairs { "normalizer", "pre_tokenizer", "model", "post_processor", "decoder" } do
      local function change(description) description[part] = { type = "Novel" } end
      expect.error(function() load_changed("unigram", change) end, "unsupported tokenizer", "'Novel'")
    end
    local renamed = files.read(FIXTURES .. "byte_level.gguf"):gsub("llama%-bpe", "novel-bpe")
    expect.error(function() glnn.text.tokenizer(folder_with { a = renamed } .. "/a") end, "pre-tokenizer 'novel-bpe'")
  end)

  it("says what is missing", function()
    expect.error(function() glnn.text.tokenizer("spec/absent.json") end, "spec/absent.json")
    expect.error(function() glnn.text.tokenizer(folder_with { ["config.json"] = "{}" }) end, "no tokenizer.json")
    expect.error(function() glnn.text.tokenizer("spec/files/fixtures/whole.gguf") end, "has no tokenizer")
    local function bad_merge(description) description.model.merges[1] = "no such" end
    expect.error(function() load_changed("roberta", bad_merge) end, "its vocabulary lacks")
  end)

  it("works, or refuses in our words, whichever setting is wrong", function()
    local build = require("glnn.text.tokenizer").build
    local function try(description)
      local tokenizer = build { description = description, named = {}, stop_ids = {} }
      tokenizer:decode(tokenizer:encode(" The <s>é 12", { pair = "a" }), { special = true })
    end
    local function vary(description, part)
      for _, key in ipairs(list.slice(list.keys(part), 1, part[1] and 2)) do
        local original = part[key]
        for _, wrong in ipairs { true, -1.5, "", { {} } } do
          part[key] = wrong
          local succeeded, problem = pcall(try, description)
          assert(succeeded or problem:find("glnn: ", 1, true), ("%s: %s"):format(key, problem))
        end
        part[key] = original
        if type(original) == "table" and (key ~= "vocab" or original[1]) then vary(description, original) end
      end
    end
    for _, name in ipairs(KINDS) do
      local description = json.load(FIXTURES .. name .. ".json", { null = false })
      vary(description, description)
    end
  end)
end)
