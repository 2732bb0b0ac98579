local array = require "glnn.array"
local core = require "glnn.core"
local files = require "glnn.base.files"
local list = require "glnn.base.list"
local store = core.store

local function refuses(text, call, ...)
  local ok, message = pcall(call, ...)
  assert.is_false(ok)
  assert.matches("store_spec.lua:%d+: glnn: ", message)
  assert.matches(text, message, 1, true)
end

local function unhex(digits)
  return (digits:gsub("%x%x", function(pair) return string.char(tonumber(pair, 16)) end))
end

-- A file around a payload, written from docs/file-format.md.
local function sealed(payload, version)
  local length = 36 + #payload
  local header = "\137GLNN\r\n\26"
    .. string.char(version or 2, 0, 0, 0, length % 256, math.floor(length / 256))
    .. ("\0"):rep(6)
  return header .. unhex(core.hash(payload)) .. payload
end

local function with_byte(bytes, position, value)
  return bytes:sub(1, position - 1) .. string.char(value) .. bytes:sub(position + 1)
end

local function nest(depth)
  local tree = true
  for _ = 1, depth do
    tree = { tree }
  end
  return tree
end

local function round_trip(tree) return store.decode(store.encode(tree)) end

describe("the hash", function()
  it("is XXH3-128", function()
    assert.equal("99aa06d3014798d86001c324468d497f", core.hash(""))
    assert.equal("06b05ab6733a618578af5f94892f3950", core.hash("abc"))
  end)
end)

