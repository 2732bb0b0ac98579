-- Prints glnn.love.path of each argument. ARCHIVE=POINT mounts something of the save directory's instead.
function love.errorhandler(problem)
  print(problem)
  os.exit(1)
end

function love.load(names)
  for _, name in ipairs(names) do
    local archive, point = name:match "(.*)=(.*)"
    if archive then
      assert(love.filesystem.mount(archive, point))
    else
      print(require("glnn.love.files").path(name))
    end
  end
  os.exit(0)
end
