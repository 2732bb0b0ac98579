-- The pictures of a chat's messages. One from a file is plain data from the start. Any other is a copy on the device,
-- and is read back only to be saved.
local base64 = require "glnn.base.base64"
local check = require "glnn.base.check"
local core = require "glnn.core"
local errors = require "glnn.base.errors"
local files = require "glnn.base.files"
local glnn = require "glnn"
local list = require "glnn.base.list"

local pictures = {}

---A picture as plain data, which a message may hold.
---@class glnn.SavedPicture
---@field base64? string # of a PNG or JPEG file
---@field columns integer # of the tiles that the model sees it as
---@field rows integer
---@field fitted? boolean # it has been resized for the model already

---A picture in a chat's message.
---@class glnn.ChatPicture: glnn.SavedPicture
---@field pixels? glnn.Tensor # not public; in place of a file
---@field losses? integer # not public; of the context, when those were copied
---@field name? string # not public; no other pixels have it, in any process
local Picture = {}

local metatable = { __name = "glnn.ChatPicture", __index = Picture }

function metatable.__tostring(self) return ("glnn.ChatPicture (%dx%d tiles)"):format(self.columns, self.rows) end

---@param self glnn.ChatPicture
---@return glnn.Tensor? # its copy on the device, unless a file has to serve
function pictures.on_device(self)
  if self.pixels and self.losses == self.pixels.context:losses() then return self.pixels end
  if self.base64 then return nil end
  return errors.raise "chat: a picture was lost with the device's memory; remove it from its message's pictures"
end

---Gives it as plain data, for a game's own save file. One that is on the device is read back.
---@return glnn.SavedPicture
function Picture:totable()
  local text = self.base64 or base64.encode(glnn.image.encode(assert(pictures.on_device(self)), { layout = "hwc" }))
  if self.fitted then self.base64 = text end -- it changes no more
  return { base64 = text, columns = self.columns, rows = self.rows, fitted = self.fitted }
end

local MOST_TILES_A_SIDE = 64

---@param saved any
---@return glnn.ChatPicture
function pictures.restore(saved)
  if getmetatable(saved) == metatable then return saved end
  local what = "chat: a saved picture"
  local self = { base64 = check.type(what .. "'s base64", check.type(what, saved, "table").base64, "string") }
  self.fitted = check.flag(what, "fitted", saved.fitted, false) or nil
  for _, key in ipairs { "columns", "rows" } do
    self[key] = check.whole(("%s's %s"):format(what, key), saved[key], 1)
    if self[key] > MOST_TILES_A_SIDE then errors.raise("%s has over %d %s", what, MOST_TILES_A_SIDE, key) end
  end
  return setmetatable(self, metatable)
end

---@param picture any # of a message
---@return glnn.SavedPicture
function pictures.save(picture)
  if type(picture) ~= "table" then
    errors.raise "save: the chat has yet to read a picture that was put in its messages"
  end
  return pictures.restore(picture):totable()
end

local process, names_given = ("%d %.9f %s"):format(os.time(), glnn.clock(), tostring {}), 0

---@return string
local function new_name()
  names_given = names_given + 1
  return ("%s %d"):format(process, names_given)
end

---Takes a picture as it is now: its file may change, and its texture be drawn over.
---@param source glnn.PictureSource|glnn.SavedPicture
---@param context glnn.Context
---@param grid? fun(width: integer, height: integer): integer, integer # its columns and rows; by default one tile
---@return glnn.ChatPicture
function pictures.take(source, context, grid)
  if type(source) == "table" then return pictures.restore(source) end
  local self = { columns = 1, rows = 1 }
  local pixels
  if type(source) == "string" then
    local bytes = errors.loading(source, files.read, source)
    pixels = errors.loading(source, glnn.image.decode, bytes, { context = context })
    self.base64 = base64.encode(bytes)
  else
    pixels = require("glnn.vision.sources").picture("chat", source --[[@as any]])
    if not rawequal(pixels.context, context) then errors.raise "chat: the picture belongs to another context" end
    self.pixels = rawequal(pixels, source) and pixels:clone() or pixels
    self.losses = context:losses()
    self.name = new_name()
  end
  if grid then
    self.columns, self.rows = grid(pixels:size(2), pixels:size(1))
  end
  if self.base64 then pixels:close() end
  return setmetatable(self, metatable)
end

---@param picture glnn.ChatPicture
---@param context glnn.Context
---@return glnn.Tensor # a file's, which the caller may close
function pictures.decode(picture, context)
  local bytes = base64.decode(picture.base64) or errors.raise "chat: a saved picture is not base64"
  return errors.during("chat: a saved picture", glnn.image.decode, bytes, { context = context })
end

---@param picture glnn.ChatPicture
---@return string # the same only for pictures that a model sees alike
function pictures.identify(picture)
  local origin = picture.name or core.hash(picture.base64) .. tostring(picture.fitted)
  return ("%s %d %d"):format(origin, picture.columns, picture.rows)
end

---@param message any
---@return boolean
function pictures.are_in(message) return type(message) == "table" and message.pictures ~= nil end

---@param messages glnn.ChatMessage[]
---@param change fun(picture: any): any
---@return glnn.ChatMessage[] # with a copy of each that has pictures
function pictures.map(messages, change)
  return list.map(messages, function(message)
    if not pictures.are_in(message) then return message end
    message = list.copy(message)
    message.pictures = list.map(
      check.list("a message's pictures", assert(message.pictures)),
      function(picture) return change(picture) end
    )
    return message
  end)
end

---Replaces what each message has for pictures by the chat's own.
---@param messages glnn.ChatMessage[]
---@param eyes? glnn.Eyes # the model's
---@param is_cut? boolean # into tiles
function pictures.take_all(messages, eyes, is_cut)
  for _, message in ipairs(list.filter(messages, pictures.are_in)) do
    local taken = list.map(check.list("chat: pictures", assert(message.pictures)), function(source)
      if not eyes then
        return errors.raise "chat: this model cannot see pictures; load one that can, such as SmolVLM"
      end
      return eyes:take(source, is_cut)
    end)
    message.pictures = taken[1] and taken
  end
end

return pictures
