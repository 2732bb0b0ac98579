-- The shell of every task: how it is opened and closed, and how its work becomes jobs that wait their turn.
local check = require "glnn.base.check"
local errors = require "glnn.base.errors"
local jobs = require "glnn.base.jobs"
local list = require "glnn.base.list"
local load = require "glnn.model.load"
local model = require "glnn.model.model"
local queue = require "glnn.task.queue"
local sources = require "glnn.task.source"

local task = {}

---What one kind of task adds to the shell.
---@class glnn.TaskKind
---@field name string # of its type, such as "glnn.Classifier"
---@field what string # as errors name it, such as "classifier"
---@field options? string[] # its own; `weights` and those of a model are added
---@field is_family? boolean # its model is built from a checkpoint, so a loaded one, or a file's options, will not do
---@field needs_path? boolean # it reads more than the model's file
---@field open? fun(self: any, source: glnn.TaskSource, options: table) # is given only its own options
---@field prepare? fun(self: any, ...: any): function, ... # checks `start`'s arguments; gives the work, and its own
---@field samples? fun(self: any): function[] # small calls that between them take all of its paths on the device
---@field describe fun(self: any): string # for tostring

---@class glnn.TaskShell
---@field kind glnn.TaskKind
---@field queue glnn.Queue
---@field owned glnn.Closeable[]
---@field watched table<glnn.Job, true> # its jobs outside the queue; weak, since dropping a job abandons it
---@field model_options glnn.ModelOptions
---@field quantize? "q8"|"q4" # as the option `weights` asks
---@field are_model_options_used? boolean
---@field is_closed? boolean

---@alias glnn.Closeable { close: fun(self: any) }|glnn.Model|glnn.Task|glnn.Tensor

---What all tasks share. Calling one is calling its main method. Its calls and jobs run one at a time.
---@class glnn.Task
---@field package shell glnn.TaskShell
local Task = {}

local FAMILY_OPTIONS = list.filter(model.OPTIONS, function(name) return name ~= "shapes" end)

---@param self any
---@return glnn.TaskShell
local function shell_of(self)
  local shell = type(self) == "table" and rawget(self, "shell")
  return shell or errors.raise("expected a task, got %s; call its methods with a colon", check.describe(self))
end

---Refuses what is no task, or is closed. Each public method that is not made of `task.start` begins here.
---@param self any
function task.check(self)
  local shell = shell_of(self)
  if shell.is_closed then errors.raise("the %s is closed", shell.kind.what) end
end

---Makes a job of any of a task's work.
---@param self glnn.Task
---@param work function
---@param ... any
---@return glnn.Job
function task.start(self, work, ...)
  task.check(self)
  return self.shell.queue:start(work, ...)
end

---Has a job that does not wait its turn cancelled when the task is closed.
---@param self glnn.Task
---@param job glnn.Job
---@return glnn.Job job
function task.watch(self, job)
  self.shell.watched[job] = true
  return job
end

---@param self glnn.Task
---@return boolean # whether all of its jobs have ended
function task.is_idle(self) return self.shell.queue:is_empty() end

---Waits for one of a task's jobs, and gives its results.
---@param self glnn.Task
---@param job glnn.Job
---@return any ...
function task.finish(self, job)
  jobs.finish(job)
  if job.status == "cancelled" then task.check(self) end
  return job:result()
end

---Does a task's main work, and waits for it.
---@param self any
---@param ... any
---@return any ...
function task.run(self, ...)
  task.check(self)
  self.shell.queue:check_can_wait() -- before `start`, which in a chat would cancel the caller
  return task.finish(self, self:start(...))
end

---Begins the task's main work, as a job with the same results. The arguments are checked now.
---@param ... any # those of its main method
---@return glnn.Job
function Task:start(...)
  task.check(self)
  return task.start(self, self.shell.kind.prepare(self, ...))
end

---Cancels its jobs, and releases its device memory now. A model that it was given stays open.
function Task:close()
  local shell = shell_of(self)
  shell.is_closed = true
  for job in pairs(shell.watched) do
    job:cancel()
  end
  shell.queue:cancel()
  while shell.owned[1] do
    table.remove(shell.owned):close()
  end
end

---@param self glnn.Task
---@return string
local function describe(self)
  local kind = self.shell.kind
  return ("%s (%s)"):format(kind.name, self.shell.is_closed and "closed" or kind.describe(self))
end

