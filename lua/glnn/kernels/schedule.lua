-- The steps of a plan while kernels add to them, and the slots that those steps use.
local BoundedCache = require "glnn.base.bounded_cache"
local accessors = require "glnn.kernels.accessors"
local caches = require "glnn.device.caches"
local check = require "glnn.base.check"
local description = require "glnn.device.description"
local dtypes = require "glnn.base.dtypes"
local errors = require "glnn.base.errors"
local faults = require "glnn.kernels.faults"
local list = require "glnn.base.list"
local profiles = require "glnn.kernels.profiles"
local ranges = require "glnn.kernels.ranges"
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.sizes"
local storage = require "glnn.device.storage"
local template = require "glnn.kernels.template"
local uniforms = require "glnn.kernels.uniforms"
local views = require "glnn.kernels.views"
local workarounds = require "glnn.device.workarounds"

---The operators that one kernel computes, for profiles and statistics.
---@class glnn.Layer
---@field names string[]
---@field operators string[]
---@field shape glnn.Size[]
---@field multiply_adds glnn.Size

---Element-wise work that a kernel does on each slice before storing it.
---@class glnn.Epilogue
---@field code string # statements that compute `result` from `value`, the operands and the scalars
---@field declarations string
---@field operands glnn.View[] # read as operand1, operand2, ...; they have the result's shape
---@field scalars { dtype: glnn.Dtype, number: number|glnn.Size }[] # the uniforms scalar1, scalar2, ...
---@field can_fault? boolean

---Where a kernel's values go.
---@class glnn.Target
---@field view glnn.View
---@field epilogue? glnn.Epilogue
---@field allows_halves? boolean # the layer is in half precision

---@class glnn.Schedule
---@field steps glnn.Step[]
---@field limits table
---@field context glnn.Context
---@field profile glnn.Profile
---@field storage "buffer"|"texture"
---@field texel_buffers boolean # buffers are read as images
---@field buffered boolean # activations are buffers, though weights are textures
---@field symbols glnn.Symbols
---@field packs boolean # intermediates are stored as whole slices, for which kernels need other programs
---@field layer? glnn.Layer # what the next steps compute
---@field loop? glnn.Loop # and what repeats them
local Schedule = {}
Schedule.__index = Schedule

---Mesa 22's llvmpipe silently ends all loops once a shader has made 65,535 turns; kernels stay under this many.
Schedule.MOST_TURNS = 60000

---@param context glnn.Context
---@param options glnn.CompileOptions
---@param symbols glnn.Symbols
---@return glnn.Schedule
function Schedule.new(context, options, symbols)
  local info = description.of(context)
  local profile = profiles.for_device(info)
  if options.kernels then profile = profiles.change(profile, options.kernels) end
  -- Mesa 26 compiles a program again for some sizes of those buffers, and an eager plan meets every size.
  local has_texels = info.extensions.GL_EXT_texture_buffer or info.extensions.GL_ARB_texture_buffer_range
  local texel_buffers = profile.texel_buffers and has_texels and symbols.kind ~= "arbitrary" or false
  return setmetatable({
    steps = {},
    texel_buffers = texel_buffers,
    buffered = texel_buffers and options.storage ~= "texture",
    limits = info.limits,
    context = context,
    profile = profile,
    storage = options.storage ~= "auto" and options.storage or profile.storage,
    symbols = symbols,
    packs = symbols.kind ~= "arbitrary",
  }, Schedule)
end

---An empty schedule for the same layer, with other parameters.
---@param profile glnn.Profile
---@return glnn.Schedule
function Schedule:branch(profile) return setmetatable({ steps = {}, profile = profile }, { __index = self }) end

---How many buffers and images one shader may use. The cap keeps fused shaders small.
---@return integer
function Schedule:most_bindings()
  return math.min(self.limits.outputs, self.limits.storage_blocks, self.limits.images, 8)
end

