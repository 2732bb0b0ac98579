-- What lets a language model see: its encoder of tiles, and the tokens that stand for a picture.
-- Each of a picture's tokens has an id of its own past the vocabulary, made from a hash. So two texts have the same ids
-- only if they have the same pictures, and a cache is kept, shared and saved by its ids as any other is.
local configs = require "glnn.nn.config"
local core = require "glnn.core"
local errors = require "glnn.base.errors"
local glnn = require "glnn"
local json = require "glnn.files.json"
local list = require "glnn.base.list"
local pictures = require "glnn.text.model.pictures"
local processor = require "glnn.vision.processor"
local sources = require "glnn.vision.sources"
local task = require "glnn.task"
local tensors = require "glnn.tensor.class"
local tiles = require "glnn.vision.tiles"
local verdicts = require "glnn.device.verdicts"
local viewer = require "glnn.vision.viewer"

local eyes = {}

---@class glnn.EyesDescription
---@field layer glnn.Module # from a tile to its embeddings
---@field tokens integer # of a tile
---@field shown glnn.State # from which the language model reads embeddings
---@field tiling glnn.Tiling
---@field settings string # the processor's, as text
---@field placeholder integer # the id that the template writes for a picture
---@field vocabulary integer

---What a model has made of a picture.
---@class glnn.Sight
---@field first integer # the id of its first token
---@field tokens integer
---@field embeddings? glnn.Tensor[] # of each tile
---@field losses? integer # of the context, when those were made

---The chats of a model take turns with it.
---@class glnn.Eyes: glnn.Task, glnn.EyesDescription
---@field model glnn.Model
---@field package sights table<glnn.ChatPicture, glnn.Sight> # weak
---@field package fit fun(columns: integer, rows: integer, picture: glnn.Tensor): glnn.Tensor
---@field package stretch fun(columns: integer, rows: integer, picture: glnn.Tensor): glnn.Tensor
---@field package cut fun(fitted: glnn.Tensor): glnn.Tensor, ...
local Eyes = {}

local class = task.class(Eyes, { name = "glnn.Eyes", what = "language model", describe = function() return "open" end })

local BORDER, WHOLE = "<fake_token_around_image>", "<global-img>"

---@param opened glnn.ModelFiles
---@param layer glnn.Module # of a family that sees
---@return glnn.EyesDescription
function eyes.describe(opened, layer)
  local encoder = layer.tile_encoder
  configs.optional(opened.folder, "processor_config.json"):expect("image_seq_len", encoder.tokens)
  local tokenizer_settings = configs.optional(opened.folder, "tokenizer_config.json")
  tokenizer_settings:expect_all { fake_image_token = BORDER, global_image_token = WHOLE }
  return {
    layer = encoder,
    tokens = encoder.tokens,
    shown = layer.shown,
    tiling = tiles.read(opened.folder, encoder.side),
    settings = json.encode(processor.settings_in(opened.folder).values),
    placeholder = opened.config:require("image_token_id", "number"),
    vocabulary = opened.config:count "vocab_size",
  }
end

---@param sight glnn.Sight
local function close_embeddings(sight)
  for _, tile in ipairs(sight.embeddings or {}) do
    tile:close()
  end
  sight.embeddings = nil
  sight.losses = nil
end

---@param self glnn.Eyes
local function close_sights(self)
  for _, sight in pairs(self.sights) do
    close_embeddings(sight)
  end
end

---@param described glnn.EyesDescription
---@param options glnn.ModelOptions
---@return glnn.Eyes
function eyes.compile(described, options)
  local self, tiling = task.new(class), described.tiling
  for key, value in pairs(described) do
    self[key] = value
  end
  self.sights = setmetatable({}, { __mode = "k" })
  self.model = task.own(self, glnn.compile(self.layer, { { "pixels", { 1, 3, tiling.side, tiling.side } } }, options))
  self.fit = viewer.compiled(self, function(...) return tiles.fit(tiling, ...) end)
  self.stretch = viewer.compiled(self, function(...) return tiles.stretch(tiling, ...) end)
  self.cut = viewer.compiled(self, function(fitted) return list.unpack(tiles.cut(tiling, fitted)) end)
  task.own(self, { close = function() close_sights(self) end })
  return self
end

---@param source glnn.PictureSource|glnn.SavedPicture
---@param is_cut? boolean # into tiles
---@return glnn.ChatPicture
function Eyes:take(source, is_cut)
  local function grid(width, height) return tiles.grid(self.tiling, width, height) end
  return pictures.take(source, self.model.context, is_cut and grid or nil)
end

---With these, an id is still exact as a float of 64 bits.
local HASH_DIGITS = 13

---@param self glnn.Eyes
---@param picture glnn.ChatPicture
---@return glnn.Sight
local function sight_of(self, picture)
  local hash = core.hash(self.settings .. pictures.identify(picture))
  local first, count = self.vocabulary + tonumber("0x" .. hash:sub(1, HASH_DIGITS)), picture.columns * picture.rows
  if (self.sights[picture] or {}).first ~= first then
    self.sights[picture] = { first = first, tokens = (count > 1 and count + 1 or 1) * self.tokens }
  end
  return self.sights[picture]
end

