-- For a copy of glnn that is required under another name, such as "lib.glnn": its modules ask for each other as
-- "glnn.NAME", so a searcher leads those names to the copy.
-- luacheck: read globals package.searchers package.searchpath

---Where the copy's own native modules would be, as a template for package.searchpath.
local function beside_the_copy()
  local file = debug.getinfo(1, "S").source:gsub("^@", "")
  local folder = file:gsub("base[/\\]relocate%.lua$", "")
  local love = rawget(_G, "love")
  if love and love.filesystem and love.filesystem.getInfo(file) then
    -- A library cannot load from inside a game's archive, so it may be in the same place beside it.
    local inside, beside = love.filesystem.getRealDirectory(file), love.filesystem.getSourceBaseDirectory()
    return ("%s/%s?.EXTENSION;%s/%s?.EXTENSION"):format(inside, folder, beside, folder)
  end
  return folder .. "?.EXTENSION"
end

---@param home string # the name of the copy
---@return table glnn
return function(home)
  local searchers = package.searchers or rawget(package, "loaders")
  local others = {}
  for index, searcher in ipairs(searchers) do
    others[index] = searcher
  end
  local extension = package.config:sub(1, 1) == "\\" and "dll" or "so"
  local native_path = beside_the_copy():gsub("EXTENSION", extension)

  table.insert(searchers, 2, function(name)
    local rest = name == "glnn" and "" or name:match "^glnn(%..+)"
    if not rest then return nil end
    -- Lua's own searcher would expect the whole new name in a native module's entry point.
    local library = package.searchpath(rest:sub(2), native_path) or package.searchpath(home .. rest, package.cpath)
    if library then return assert(package.loadlib(library, "luaopen_" .. name:gsub("%.", "_"))) end
    for _, search in ipairs(others) do
      local loader, origin = search(home .. rest)
      if type(loader) == "function" then return loader, origin end
    end
  end)
  return (require "glnn")
end
