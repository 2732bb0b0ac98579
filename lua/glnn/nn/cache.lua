-- The keys and values that attention keeps, a token after another. A run touches none past its last token, so whoever
-- runs it may bind shorter memory, and may drop the tokens that have left a window.
local errors = require "glnn.base.errors"
local lazy = require "glnn.base.lazy"
local state = require "glnn.tensor.state"

local attention = lazy.require "glnn.kernels.attention"

local cache = {}

---What the layers with one size of window share.
---@class glnn.CacheWindow
---@field size integer
---@field dropped glnn.State # how many of the text's first tokens their caches no longer hold
---@field keeps_all? boolean # a mask counts their places from the start of the text

---@class glnn.State
---@field window? glnn.CacheWindow # not public

---@param weights glnn.Weights
---@param size integer
---@return glnn.CacheWindow
local function window_of(weights, size)
  for _, other in ipairs(weights:caches()) do
    if other.window and other.window.size == size then return other.window end
  end
  return { size = size, dropped = state.declare({ 1 }, "int32") }
end

---@param weights glnn.Weights
---@param heads integer
---@param features integer
---@param options glnn.ScoreOptions
---@return glnn.State # places x heads x features
function cache.declare(weights, heads, features, options)
  local made = weights:cache_of_shape { options.context_length or weights:context_length(), heads, features }
  made.is_partial = features <= attention.MOST_FEATURES -- products read all the places
  local slides = made.is_partial and type(options.window) == "number" and options.window < made.shape[1]
  made.window = slides and window_of(weights, options.window) or nil
  return made
end

---In place of a position: each token is the next of a text of its own. A layer that knows nothing of batches would
---mix those texts, so this is no tensor, and that layer raises an error.
---@class glnn.BatchPositions
---@field positions glnn.Tensor # from 1
local BatchPositions = { __name = "glnn.BatchPositions" }

---@param positions glnn.Tensor
---@return glnn.BatchPositions
function cache.batch(positions) return setmetatable({ positions = positions }, BatchPositions) end

---@param position any
---@return glnn.Tensor? positions # if it is a batch's
function cache.batch_positions(position)
  local is_batch = getmetatable(position) == BatchPositions
  return is_batch and position.positions or nil
end

---@type table<glnn.State, glnn.State[]>
local of_later_rows = setmetatable({}, { __mode = "k" })

---The state that stands for one in a row of a batch.
---@param which glnn.State
---@param row integer
---@return glnn.State
function cache.in_row(which, row)
  if row == 1 then return which end
  local rows = of_later_rows[which] or {}
  of_later_rows[which] = rows
  rows[row] = rows[row] or state.new(which.shape, which.dtype)
  rows[row].is_partial = which.is_partial
  return rows[row]
end

---Where a token is in a cache.
---@param which glnn.State
---@param row integer
---@param position? glnn.Tensor|integer # in its text
---@return glnn.Tensor|integer
function cache.place(which, row, position)
  if position == nil then return errors.raise "attention with a cache needs the position of the first new token" end
  return which.window and position - cache.in_row(which.window.dropped, row):read() or position
end

return cache