---@param shape integer[]
---@return boolean
function Schedule:fits_texture(shape)
  local most = storage.most_elements({ kind = "texture" }, self.limits)
  return self.storage == "texture" and sizes.at_most(shapes.count(views.padded_shape(shape)), most)
end

---Whether a kernel that reads a view many times is better off with a copy of it in a texture.
---@param view glnn.View
---@return boolean
function Schedule:is_slow_to_read(view)
  local slot = view.slot
  if slot.kind == "texture" or slot.grid or self.buffered then return false end
  return dtypes.is_float(slot.format) and self:fits_texture(view.shape)
end

---A view of a new slot.
---@param shape integer[]
---@param format glnn.Dtype
---@param packed? boolean
---@param role? "constant"|"port"|"table"|"journal"
---@return glnn.View
function Schedule:allocate(shape, format, packed, role)
  local may_be_texture = packed and dtypes.is_float(format) and (role == "constant" or not self.buffered)
  local slot = {
    kind = may_be_texture and self:fits_texture(shape) and "texture" or "buffer",
    format = format,
    elements = shapes.count(packed and views.padded_shape(shape) or shape),
    packed = packed,
    role = role or "activation",
  }
  if slot.kind == "buffer" and sizes.less(storage.most_elements(slot, self.limits), slot.elements) then
    slot.oversized = shape
  end
  return views.whole(slot, shape)
end

