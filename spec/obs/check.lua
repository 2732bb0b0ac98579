-- A script for OBS, which check.sh starts. It puts the example's filter on a picture, with a model whose mask is the
-- picture's green, and reads what OBS draws.
local ffi = require "ffi"
local obs = obslua

local folder = assert(os.getenv "CHECK_FOLDER")
dofile "examples/obs/remove_background.lua"
local glnn = require "glnn"

local SIDE, FRAMES = 64, 3
local source, readbacks
local frames = 0

local function create(make, id, key, value)
  local settings = obs.obs_data_create()
  obs.obs_data_set_string(settings, key, value)
  return make(id, id, settings)
end

local function draw()
  local target = obs.gs_texrender_create(obs.GS_RGBA, obs.GS_ZS_NONE)
  obs.gs_texrender_begin(target, SIDE, SIDE)
  local name = ffi.C.gs_texture_get_obj(ffi.C.gs_get_render_target())[0]
  obs.gs_clear(obs.GS_CLEAR_COLOR, obs.vec4(), 0, 0)
  obs.gs_ortho(0, SIDE, 0, SIDE, -100, 100)
  obs.obs_source_video_render(source)
  obs.gs_texrender_end(target)
  return name
end

local function check_frame()
  if obs.obs_source_get_width(source) ~= SIDE then return false end
  local name = draw()
  local context = glnn.default_context()
  frames = frames + 1
  readbacks = readbacks or context:stats().readbacks
  if frames < FRAMES then return false end
  assert(context:info().adopted and context:stats().readbacks == readbacks, "frames went through the CPU")
  local options = { layout = "hwc", channels = "rgba", dtype = "uint8" }
  local drawn = glnn.image.to_tensor(context:wrap_texture { name = name }, options):totable()
  local kept, removed = table.concat(drawn[8][8], " "), table.concat(drawn[56][8], " ")
  assert(kept == "40 255 120 255", "the person is " .. kept)
  assert(removed == "0 0 0 0", "the background is " .. removed)
  return true
end

local function on_render()
  local succeeded, is_done = pcall(check_frame)
  if succeeded and not is_done then return end
  io.stderr:write(succeeded and "the filter works\n" or tostring(is_done) .. "\n")
  ffi.cdef "void _exit(int status);"
  ffi.C._exit(succeeded and 0 or 1)
end

function script_load()
  source = create(obs.obs_source_create_private, "image_source", "file", folder .. "/camera.png")
  obs.obs_source_filter_add(
    source,
    create(obs.obs_source_create_private, "glnn_remove_background", "model", folder .. "/model.glnn")
  )
  obs.obs_add_main_render_callback(on_render)
end