---Makes a table of methods the class of a task.
---@param methods table
---@param kind glnn.TaskKind
---@return table class # a metatable
function task.class(methods, kind)
  setmetatable(methods, { __index = Task })
  return {
    kind = kind,
    __name = kind.name,
    __index = methods,
    __call = task.run,
    __close = Task.close,
    __tostring = describe,
  }
end

---Makes a task that has no source, as a part of another is.
---@param class table
---@param model_options? glnn.ModelOptions # checked
---@return any
function task.new(class, model_options)
  local shell = { kind = class.kind, queue = queue.new(), owned = {}, model_options = model_options or {} }
  shell.watched = setmetatable({}, { __mode = "k" })
  return setmetatable({ shell = shell }, class)
end

---Has something closed with the task.
---@generic T
---@param self glnn.Task
---@param part T
---@return T part
function task.own(self, part)
  table.insert(self.shell.owned, part)
  return part
end

---Closes something of the task's now.
---@param self glnn.Task
---@param part glnn.Closeable
function task.release(self, part)
  table.remove(self.shell.owned, assert(list.find(self.shell.owned, part)))
  part:close()
end

---A copy of the options that the task was given for its models.
---@param self glnn.Task
---@return glnn.ModelOptions
function task.model_options(self)
  self.shell.are_model_options_used = true
  return list.copy(self.shell.model_options)
end

---@param self glnn.Task
---@param option string
local function refuse_for_loaded(self, option)
  errors.raise("%s: the option %s cannot change a model that is loaded already", self.shell.kind.what, option)
end

---Gives a source's model. One that it loads is closed with the task.
---@param self glnn.Task
---@param source glnn.TaskSource
---@param operator? string # whose first result such a model also gives, as its last output
---@return glnn.Model
function task.model(self, source, operator)
  local quantize = self.shell.quantize
  if source.model and quantize then refuse_for_loaded(self, "weights") end
  if source.model then return source.model end
  local path = sources.model_file(self.shell.kind.what, assert(source.path))
  return task.own(self, load.exposing(path, task.model_options(self), operator, quantize))
end

---@param kind glnn.TaskKind
---@param given any
---@return table own
---@return glnn.ModelOptions
local function split_options(kind, given)
  local own_names = list.join(kind.options or {}, { "weights" })
  local model_names = kind.is_family and FAMILY_OPTIONS or load.OPTIONS
  local own, for_model = {}, {}
  for name, value in pairs(check.options(kind.what, given, list.join(own_names, model_names))) do
    local options = list.find(own_names, name) and own or for_model
    options[name] = value
  end
  return own, model.options(kind.what, for_model, model_names)
end

---How much of a job's progress comes before the rehearsal.
local OPENING_SHARE = 0.75

---Compiles what real calls will need. A sample that fails costs only time, and the call that is like it will tell why.
---@param self glnn.Task
local function rehearse(self)
  local samples = self.shell.kind.samples(self)
  for index, sample in ipairs(samples) do
    jobs.part((index - 1) / #samples, index / #samples, pcall, jobs.finish, jobs.rehearsal(sample))
  end
end

---@param self glnn.Task
---@param source glnn.TaskSource
---@param options table
local function open(self, source, options)
  local shell = self.shell
  local rehearses = shell.kind.samples ~= nil and jobs.inside()
  jobs.part(0, rehearses and OPENING_SHARE or 1, shell.kind.open, self, source, options)
  local unused = not shell.are_model_options_used and list.keys(shell.model_options)[1]
  if unused then refuse_for_loaded(self, unused) end
  if rehearses then jobs.part(OPENING_SHARE, 1, rehearse, self) end
end

---Opens a task. A job does so a step at a time, and leaves it warm. If that fails or is cancelled, all that it had
---made is released.
---@param class table
---@param given any # the source
---@param options any # its own and its models', in one flat table
---@return any
function task.open(class, given, options)
  local kind = class.kind ---@type glnn.TaskKind
  local own, for_model = split_options(kind, options)
  local weights = check.choice(kind.what .. ": weights", own.weights or "stored", { "stored", "q8", "q4" })
  local source = sources.resolve(kind.what, given, kind.is_family or kind.needs_path, kind.is_family)
  local self = task.new(class, for_model)
  self.shell.quantize = weights ~= "stored" and weights or nil
  local opening = { cancel = function() Task.close(self) end }
  jobs.hold(opening)
  local succeeded, problem = pcall(open, self, source, own)
  jobs.release(opening)
  if succeeded then return self end
  Task.close(self)
  errors.rethrow(problem)
end

return task