---A view of a new slot for floats on a grid, which takes a word for each slice.
---@param shape glnn.Size[]
---@param grid glnn.StepGrid
---@return glnn.View
function Schedule:allocate_grid(shape, grid)
  local words = shapes.count(list.with(shape, math.max(#shape, 1), shapes.pieces(shape[#shape] or 1, 4)))
  local slot = self:allocate({ words }, "float32").slot
  slot.packed = true
  slot.grid = grid
  return views.whole(slot, shape)
end

---A view of a constant, which is computed and uploaded only if a step reads it.
---@param value glnn.Value
---@param format glnn.Dtype
---@param packed boolean
---@return glnn.View
function Schedule:constant(value, format, packed)
  local view = self:allocate(value.shape, format, packed, "constant")
  view.slot.value = value
  view.slot.layer = self.layer and self.layer.names[1]
  return view
end

---@class glnn.Launch
---@field kernel string # a template that defines `void run(int id)`
---@field invocations glnn.Size
---@field parameters? table
---@field uniforms? table
---@field reads? table<string, glnn.View> # each gives the kernel a `load_NAME(row, slice)`
---@field writes? table<string, glnn.View> # each gives it a `store_NAME(row, slice, value)`
---@field shares_bindings? boolean # reads of one slot take one binding
---@field computed? table<glnn.Slot, string> # slots with no memory, for which the kernel has a `get_NAME(index)`
---@field mapping? glnn.Mapping # all that it does, if it is element-wise
---@field norm? glnn.RowNorm # or if it is such a norm
---@field masked? table<string, boolean> # the reads whose lanes past the last channel must be zero
---@field target? glnn.Target # gives the kernel `finish(row, slice, value)`
---@field held_slices? integer # it finishes many rows of this many slices: see shaders/common/finish.glsl
---@field dtype? glnn.Dtype # what it computes in, which the template has as ${vector} and ${scalar}
---@field updates? table<string, glnn.View> # dense buffers that the kernel declares itself, from binding 0
---@field bind? table<string, glnn.Slot> # samplers that the kernel declares itself
---@field group_size? integer # for a kernel that works with only one
---@field teams? { size: integer, count: glnn.Size } # in groups of several; those past the count repeat the last
---@field light? boolean # an invocation does so little that a larger group is better
---@field work? glnn.Size # roughly, one invocation's multiply-adds or loads; 1 by default
---@field can_fault? boolean # it calls `report_fault`, which takes a binding: see kernels/faults.lua
---@field peels_rows? boolean # it gives `peel` no number past its invocations and its views' rows

local STORE_RESULT = "  store_result(row, slice, result);\n}\n"
local PLAIN_EPILOGUE = { code = "#define result value\n", declarations = "", operands = {}, scalars = {} }

---Reads that share a binding all go by elements if any of them must.
---@param self glnn.Schedule
---@param launch glnn.Launch
---@return table<string, glnn.Access>
local function read_accesses(self, launch)
  local names, accesses = list.keys(launch.reads or {}), {}
  local owners, is_unaligned = list.copy(launch.computed or {}), {}
  for _, name in ipairs(launch.shares_bindings and names or {}) do
    local view = launch.reads[name]
    owners[view.slot] = owners[view.slot] or not view.slot.oversized and name or nil
    is_unaligned[view.slot] = is_unaligned[view.slot] or self.symbols.kind == "arbitrary" or not views.is_aligned(view)
  end
  for _, name in ipairs(names) do
    local slot = launch.reads[name].slot
    accesses[name] = {
      masked = launch.masked and launch.masked[name],
      by_elements = is_unaligned[slot],
      shared_with = owners[slot] ~= name and owners[slot] or nil,
    }
  end
  return accesses
end

---@param self glnn.Schedule
---@param step glnn.Step
---@param launch glnn.Launch
---@return string glsl
local function declare_views(self, step, launch)
  local parts, bindings = {}, 0
  for name, view in pairs(launch.updates or {}) do
    step.bind[name], bindings = view.slot, bindings + 1
  end
  local function declare(name, view, access)
    view = ranges.bindable(self, view)
    access.sampled = view.slot.kind == "texture" and not access.writes and (access.sampled or self.profile.sampled)
    access.texels = self.texel_buffers and view.slot.kind == "buffer" and not access.writes
    access.general = self.symbols.kind == "arbitrary"
    if step.bind.Fault and bindings == faults.binding(self) then bindings = bindings + 1 end
    access.binding = access.sampled and 0 or bindings
    bindings = bindings + ((access.sampled or access.shared_with) and 0 or 1)
    parts[#parts + 1] = accessors.declare(step, name, view, access)
  end
  for _, name in pairs(launch.computed or {}) do
    parts[#parts + 1] = ("vec4 get_%s(int index);\n"):format(name)
  end
  table.sort(parts)
  local accesses = read_accesses(self, launch)
  for _, name in ipairs(list.keys(accesses)) do
    declare(name, launch.reads[name], accesses[name])
  end
  for _, name in ipairs(list.keys(launch.writes or {})) do
    declare(name, launch.writes[name], { writes = true })
  end
  if launch.target then
    local operands = (launch.target.epilogue or PLAIN_EPILOGUE).operands
    -- Fusion counts on constants taking no binding.
    local are_scarce = bindings + #operands + (step.bind.Fault and 1 or 0) >= self:most_bindings()
    for index, view in ipairs(operands) do
      declare(("operand%d"):format(index), view, { sampled = are_scarce and view.slot.role == "constant" })
    end
    declare("result", launch.target.view, { writes = true })
  end
  return table.concat(parts)
end

---@param step glnn.Step
---@param launch glnn.Launch
---@return string glsl
local function declare_finish(step, launch)
  local epilogue = launch.target.epilogue or PLAIN_EPILOGUE
  local parts = { epilogue.declarations }
  for index, scalar in ipairs(epilogue.scalars) do
    local name = ("scalar%d"):format(index)
    step.uniforms[name] = scalar.number
    parts[#parts + 1] = ("uniform %s %s;\n"):format(select(2, accessors.types(scalar.dtype)), name)
  end
  local holds = {}
  for index, operand in ipairs(launch.held_slices and epilogue.operands or {}) do
    if views.repeats_row(operand) then
      local vector = accessors.types(operand.slot.format)
      parts[#parts + 1] = template.render("common/held", { index = index, vector = vector, count = launch.held_slices })
      holds[#holds + 1] = (" hold_operand%d(place, slice);"):format(index)
    end
  end
  local vector = accessors.types(launch.dtype or "float32")
  local parameters = { vector = vector, held = launch.held_slices ~= nil, holds = table.concat(holds) }
  return table.concat(parts) .. template.render("common/finish", parameters) .. epilogue.code .. STORE_RESULT
end

---@param self glnn.Schedule
---@param launch glnn.Launch
---@return integer
local function choose_group_size(self, launch)
  local limit, choose = math.min(self.limits.invocations, self.limits.group_size[1]), self.profile.choose_group_size
  local default = math.min(launch.light and math.max(self.profile.group_size, 128) or self.profile.group_size, limit)
  local size = check.whole(
    "a group size",
    choose and choose(launch.kernel, sizes.present(launch.invocations), default, limit) or default,
    1
  )
  if size > limit then errors.raise("a group size of %d is over this device's %d", size, limit) end
  return size
end

---Numbers under this have a shorter `peel`: see shaders/common/prelude.glsl.
local SMALL_NUMBER = 2 ^ 20

---@param launch glnn.Launch
---@return boolean
local function peels_small_numbers(launch)
  if not launch.peels_rows then return false end
  local counts = { launch.invocations, views.rows(launch.target.view) }
  for _, view in pairs(launch.reads or {}) do
    counts[#counts + 1] = views.rows(view)
  end
  return list.all(counts, function(count) return not sizes.is_open(count) and count < SMALL_NUMBER end)
end

---Past this many the table of sources starts again.
local MOST_SOURCES = 256

---Layers share their code, so it is completed once.
---@type fun(context: glnn.Context): glnn.BoundedCache
local sources_of = caches.define(function() return BoundedCache.new(MOST_SOURCES) end)

---Adds the functions that a kernel calls, packs its uniforms, and works around the driver's faults.
---@param self glnn.Schedule
---@param prelude string
---@param body string
---@return string
local function complete(self, prelude, body)
  local sources, code = sources_of(self.context), prelude .. body
  local known = sources:get(code)
  if known then return known end
  local quirks = description.of(self.context).quirks
  local packed = uniforms.pack(prelude .. template.functions(body) .. body, quirks.inlined_uniforms ~= nil)
  return sources:put(code, workarounds.apply(packed, quirks))
end

---Adds one dispatch of a kernel.
---@param launch glnn.Launch
function Schedule:launch(launch)
  if launch.invocations == 0 then return end
  local step = {
    kernel = launch.kernel,
    uniforms = launch.uniforms or {},
    bind = launch.bind or {},
    invocations = launch.invocations,
    group_size = launch.group_size or choose_group_size(self, launch),
    work = launch.work or 1,
    mapping = launch.mapping,
    norm = launch.norm,
  }
  step.uniforms.last_team = launch.teams and launch.teams.count - 1
  local parameters = launch.parameters or {}
  parameters.vector, parameters.scalar = accessors.types(launch.dtype or "float32")
  local prelude = template.render("common/prelude", {
    group_size = step.group_size,
    texture_width = storage.TEXTURE_WIDTH,
    texel_buffers = self.texel_buffers,
    small = peels_small_numbers(launch),
  })
  local can_fault = faults.are_possible(launch)
  if can_fault then prelude = prelude .. faults.declare(self, step) end
  local body = table.concat {
    declare_views(self, step, launch),
    launch.target and declare_finish(step, launch) or "",
    template.render(launch.kernel, parameters),
    template.render("common/main", { can_fault = can_fault, team = launch.teams and launch.teams.size }),
  }
  step.source = complete(self, prelude, body)
  self:add(step)
end

---@param step glnn.Step
function Schedule:add(step)
  ranges.check(self, step)
  step.layer, step.loop = self.layer, self.loop
  self.steps[#self.steps + 1] = step
end

return Schedule
