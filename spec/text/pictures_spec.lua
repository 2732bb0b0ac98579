local base64 = require "glnn.base.base64"
local expect = require "spec.support.expect"
local files = require "glnn.base.files"
local glnn = require "glnn"
local list = require "glnn.base.list"
local scratch = require "spec.support.scratch"(after_each)

local json = glnn.json
local converse = require("spec.hub_models.seeing").see.run

local FIXTURES = "spec/fixtures/language_models/"
local FOLDER, CASES = FIXTURES .. "smolvlm", json.load(FIXTURES .. "smolvlm.json")
local CAT, CUP = "examples/photos/chelsea.png", "examples/photos/coffee.png"

-- Small tiles compile quickly.
local function load(path, context) return glnn.text.load(path, { context = context, kernels = { tile = { 2, 1 } } }) end

-- A copy of the checkpoint, with other values in one of its files.
local function changed(name, values)
  local contents = {}
  for _, file in ipairs(require("glnn.core").store.list_files(FOLDER)) do
    contents[file.name] = files.read(FOLDER .. "/" .. file.name)
  end
  contents[name] = json.encode(glnn.nn.Config(json.decode(contents[name])):with_values(values).values)
  return scratch(contents)
end

-- The log-probability of an empty reply, which follows every number before it. The question is not remembered.
local function silence(chat, text, pictures, tiles)
  local _, details = chat:ask(text, { pictures = pictures, tiles = tiles, choices = { "" }, remember = false })
  return details.scores[1]
end

local function counting_dispatches(body, ...)
  local before = glnn.default_context():stats().dispatches
  local result = body(...)
  return result, glnn.default_context():stats().dispatches - before
end

local function check_case(llm, case)
  assert.same(case.replies, converse(llm, case))
  local messages = {}
  for index, turn in ipairs(case.turns) do
    local paths = list.map(turn.pictures or {}, function(name) return "examples/photos/" .. name end)
    if index == #case.turns then
      return expect.near(case.silence, silence(llm:chat { messages = messages }, turn.text, paths, case.tiles), 1e-5)
    end
    table.insert(messages, { role = "user", content = turn.text, pictures = paths })
    table.insert(messages, { role = "assistant", content = case.replies[index].text })
  end
end

local function draw(texture, path)
  glnn.image.to_texture(glnn.image.load(path), texture, { layout = "hwc" })
  return texture
end

local function texture_of(path)
  local height, width = list.unpack(glnn.image.load(path).shape)
  return draw(glnn.default_context():texture { width = width, height = height, format = "rgba8" }, path)
end

