local core = require "glnn.core"
local disk_cache = require "glnn.device.disk_cache"
local files = require "glnn.base.files"

-- Stands in for drivers that this machine lacks. Its binaries are its sources, signed with its version.
local function scripted_driver(version)
  local driver = { compiles = 0, signature = version }
  function driver.info() return { renderer = "scripted", version = version } end
  function driver:stats() return { compiles = self.compiles } end
  function driver:program(source)
    if type(source) == "table" then
      local signature, carried = source.binary:match("^(.-):(.*)")
      if signature == self.signature then return { source = carried } end
      source = assert(self.falls_back and carried, "stale binary")
    end
    self.compiles = self.compiles + 1
    return { source = source, binary = function() return self.signature and self.signature .. ":" .. source end }
  end
  return driver
end

describe("the cache on disk", function()
  local capacity, root, folder, environment = disk_cache.capacity, nil, nil, nil

  local function entries(path) return core.store.list_files(path or folder) end

  local function compiles(driver, source)
    local before = driver.compiles
    assert.equal(source, disk_cache.load(driver, source).source)
    return driver.compiles - before
  end

  before_each(function()
    root = os.tmpname()
    os.remove(root)
    assert(core.store.make_folder(root))
    folder = root .. "/made/on/demand"
    environment = { GLNN_CACHE = folder }
    stub(os, "getenv", function(name) return environment[name] end)
  end)

  after_each(function()
    os.getenv:revert() -- luacheck: ignore 143
    disk_cache.capacity = capacity
    os.execute(("rm -r '%s'"):format(root))
  end)

  it("spares a second context from compiling", function()
    local source = [[#version 310 es
      layout(local_size_x = 1) in;
      layout(std430, binding = 0) buffer Output { uint word; };
      void main() { word = 0x6e6e6c67u; }]]
    local first, second = core.context(), core.context()
    local has_binaries = disk_cache.load(first, source):binary() ~= nil
    local buffer, program = second:buffer(4), disk_cache.load(second, source)
    second:dispatch { program = program, groups = { 1, 1, 1 }, bind = { Output = buffer } }:run()
    assert.equal("glnn", buffer:read())
    assert.equal(has_binaries and 0 or 1, second:stats().compiles)
    assert.error_matches(function() disk_cache.load(first, source .. "nonsense") end, "glnn: ")
    first:close()
    second:close()
  end)

  it("shows several processes only whole entries", function()
    files.write(
      root .. "/writer.lua",
      [[
      local cache = require "glnn.device.disk_cache"
      local driver = { info = function() return {} end }
      for _ = 1, 50 do
        cache.write(driver, "key", arg[1]:rep(50000))
        local seen = cache.read(driver, "key")
        assert(seen == seen:sub(1, 1):rep(50000))
      end
      io.write("whole ")]]
    )
    local interpreter = rawget(_G, "jit") and "luajit" or "lua5.4"
    local command = "for name in a b c; do GLNN_CACHE='%s' %s '%s/writer.lua' $name 2>&1 & done; wait"
    local pipe = assert(io.popen(command:format(folder, interpreter, root)))
    assert.equal(("whole "):rep(3), pipe:read("*a"))
    pipe:close()
    assert.equal(1, #entries())
  end)

  it("is keyed on the whole source and the driver", function()
    local long = ("x"):rep(100000)
    assert.equal(1, compiles(scripted_driver("1"), long .. "a"))
    assert.equal(1, compiles(scripted_driver("1"), long .. "b"))
    assert.equal(1, compiles(scripted_driver("2"), long .. "a"))
    assert.equal(0, compiles(scripted_driver("1"), long .. "a"))
  end)

  it("replaces an entry that is damaged, misplaced or stale", function()
    local driver = scripted_driver("1")
    compiles(driver, "source")
    local path = folder .. "/" .. entries()[1].name
    local good = files.read(path)
    local misplaced = core.store.encode { name = "another", contents = "1:other" }
    for _, bad in ipairs { "", good:sub(1, -2), (good:gsub("source", "sourcf")), core.store.encode(1), misplaced } do
      files.write(path, bad)
      assert.equal(1, compiles(driver, "source"))
      assert.equal(good, files.read(path))
    end
    for signature, falls_back in pairs { rebuilt = false, patched = true } do
      driver.signature, driver.falls_back = signature, falls_back
      assert.equal(1, compiles(driver, "source"))
      assert.equal(0, compiles(driver, "source"))
    end
  end)

  it("only compiles again when it is off, unwritable or homeless, or the driver gives no binaries", function()
    files.write(root .. "/file", "")
    for _, variables in ipairs { { GLNN_CACHE = "off", HOME = root }, { GLNN_CACHE = root .. "/file/cache" }, {} } do
      environment = variables
      local driver = scripted_driver("1")
      assert.equal(2, compiles(driver, "source") + compiles(driver, "source"))
      disk_cache.write(driver, "key", "value")
      assert.is_nil(disk_cache.read(driver, "key"))
    end
    environment = { GLNN_CACHE = folder }
    assert.equal(2, compiles(scripted_driver(), "source") + compiles(scripted_driver(), "source"))
    assert.same({}, entries())
  end)

  it("lives in the user's cache folder by default", function()
    environment = { GLNN_CACHE = "", XDG_CACHE_HOME = root .. "/xdg", HOME = root }
    compiles(scripted_driver("1"), "source")
    assert.equal(1, #entries(root .. "/xdg/glnn"))
    environment.XDG_CACHE_HOME = nil
    compiles(scripted_driver("1"), "source")
    assert.equal(1, #entries(root .. "/.cache/glnn"))
  end)

  it("keeps small entries for each driver, apart from programs", function()
    local driver = scripted_driver("1")
    compiles(driver, "key")
    assert.is_nil(disk_cache.read(driver, "key"))
    disk_cache.write(driver, "key", "\0value")
    assert.equal("\0value", disk_cache.read(scripted_driver("1"), "key"))
    assert.is_nil(disk_cache.read(scripted_driver("2"), "key"))
  end)

  it("stays within its capacity by dropping what was used longest ago, and nothing that is not its own", function()
    local driver = scripted_driver("1")
    environment.GLNN_CACHE, disk_cache.capacity = root, 5 * 4096
    files.write(root .. "/notes.cache", ("x"):rep(50000))
    compiles(driver, "favourite")
    for round = 1, 12 do
      os.execute(("touch -d '1 hour ago' '%s'/*"):format(root))
      assert.equal(0, compiles(driver, "favourite"))
      compiles(driver, "source " .. round)
    end
    assert.equal(5 + 1, #entries(root))
    assert.equal(50000, #files.read(root .. "/notes.cache"))
  end)
end)