describe("the .glnn container", function()
  local sample =
    { true, -300, [-1] = 0.5, b = "hi", a = { dtype = "int16", shape = { 1 }, bytes = "..xy.", offset = 2 } }
  local payload = "\5\5"
    .. "\2\1\3\0\0\0\0\0\0\224\63"
    .. "\2\2\1"
    .. "\2\4\2\215\4"
    .. "\4\1a\6\2xy\5\2\4\5dtype\4\5int16\4\5shape\5\1\2\2\2\2"
    .. "\4\1b\4\2hi"

  it("has the bytes that the format defines", function() assert.equal(sealed(payload), store.encode(sample)) end)

  it(
    "reads version 1 alike",
    function() assert.equal(sealed(payload), store.encode(store.decode(sealed(payload, 1)))) end
  )

  it("gives an array back as a range of the file", function()
    local file = sealed(payload)
    local tree = store.decode(file)
    assert.equal(file, tree.a.bytes)
    assert.equal("xy", array.bytes(tree.a))
    assert.equal(file, store.encode(tree))
  end)

  it("keeps an array's other fields, and tables that only resemble one", function()
    local empty = round_trip { dtype = "bool", shape = { 0, 3 }, bytes = "", name = "mask" }
    assert.same({ "mask", { 0, 3 }, "" }, { empty.name, empty.shape, array.bytes(empty) })
    local others = { { dtype = "float32", shape = { -1 } }, { dtype = "string", shape = {}, bytes = "x", offset = 9 } }
    assert.same(others, round_trip(others))
  end)

  it("keeps every kind of number", function()
    local numbers =
      { 0, -1, 127, 128, 2 ^ 53, -2 ^ 63, 2 ^ 63, 3.0, 0.1, 1e300, 5e-324, math.huge, -math.huge, -1 / math.huge }
    for _, number in ipairs(list.join(numbers, { rawget(math, "maxinteger") }, { rawget(math, "mininteger") })) do
      assert.equal(number, round_trip(number))
      assert.equal(tostring(number), tostring(round_trip(number)))
    end
    assert.equal(store.encode(0 / 0), store.encode(-(0 / 0)))
    local nan = store.decode(sealed("\3" .. ("\255"):rep(8)))
    assert.is_true(type(nan) == "number" and nan ~= nan)
  end)

  it("keeps random trees, in whatever order they were filled", function()
    math.randomseed(3)
    local function random_text() return string.char(math.random(0, 255)):rep(math.random(0, 200)) end
    local function random_tree(depth)
      local leaves = { math.random(-1e9, 1e9), math.random(), random_text(), false, true }
      if math.random(4) <= depth then return leaves[math.random(#leaves)] end
      local tree = {}
      for _ = 1, math.random(0, 8) do
        tree[math.random(2) == 1 and math.random(-2, 6) or random_text()] = random_tree(depth + 1)
      end
      return tree
    end
    for _ = 1, 50 do
      local tree = random_tree(0)
      assert.same(tree, round_trip(tree))
      assert.equal(store.encode(tree), store.encode(round_trip(tree)))
    end
  end)

  it("holds only data, to a bounded depth", function()
    refuses("cannot save a function value", store.encode, { print })
    refuses("keys must be strings or integers", store.encode, { [1.5] = 1 })
    refuses("keys must be strings or integers", store.encode, { [true] = 1 })
    refuses("needs 4 bytes, got 3", store.encode, { dtype = "int32", shape = {}, bytes = "abc" })
    assert.same(nest(200), round_trip(nest(200)))
    refuses("nested more than 200 deep", store.encode, nest(201))
    local loop = {}
    loop.loop = loop
    refuses("holds itself", store.encode, loop)
  end)

  it("refuses a foreign, cut, altered or newer file with the reason", function()
    local file = sealed(payload)
    refuses("is empty", store.decode, "")
    refuses("not a .glnn file", store.decode, "return {}")
    for size = 1, #file - 1 do
      refuses("truncated", store.decode, file:sub(1, size))
    end
    for position = 1, #file do
      local reason = position > 20 and "checksum" or "glnn"
      refuses(reason, store.decode, with_byte(file, position, (file:byte(position) + 1) % 256))
    end
    refuses("altered", store.decode, file .. "\n")
    refuses("copied as text", store.decode, (file:gsub("\r\n", "\n")))
    refuses("version 3: it is newer", store.decode, with_byte(file, 9, 3))
  end)

  it("does not trust a payload for its checksum", function()
    for size = 0, #payload - 1 do
      refuses("malformed", store.decode, sealed(payload:sub(1, size)))
    end
    refuses("unknown kind", store.decode, sealed("\7"))
    refuses("incomplete", store.decode, sealed("\4" .. ("\255"):rep(9) .. "\1"))
    refuses("a key is not", store.decode, sealed("\5\1\1\1"))
    refuses("bytes follow", store.decode, sealed("\1\1"))
    refuses("too deeply", store.decode, sealed(("\5\1\2\2"):rep(201) .. "\1"))
    refuses("does not match its shape", store.decode, sealed((payload:gsub("int16", "int32"))))
    refuses("known dtype", store.decode, sealed((payload:gsub("int16", "int17"))))
  end)
end)

describe("a file", function()
  local folder

  local NEEDS_SHELL = "it takes a POSIX shell, for links, pipes and limits"
  local function shell(command)
    local pipe = assert(io.popen(("cd '%s' && { %s\n} 2>&1"):format(folder, command)))
    local output = pipe:read("*a")
    pipe:close()
    return output
  end

  before_each(function()
    folder = os.tmpname()
    os.remove(folder)
    assert(store.make_folder(folder))
    folder = store.real_path(folder)
  end)
  -- Never with cmd's recursive removal: given a long path, Wine's empties the working folder instead.
  after_each(function()
    if not files.windows then return shell(("rm -r '%s'"):format(folder)) end
    for _, place in ipairs { folder .. "/net", folder } do
      for _, file in ipairs(store.list_files(place)) do
        store.remove_file(place .. "/" .. file.name)
      end
      store.remove_file(place)
    end
  end)

  it("is read whole or in part", function()
    local path = folder .. "/" .. ("n"):rep(255)
    files.write(path, "0123\0005")
    assert.equal("0123\0005", files.read(path))
    assert.equal("3\0005", files.read(path, 3))
    assert.equal("12", files.read(path, 1, 2))
    assert.equal("", files.read(path, 6))
    refuses("truncated, with 6 of 7 bytes", files.read, path, 3, 4)
    refuses("truncated", files.read, path, 7)
  end)

  it("has any UTF-8 name, at any depth", function()
    local deep = folder
    for _ = 1, 6 do
      deep = deep .. "/" .. ("模型é"):rep(18)
      assert.is_true(store.make_folder(deep))
    end
    local path = deep .. "/сеть 🙂.glnn"
    files.write(path, "old")
    files.write(path, "newer")
    assert.same({ "newer", 5, path }, { files.read(path), files.size(path), store.real_path(path) })
    assert.same({ "сеть 🙂.glnn" }, list.map(store.list_files(deep), function(file) return file.name end))
    assert.same({ deep .. "/", "сеть 🙂.glnn" }, { files.split(path) })
    assert.is_true(files.is_folder(deep) and store.touch(path) and store.remove_file(path))
    assert.same({ nil, nil, false }, { files.size(path), files.size(deep), files.is_folder(path) })
    while deep ~= folder do
      assert.is_true(store.remove_file(deep))
      deep = deep:match "^(.*)/"
    end
  end)

  it("may be named with backslashes on Windows, where they cannot lead out of a model's folder either", function()
    if not files.windows then return pending "elsewhere a backslash is part of a name" end
    local net = (folder .. "/net"):gsub("/", "\\")
    assert(store.make_folder(net))
    files.write(net .. "\\data", "weights")
    files.write(folder .. "/secret", "")
    assert.same({ net .. "\\", "model.onnx" }, { files.split(net .. "\\model.onnx") })
    assert.equal("weights", files.read(files.inside(net, ".\\data")))
    for _, name in ipairs { "..\\secret", "\\secret", "C:secret", folder .. "/secret", "data:stream" } do
      refuses("outside the model's folder", files.inside, net, name)
    end
  end)

  it("stays whole on Windows while another program holds it open", function()
    if not files.windows then return pending "elsewhere an open file can be replaced" end
    files.write(folder .. "/file", "old")
    local held = assert(io.open(folder .. "/file"))
    refuses("Permission denied", files.write, folder .. "/file", "new")
    held:close()
    assert.same({ "old", 1 }, { files.read(folder .. "/file"), #store.list_files(folder) })
  end)

  it("says why it cannot be read", function()
    local huge = assert(io.open(folder .. "/huge", "wb"))
    for _ = 1, 3 do
      assert(huge:seek("cur", 2 ^ 30))
    end
    huge:write "end"
    huge:close()
    assert.equal(3 * 2 ^ 30 + 3, files.size(folder .. "/huge"))
    assert.equal("end", files.read(folder .. "/huge", 3 * 2 ^ 30))
    refuses("/missing': No such file", files.read, folder .. "/missing")
    refuses("it is a directory", files.read, folder)
    refuses("the limit is 2 GiB", files.read, folder .. "/huge")
    assert.equal("\0\0", files.read(folder .. "/huge", 2 ^ 31 + 5, 2))
    refuses("zero byte", files.read, "a\0b")
    refuses("a path must be a string, got nil", files.read)
  end)

  it("is replaced through its link, with its permissions", function()
    if files.windows then return pending(NEEDS_SHELL) end
    shell("echo old > real; chmod 640 real; ln -s real link")
    files.write(folder .. "/link", "new")
    assert.equal("new", files.read(folder .. "/real"))
    assert.equal("link 777\nreal 640\n", shell("stat -c '%n %a' $(ls -A)"))
  end)

  it("says why it cannot be written", function()
    refuses("No such file", files.write, folder .. "/missing/file", "")
    refuses("it is a directory", files.write, folder, "")
    assert.same({}, store.list_files(folder))
  end)

  it("is not a pipe", function()
    if files.windows then return pending(NEEDS_SHELL) end
    shell("mkfifo pipe")
    refuses("not a regular file", files.read, folder .. "/pipe")
    refuses("not a regular file", files.write, folder .. "/pipe", "")
    assert.equal("pipe\n", shell("ls -A"))
  end)

  it("stays whole if a write fails, or its process is killed", function()
    if files.windows then return pending(NEEDS_SHELL) end
    -- Past the size limit, a write fails if the signal is ignored, and kills the process if not.
    local interpreter = rawget(_G, "jit") and "luajit" or "lua5.4"
    local script = ("require('glnn.base.files').write('%s/file', ('x'):rep(1e6))"):format(folder)
    local overwrite = ('cd "$OLDPWD"; ulimit -c 0; ulimit -f 8; %s -e "%s"'):format(interpreter, script)
    files.write(folder .. "/file", "old")
    assert.matches("glnn: cannot write '.*/file': File too large", shell("trap '' XFSZ; " .. overwrite))
    assert.equal("file\n", shell("ls -A"))
    assert.not_matches("glnn: ", shell(overwrite))
    assert.equal("old", files.read(folder .. "/file"))
  end)

  it("that a model names must be inside the model's folder", function()
    if files.windows then return pending(NEEDS_SHELL) end
    shell("mkdir -p net/sub net2; touch net/sub/data net/..data net2/secret; ln -s ../net2/secret net/link")
    local net = folder .. "/net"
    assert.equal(net .. "/sub/data", files.inside(net, "./sub/../sub/data"))
    assert.equal(net .. "/..data", files.inside(net .. "/", "..data"))
    for _, name in ipairs { "../net2/secret", "sub/../../missing", net .. "/sub/data", "link" } do
      refuses("outside the model's folder", files.inside, net, name, net .. "/..data")
    end
    refuses("No such file", files.inside, net, "missing")
  end)

  it("that a model names may be a link to where the model's own link leads", function()
    if files.windows then return pending(NEEDS_SHELL) end
    shell("mkdir blobs net; touch blobs/1 blobs/2 secret; cd net; ln -s ../blobs/1 model; ln -s ../blobs/2 data")
    shell("ln -s ../secret net/other")
    local net = folder .. "/net"
    assert.equal(folder .. "/blobs/2", files.inside(net, "data", net .. "/model"))
    refuses("outside", files.inside, net, "other", net .. "/model")
    refuses("outside", files.inside, net, "../blobs/2", net .. "/model")
  end)
end)