describe("a chat with pictures", function()
  local llm
  setup(function() llm = load(FOLDER) end)
  teardown(function() llm:close() end)

  local function greedy(pictures) return { pictures = pictures, max_tokens = 5, temperature = 0 } end

  for _, name in ipairs(list.keys(CASES)) do
    it("follows transformers: " .. name, function()
      local case = CASES[name]
      local own = case.settings and load(changed("preprocessor_config.json", case.settings))
      check_case(own or llm, case)
      if own then own:close() end
    end)
  end

  it("never takes one picture's cache for another's, in one chat or across chats", function()
    local chat, other, path = llm:chat(), llm:chat(), scratch { ["seen.png"] = "" } .. "/seen.png"
    for _, shown in ipairs { { CAT, CASES.cat }, { CUP, CASES.cup }, { CAT, CASES.cat } } do
      files.write(path, files.read(shown[1]))
      expect.near(shown[2].silence, silence(chat, "Who?", { path }), 1e-5)
      expect.near(shown[2].silence, silence(other, "Who?", { glnn.image.load(path) }), 1e-5)
    end
  end)

  it("follows a picture that is replaced in its messages", function()
    local chat = llm:chat()
    chat:ask("Who?", greedy { CAT })
    chat.messages[1].pictures[1] = CUP
    expect.near(silence(llm:chat { messages = chat.messages }, "And?"), silence(chat, "And?"), 1e-5)
    chat.messages[1].pictures = nil
    expect.near(silence(llm:chat { messages = chat.messages }, "And?"), silence(chat, "And?"), 1e-5)
  end)

  it("sees a texture or a tensor as it was when asked, and reads back only tokens", function()
    local texture, tensor, context = texture_of(CAT), glnn.image.load(CAT), glnn.default_context()
    local replies = { llm:chat():start("Who?", greedy { texture }), llm:chat():start("Who?", greedy { tensor }) }
    draw(texture, CUP)
    tensor:write(glnn.zeros(tensor.shape, { dtype = "uint8" }))
    local before = context:stats().readbacks
    for _, reply in ipairs(replies) do
      assert.equal(CASES.cat.replies[1].text, (reply:result()))
    end
    assert.equal(2 * 5, context:stats().readbacks - before)
    assert.is_true(math.abs(CASES.cat.silence - silence(llm:chat(), "Who?", { texture })) > 0.01)
  end)

  it("encodes a picture once for all the turns after it", function()
    local chat = llm:chat()
    local function dispatches(...) return (select(2, counting_dispatches(chat.ask, chat, ...))) end
    assert.is_true(dispatches("Who?", greedy { texture_of(CAT) }) > dispatches("And?", greedy()))
  end)

  it("lets chats take turns with the encoder, and one be cancelled in it", function()
    local scheduler, cancelled = glnn.scheduler(), llm:chat():start("Who?", greedy { glnn.image.load(CUP) })
    local cat = scheduler:add(llm:chat():start("Who?", greedy { glnn.image.load(CAT) }))
    local cup = scheduler:add(llm:chat():start("Who?", greedy { glnn.image.load(CUP) }))
    for _ = 1, 10 do
      cancelled:step(0)
      scheduler:step(0)
    end
    cancelled:cancel()
    repeat
    until scheduler:step(0.001)
    assert.same({ CASES.cat.replies[1].ids, CASES.cup.replies[1].ids }, { cat.ids, cup.ids })
  end)

  it("keeps a player's <image> as text", function()
    local eyes, typed = llm.network.eyes, "<image><fake_token_around_image>"
    local chat = llm:chat()
    chat:ask(typed, greedy { CAT })
    local ids = eyes:encode_chat(llm.tokenizer, { chat.messages[1] }, {})
    assert.equal(eyes.tokens, #list.filter(eyes:plain(ids), function(id) return id == eyes.placeholder end))
    assert.truthy(llm.tokenizer:decode(ids):find(typed, 1, true))
  end)

  it("works beside tools", function()
    local wave = { description = "", parameters = { type = "object", properties = {} }, run = function() end }
    local chat = llm:chat { tools = { wave = wave } }
    local function score(path)
      local reply = chat:start("", { pictures = { path }, choices = { "" }, tool = "none", remember = false })
      collectgarbage()
      return select(2, reply:result()).scores[1]
    end
    assert.are_not.equal(score(CAT), score(CUP))
  end)

  it("is saved whole, also in the middle of a reply", function()
    local path, chat = scratch { ["chat.json"] = "", ["chat.json.cache"] = "" } .. "/chat.json", llm:chat()
    chat:ask("Who?", greedy { texture_of(CAT), CUP })
    chat:save(path)
    expect.near(silence(chat, "And?"), silence(llm:load_chat(path), "And?"), 1e-5)

    chat = llm:chat()
    chat:start("Who", greedy { texture_of(CAT) })
    chat:save(path)
    expect.near(silence(llm:chat(), "Who\n\n?", { CAT, CUP }), silence(llm:load_chat(path), "?", { CUP }), 1e-5)
  end)

  it("uses a saved cache only for the pictures that it was made of", function()
    local path, chat = scratch { ["chat.json"] = "", ["chat.json.cache"] = "" } .. "/chat.json", llm:chat()
    chat:ask("Who?", greedy { CAT })
    chat:save(path, { cache = true })
    chat:close()
    local function continued(restored)
      local score, dispatches = counting_dispatches(silence, restored, "And?")
      restored:close()
      return score, dispatches
    end
    local own = load(FOLDER) -- with no other chat to copy from
    finally(function() own:close() end)
    local score, with_cache = continued(own:load_chat(path))
    local expected, without = continued(own:chat { messages = chat.messages })
    expect.near(expected, score, 1e-5)
    assert.is_true(with_cache < without)

    local saved = json.load(path)
    saved.messages[1].pictures[1].base64 = base64.encode(files.read(CUP))
    files.write(path, json.encode(saved))
    expect.near(continued(own:chat { messages = saved.messages }), (continued(own:load_chat(path))), 1e-5)
  end)

  it("goes into a game's own file as plain data, and never without its picture", function()
    local chat = llm:chat()
    chat:ask("Who?", greedy { CUP, texture_of(CAT) })
    expect.error(function() json.encode(chat.messages) end, "JSON cannot hold")
    local expected, shown = silence(chat, "And?"), chat.messages[1].pictures
    shown[2] = shown[2]:totable()
    expect.near(expected, silence(llm:chat { messages = json.decode(json.encode(chat.messages)) }, "And?"), 1e-5)
  end)

  it("opens what version 2 saved", function()
    local chat = llm:load_chat "spec/fixtures/glnn/version2_chat.json"
    assert.equal(CASES.turns.replies[2].text, (chat:ask("And?", greedy())))
  end)

  it("never takes a saved chat's picture for a path", function()
    local saved = { glnn_chat = 2, messages = { { role = "user", content = "", pictures = { CAT } } } }
    local path = scratch { ["chat.json"] = json.encode(saved) } .. "/chat.json"
    expect.error(function() llm:load_chat(path) end, "a saved picture must be a table")
  end)

  it("refuses what is no picture, and is unchanged", function()
    local chat = llm:chat()
    local function refuses(pictures, ...)
      expect.error(function() chat:ask("Who?", { pictures = pictures }) end, ...)
    end
    refuses(CAT, "pictures must be a table")
    refuses({ "missing.png" }, "missing.png")
    refuses({ FOLDER .. "/config.json" }, "config.json")
    refuses({ 3 }, "expected a picture")
    refuses({ glnn.zeros { 3, 8, 8 } }, "height x width x channels")
    refuses({ { base64 = "?", rows = 1, columns = 1 } }, "not base64")
    refuses(list.filled(30, glnn.zeros { 2, 2, 3 }), "too long for the context")
    assert.same({}, chat.messages)
  end)

  it("is packed into one file", function()
    local path = scratch { ["packed.gguf"] = "" } .. "/packed.gguf"
    require("glnn.packing").pack(FOLDER, path, "stored")
    local packed = load(path)
    check_case(packed, CASES.cat)
    packed:close()
  end)
end)

describe("pictures", function()
  it("are refused by a model that cannot see", function()
    local llm = load(FIXTURES .. "llama")
    expect.error(function() llm:chat():ask("Who?", { pictures = { CAT } }) end, "cannot see pictures")
    expect.error(function() llm:load_chat "spec/fixtures/glnn/version2_chat.json" end, "cannot see pictures")
    llm:close()
  end)

  it("outlive the device's memory if they were files or were saved, and are otherwise an error", function()
    local host = require "spec.double.host"
    assert(host.open())
    local context = glnn.context { adopt = true, recover = true }
    finally(function()
      context:close()
      host.close()
    end)
    local llm = load(FOLDER, context)
    local function shown(picture)
      return llm:chat { messages = { { role = "user", content = "Who?", pictures = { picture } } } }
    end
    local tensor = glnn.image.load(CAT, { context = context })
    local chats = list.map({ CAT, tensor, tensor }, shown)
    local scores = list.map(chats, function(chat) return silence(chat, "And?") end)
    chats[2].messages[1].pictures[1]:totable()
    host.close()
    assert(host.open())
    expect.near({ scores[1], scores[2] }, { silence(chats[1], "And?"), silence(chats[2], "And?") }, 1e-5)
    expect.error(function() silence(chats[3], "And?") end, "a picture was lost")
    chats[3].messages[1].pictures = { CAT }
    expect.near(scores[3], silence(chats[3], "And?"), 1e-5)
  end)

  it("are not shown under settings that glnn lacks", function()
    local function refuses(name, values, key)
      expect.error(function() load(changed(name, values)) end, "unsupported", key)
    end
    refuses("preprocessor_config.json", { image_processor_type = "LlavaImageProcessor" }, "image_processor_type")
    refuses("preprocessor_config.json", { max_image_size = { longest_edge = 48 } }, "max_image_size")
    refuses("preprocessor_config.json", { resample = 4 }, "resample")
    refuses("processor_config.json", { image_seq_len = 64 }, "image_seq_len")
    refuses("config.json", { scale_factor = 4 }, "scale_factor")
    refuses("config.json", { text_config = { model_type = "mistral" } }, "model_type")
  end)

  it("are spelt in base64 as RFC 4648 has it", function()
    for bytes, text in pairs { [""] = "", f = "Zg==", fo = "Zm8=", foo = "Zm9v", ["\251\255\0a"] = "+/8AYQ==" } do
      assert.same({ text, bytes }, { base64.encode(bytes), base64.decode(text) })
    end
    assert.same({}, { base64.decode "Zg=", base64.decode "Z=g=", (base64.decode "Z===") })
  end)
end)
