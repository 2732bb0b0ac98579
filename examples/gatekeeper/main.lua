-- The gatekeeper: talk your way into town before night. README.md says how to run it and how to play.
local items = require "items"
local minds = require "minds"
local panel = require "panel"
local people = require "people"
local saves = require "saves"
local scenery = require "scenery"
local story = require "story"
local utf8 = require "utf8"

local LONGEST_TYPING = 200

---A bar needs few frames, so loading takes more of each.
local LOADING_FRAME_SECONDS = 0.1

---What is on the screen, and is not saved.
local view = { typed = "", heard = "", has_headphones = false }

---Recordings that wait to stand in for the microphone, and whether one does now.
local recordings, is_replaying = {}, false

local function report(problem)
  view.problem = tostring(problem)
  view.is_looking = false
  io.stderr:write(view.problem, "\n")
end

---A full disk does not end the game, and the next line tries again.
local function save()
  local is_saved, problem = pcall(saves.write, story.state)
  if not is_saved then report("The game was not saved: " .. problem) end
end

local function interrupt()
  minds.interrupt()
  view.is_looking = false
  save()
end

---Nobody notices a long frame just after an answer.
local function rest()
  save()
  collectgarbage()
end

local function tell(words, tool)
  view.heard = words
  view.problem = nil
  view.is_looking = false
  view.speaker = story.state.facing
  view.answer = minds.tell(view.speaker, words, tool, { on_done = rest, on_error = report })
  save()
end

local function say(words)
  view.shown = nil
  tell(words, story.hear(words))
end

local function show(picture, item)
  local fallback, tool = story.show(item)
  local function tell_of(description) tell(("Look at this. %s."):format(description:match "^%s*(.-)%s*$"), tool) end
  view.shown = picture
  view.is_looking = true
  minds.look(picture, fallback, { on_done = tell_of, on_error = report })
end

local function listen(recording)
  local hearing = { language = "en", prompt = story.SETTING, on_start = interrupt, on_final = say }
  function hearing.on_partial(words) view.heard = words ~= "" and words .. " ..." or "" end
  local function give_up(problem)
    is_replaying = false
    view.can_hear = false
    report(problem)
  end
  local callbacks = { priority = 2, on_done = function() listen() end, on_error = give_up }
  is_replaying = recording ~= nil
  view.can_hear = minds.listen(recording, view.has_headphones, hearing, callbacks)
end

local function add_recording(name, bytes)
  table.insert(recordings, love.sound.newSoundData(love.filesystem.newFileData(bytes, name)))
end

function love.load(paths)
  collectgarbage("setpause", 130) -- by default, garbage may grow as large as all that is in use
  love.keyboard.setKeyRepeat(true)
  for _, path in ipairs(paths) do
    local file = assert(io.open(path, "rb"))
    add_recording(path, file:read "*a")
    file:close()
  end
  local saved, problem = saves.read()
  if not saved then
    view.loading = { progress = 0 } -- for good, so that nothing is saved
    view.is_save_refused = true
    return report(problem .. "\n\nPress F5 to set it aside and begin again.")
  end
  story.state = saved.state
  story.on_change = save
  local function begin()
    view.loading = nil
    collectgarbage()
    listen()
  end
  view.loading = minds.load(story, saved.conversations, { on_done = begin, on_error = report })
end

function love.update(seconds)
  minds.update(view.loading and LOADING_FRAME_SECONDS or seconds)
  scenery.update(seconds, story.state.is_gate_open)
  view.is_answering = view.answer ~= nil and view.answer.status == "running"
  local is_idle = not (view.loading or view.is_answering or view.is_looking or is_replaying)
  if is_idle and recordings[1] then listen(table.remove(recordings, 1)) end
end

function love.draw()
  if view.loading then return panel.draw_loading(view.loading.progress, view.problem) end
  scenery.draw()
  people.draw(story.state.facing, view)
  panel.draw(story.state, view)
end

function love.textinput(text)
  if #view.typed < LONGEST_TYPING then view.typed = view.typed .. text end
end

function love.keypressed(key)
  if key == "backspace" then view.typed = view.typed:sub(1, (utf8.offset(view.typed, -1) or 1) - 1) end
  if key == "f5" and (story.state.is_gate_open or view.is_save_refused) then
    love.quit = saves.set_aside
    love.event.quit "restart"
  end
  if view.loading then return end
  if key == "return" and view.typed:find "%S" then
    say(view.typed)
    view.typed = ""
  elseif key == "escape" then
    interrupt()
  elseif key == "f2" then
    view.has_headphones = not view.has_headphones
    if not is_replaying then listen() end
  end
end

function love.mousepressed(x, y)
  if view.loading then return end
  local item = story.state.satchel[panel.slot_at(x, y)]
  if item then show(items.picture(item), item) end
  story.state.facing = people.name_at(x, y) or story.state.facing
end

---A dropped picture is shown, and a dropped sound is heard.
function love.filedropped(file)
  if view.loading then return end
  local data = file:read "data"
  if not data then return report "That file cannot be read." end
  local is_picture, picture = pcall(love.graphics.newImage, data)
  if is_picture then return show(picture) end
  local is_sound = pcall(add_recording, file:getFilename(), data:getString())
  if not is_sound then report "That file is neither a picture nor a sound." end
end

function love.quit()
  if not view.loading then interrupt() end
end
