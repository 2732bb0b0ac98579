-- The ways in which detectors make one detection of the many guesses at a thing.
local jobs = require "glnn.base.jobs"
local list = require "glnn.base.list"
local nms = require "glnn.vision.nms"

local suppression = {}

---@class glnn.Candidate
---@field score number
---@field class integer
---@field box number[] # in the pixels of the model's input, before it is turned
---@field angle number
---@field points number[] # the numbers of each, in one run

---Each takes candidates, best first, and gives at most `limit`.
---@alias glnn.Suppression fun(candidates: glnn.Candidate[], iou: number, limit: integer): glnn.Candidate[]

---@param candidates glnn.Candidate[]
---@param name string
---@return any[]
local function field(candidates, name)
  return list.map(candidates, function(candidate) return candidate[name] end)
end

---@type glnn.Suppression
function suppression.plain(candidates, iou, limit)
  local options = { iou = iou, limit = limit, classes = field(candidates, "class") }
  return list.pick(candidates, nms(field(candidates, "box"), field(candidates, "score"), options))
end

---@param a number[]
---@param b number[]
---@return number # their intersection over their union
local function overlap(a, b)
  local function area(left, top, right, bottom) return math.max(right - left, 0) * math.max(bottom - top, 0) end
  local shared = area(math.max(a[1], b[1]), math.max(a[2], b[2]), math.min(a[3], b[3]), math.min(a[4], b[4]))
  return shared > 0 and shared / (area(list.unpack(a)) + area(list.unpack(b)) - shared) or 0
end

---@param group glnn.Candidate[]
---@param name "box"|"points"
---@return number[] # the mean of that field, weighted by the scores
local function weighted_mean(group, name)
  return list.map(group[1][name], function(_, place)
    local sum, total = 0, 0
    for _, member in ipairs(group) do
      sum = sum + member.score * member[name][place]
      total = total + member.score
    end
    return sum / total
  end)
end

---MediaPipe's: the best guess keeps its score, and takes the mean place of all that it suppresses, so it jitters less.
---@type glnn.Suppression
function suppression.weighted(candidates, iou, limit)
  local kept = {}
  while candidates[1] and #kept < limit do
    local best, group, others = list.copy(candidates[1]), {}, {}
    for index, candidate in ipairs(candidates) do
      table.insert((index == 1 or overlap(best.box, candidate.box) > iou) and group or others, candidate)
    end
    best.box = weighted_mean(group, "box")
    best.points = weighted_mean(group, "points")
    kept[#kept + 1] = best
    candidates = others
    jobs.checkpoint()
  end
  return kept
end

---The Gaussian with a turned box's centre and covariance.
---@param candidate glnn.Candidate
---@return table<string, number>
local function gaussian_of(candidate)
  local left, top, right, bottom = list.unpack(candidate.box)
  local along, across = (right - left) ^ 2 / 12, (bottom - top) ^ 2 / 12
  local cosine, sine = math.cos(candidate.angle), math.sin(candidate.angle)
  return {
    x = (left + right) / 2,
    y = (top + bottom) / 2,
    xx = along * cosine ^ 2 + across * sine ^ 2,
    yy = along * sine ^ 2 + across * cosine ^ 2,
    xy = (along - across) * cosine * sine,
    determinant = along * across,
  }
end

---@return number # one less the Hellinger distance of two Gaussians, which is known as ProbIoU
local function likeness(a, b)
  local xx, yy, xy = (a.xx + b.xx) / 2, (a.yy + b.yy) / 2, (a.xy + b.xy) / 2
  local determinant, x, y = xx * yy - xy ^ 2, a.x - b.x, a.y - b.y
  if determinant <= 0 then return 0 end
  local squared_distance = (yy * x ^ 2 - 2 * xy * x * y + xx * y ^ 2) / determinant
  local coefficient = math.exp(-squared_distance / 8) * (a.determinant * b.determinant / determinant ^ 2) ^ 0.25
  return 1 - math.sqrt(math.max(1 - coefficient, 0))
end

---Ultralytics', for turned boxes: one goes if it is like any better one of its class, even one that went.
---@type glnn.Suppression
function suppression.turned(candidates, iou, limit)
  local gaussians, kept = list.map(candidates, gaussian_of), {}
  for index, candidate in ipairs(candidates) do
    local function suppresses(other, at)
      return other.class == candidate.class and likeness(gaussians[at], gaussians[index]) > iou
    end
    if not list.any(list.slice(candidates, 1, index - 1), suppresses) then kept[#kept + 1] = candidate end
    if #kept == limit then break end
    jobs.checkpoint()
  end
  return kept
end

return suppression