---@param picture glnn.ChatPicture
---@param tile string # the placeholders of one
---@return string # what stands in a prompt for the picture
local function text_for(picture, tile)
  local whole, pieces = BORDER .. WHOLE .. tile .. BORDER, {}
  if picture.columns * picture.rows == 1 then return whole end
  for row = 1, picture.rows do
    for column = 1, picture.columns do
      table.insert(pieces, ("%s<row_%d_col_%d>%s"):format(BORDER, row, column, tile))
    end
    table.insert(pieces, "\n")
  end
  return table.concat(pieces) .. "\n" .. whole
end

---@param self glnn.Eyes
---@param tokenizer glnn.Tokenizer
---@param picture glnn.ChatPicture
---@return integer[]
local function ids_for(self, tokenizer, picture)
  local next_id, tile = sight_of(self, picture).first, assert(tokenizer:token(self.placeholder)):rep(self.tokens)
  return list.map(tokenizer:encode(text_for(picture, tile), { special = false }), function(id)
    if id ~= self.placeholder then return id end
    next_id = next_id + 1
    return next_id - 1
  end)
end

---The templates of such models take a list of parts, even for words alone.
---@param message glnn.ChatMessage
---@return table
local function in_parts(message)
  local changed = list.copy(message) --[[@as table]]
  changed.pictures = nil
  if type(message.content) ~= "string" then return changed end
  changed.content = list.filled(#(message.pictures or {}), { type = "image" })
  table.insert(changed.content, { type = "text", text = message.content })
  return changed
end

---Gives the ids of a conversation, with each message's pictures before its words.
---@param tokenizer glnn.Tokenizer
---@param messages glnn.ChatMessage[]
---@param options glnn.FormatOptions
---@return integer[]
function Eyes:encode_chat(tokenizer, messages, options)
  local shown = {}
  pictures.map(messages, function(picture) table.insert(shown, picture) end)
  local written = tokenizer:encode_chat(list.map(messages, in_parts), options)
  local places = #list.filter(written, function(id) return id == self.placeholder end)
  if places ~= #shown then errors.raise("chat: the template wrote %d places for %d pictures", places, #shown) end
  local ids = {}
  for _, id in ipairs(written) do
    list.append(ids, id == self.placeholder and ids_for(self, tokenizer, table.remove(shown, 1)) or { id })
  end
  return ids
end

---@param id integer
---@return glnn.ChatPicture? # the one that has such a token
function Eyes:picture_of(id)
  for picture, sight in pairs(self.sights) do
    if id >= sight.first and id < sight.first + sight.tokens then return picture end
  end
  return nil
end

---Gives a picture at the size of its tiles. One on the device is kept that way, since a canvas may be far larger.
---@param self glnn.Eyes
---@param picture glnn.ChatPicture
---@return glnn.Tensor # a new one, or the picture's own
local function fit_to_tiles(self, picture)
  local pixels = pictures.on_device(picture) or pictures.decode(picture, self.model.context)
  local fitted = (picture.fitted and self.stretch or self.fit)(picture.columns, picture.rows, pixels)
  if picture.pixels and not picture.fitted then
    picture.pixels = fitted
    picture.fitted = true
  end
  if not rawequal(pixels, picture.pixels) then pixels:close() end
  return fitted
end

---@param self glnn.Eyes
---@param picture glnn.ChatPicture
---@param sight glnn.Sight
local function look(self, picture, sight)
  local losses = self.model.context:losses()
  if sight.losses == losses then return end -- another chat has, meanwhile
  close_embeddings(sight)
  local fitted = fit_to_tiles(self, picture)
  sight.embeddings = list.map({ self.cut(fitted) }, function(tile)
    local embeddings = self.model(tile)
    tile:close()
    return embeddings
  end)
  sight.losses = losses
  if not rawequal(fitted, picture.pixels) then fitted:close() end
end

---Gives the embedding of a picture's token. The picture is encoded when it is first needed.
---@param id integer
---@return glnn.Tensor embeddings
---@return integer row # from 0
function Eyes:embedding(id)
  local picture = assert(self:picture_of(id))
  local sight = self.sights[picture]
  if sight.losses ~= self.model.context:losses() then
    task.finish(self, task.start(self, look, self, picture, sight))
  end
  local place = id - sight.first
  return sight.embeddings[math.floor(place / self.tokens) + 1], place % self.tokens
end

---The samples of the model's task. They stop short of the encoder, which was compiled for its one size.
---@return function[]
function Eyes:samples()
  local side = self.tiling.side
  return sources.samples(self.model.context, side, side, function(picture) self.cut(self.fit(1, 1, picture)) end)
end

---@param ids integer[]
---@return integer[] # with the placeholder for each token of a picture
function Eyes:plain(ids)
  return list.map(ids, function(id) return id < self.vocabulary and id or self.placeholder end)
end

---Puts the embeddings of any picture's tokens where a runner of the language model will read them.
---@param runner glnn.Runner
---@param ids integer[] # at most as many as its state has rows
---@return integer[] # the ids to give it
function Eyes:show(runner, ids)
  return list.map(ids, function(id, index)
    if id < self.vocabulary then return id end
    local embeddings, row = self:embedding(id)
    local shown, size = runner:state(self.shown), 4 * embeddings:size(2)
    shown:buffer():copy(embeddings:buffer(), { from = row * size, to = (index - 1) * size, size = size })
    verdicts.inherit(tensors.value(shown), tensors.value(embeddings))
    return self.vocabulary + index - 1
  end)
end

return eyes
