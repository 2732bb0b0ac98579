function love.conf(game)
  game.identity = "paths"
  game.modules = { filesystem = true, data = true, event = true }
end
