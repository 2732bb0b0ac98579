-- An OBS filter that removes the background behind a person, from texture to texture.
-- Add it under Tools > Scripts, then add "Remove background" to a camera's filters and choose the model: MediaPipe's
-- selfie_segmentation.tflite (Apache-2.0), from the npm package @mediapipe/selfie_segmentation.
-- It is for Linux, where OBS draws with OpenGL, and needs glnn installed for LuaJIT.
local ffi = require "ffi"
ffi.load("libluajit-5.1.so.2", true) -- OBS keeps Lua's functions to itself, and a native module needs them
local glnn = require "glnn"
local obs = obslua

-- OBS's Lua binding does not give a texture's GL name.
ffi.cdef "void *gs_get_render_target(void); unsigned *gs_texture_get_obj(void *texture);"

local context

---Calls `draw` with a render target bound and cleared, and gives the target's GL name.
local function render_into(target, width, height, draw)
  obs.gs_texrender_reset(target)
  if not obs.gs_texrender_begin(target, width, height) then return nil end
  local name = ffi.C.gs_texture_get_obj(ffi.C.gs_get_render_target())[0]
  obs.gs_clear(obs.GS_CLEAR_COLOR, obs.vec4(), 0, 0)
  obs.gs_ortho(0, width, 0, height, -100, 100)
  if draw then draw() end
  obs.gs_texrender_end(target)
  return name
end

---One function from the camera's texture to the cut-out's, whose alpha is the model's mask.
local function compile(path, camera_name, cutout_name)
  context = context or glnn.context { adopt = true }
  local model = glnn.load(path)
  local camera, cutout = context:wrap_texture { name = camera_name }, context:wrap_texture { name = cutout_name }
  local size = camera:info()
  return glnn.compile(function()
    local mask = model((glnn.image.to_tensor(camera, { like = model.inputs[1], mean = 0, std = 1 })))
    local alpha = glnn.image.to_tensor(mask, { width = size.width, height = size.height, channels = "gray" })
    glnn.image.to_texture(glnn.concat({ glnn.image.to_tensor(camera), alpha }, 4), cutout)
  end, {})
end

local function size_of(filter)
  local target = obs.obs_filter_get_target(filter.source)
  return obs.obs_source_get_base_width(target), obs.obs_source_get_base_height(target)
end

---Gives whether the cut-out has been drawn.
local function cut_out(filter, width, height)
  local camera_name = render_into(filter.camera, width, height, function()
    if not obs.obs_source_process_filter_begin(filter.source, obs.GS_RGBA, obs.OBS_ALLOW_DIRECT_RENDERING) then
      return
    end
    obs.obs_source_process_filter_end(filter.source, obs.obs_get_base_effect(obs.OBS_EFFECT_DEFAULT), width, height)
  end)
  local cutout_name = render_into(filter.cutout, width, height)
  if not (camera_name and cutout_name) then return false end
  local setup = table.concat({ filter.path, width, height, camera_name, cutout_name }, " ")
  if setup ~= filter.setup then
    filter.setup = setup
    filter.remove = nil -- so that a model that fails is reported once, and the camera shows as it is
    filter.remove = compile(filter.path, camera_name, cutout_name)
  end
  if filter.remove then filter.remove() end
  return filter.remove ~= nil
end

local definition =
  { id = "glnn_remove_background", type = obs.OBS_SOURCE_TYPE_FILTER, output_flags = obs.OBS_SOURCE_VIDEO }

function definition.get_name() return "Remove background" end
function definition.get_width(filter) return (size_of(filter)) end
function definition.get_height(filter) return (select(2, size_of(filter))) end
function definition.update(filter, settings) filter.path = obs.obs_data_get_string(settings, "model") end

function definition.get_properties()
  local properties = obs.obs_properties_create()
  obs.obs_properties_add_path(properties, "model", "Model", obs.OBS_PATH_FILE, "Models (*.tflite *.onnx *.glnn)", nil)
  return properties
end

function definition.create(settings, source)
  local filter = { source = source }
  filter.camera = obs.gs_texrender_create(obs.GS_RGBA, obs.GS_ZS_NONE)
  filter.cutout = obs.gs_texrender_create(obs.GS_RGBA, obs.GS_ZS_NONE)
  definition.update(filter, settings)
  return filter
end

function definition.destroy(filter)
  obs.obs_enter_graphics()
  if filter.remove then filter.remove:close() end
  obs.gs_texrender_destroy(filter.camera)
  obs.gs_texrender_destroy(filter.cutout)
  obs.obs_leave_graphics()
end

function definition.video_render(filter)
  local width, height = size_of(filter)
  if filter.path == "" or not cut_out(filter, width, height) then
    return obs.obs_source_skip_video_filter(filter.source)
  end
  local effect = obs.obs_get_base_effect(obs.OBS_EFFECT_DEFAULT)
  while obs.gs_effect_loop(effect, "Draw") do
    obs.obs_source_draw(obs.gs_texrender_get_texture(filter.cutout), 0, 0, width, height, false)
  end
end

obs.obs_register_source(definition)
