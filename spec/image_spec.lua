local class = require "glnn.tensor.class"
local expect = require "spec.support.expect"
local glnn = require "glnn"
local links = require "glnn.conversion.links"

local image = glnn.image

-- Nested lists of bytes with no symmetry.
local function pattern(height, width, channels)
  local rows = {}
  for y = 1, height do
    rows[y] = {}
    for x = 1, width do
      rows[y][x] = {}
      for c = 1, channels do
        rows[y][x][c] = (y * y * 7 + x * 31 + c * 83 + x * y * c) % 256
      end
    end
  end
  return rows
end

local function picture_of(height, width, channels) return glnn.tensor(pattern(height, width, channels), "uint8") end

local function texture_of(picture)
  local texture = glnn.default_context():texture { width = picture:size(2), height = picture:size(1), format = "rgba8" }
  texture:write(picture:tobytes())
  return texture
end

local function blank(width, height, format)
  return glnn.default_context():texture { width = width, height = height, format = format or "rgba8" }
end

local function contents(texture)
  local info = texture:info()
  local dtype = ({ rgba8 = "uint8", rgba16f = "float16" })[info.format] or "float32"
  return glnn.frombytes(texture:read(), { info.height, info.width, info.format == "r32f" and 1 or 4 }, dtype)
end

-- The triangle filter of Pillow's BILINEAR, over the box from (left, top) to (right, bottom).
local function resized(rows, width, height, left, top, right, bottom)
  local across, down = ((right or #rows[1]) - (left or 0)) / width, ((bottom or #rows) - (top or 0)) / height
  local function weight(at, centre, pace) return math.max(1 - math.abs(at - 0.5 - centre) / math.max(pace, 1), 0) end
  local result = { shape = { 1, height, width, 3 } }
  for index = 0, width * height * 3 - 1 do
    local x, y, sum, total = math.floor(index / 3) % width, math.floor(index / 3 / width), 0, 0
    for v, row in ipairs(rows) do
      local vertical = weight(v, (top or 0) + (y + 0.5) * down, down)
      for u = 1, vertical > 0 and #row or 0 do
        local share = vertical * weight(u, (left or 0) + (x + 0.5) * across, across)
        sum, total = sum + share * row[u][index % 3 + 1], total + share
      end
    end
    result[index + 1] = sum / total / 255
  end
  return result
end

describe("image.to_tensor", function()
  it("gives floats from 0 to 1, and keeps the bytes of uint8", function()
    local picture = picture_of(5, 7, 3)
    assert.same({ 1, 5, 7, 3 }, image.to_tensor(picture).shape)
    expect.near(picture:unsqueeze(1) / 255, image.to_tensor(picture), 1e-6)
    assert.equal(picture:tobytes(), image.to_tensor(picture, { dtype = "uint8" }):tobytes())
    assert.equal(picture:tobytes(), image.to_tensor(picture / 255, { dtype = "uint8" }):tobytes())
  end)

  for _, size in ipairs { { 23, 13, 9, 5 }, { 5, 7, 11, 13 }, { 61, 47, 3, 2 }, { 9, 30, 14, 7 } } do
    it(("resizes %dx%d to %dx%d, from a picture or a texture"):format(size[1], size[2], size[3], size[4]), function()
      local expected = resized(pattern(size[2], size[1], 4), size[3], size[4])
      local picture, options = picture_of(size[2], size[1], 4), { width = size[3], height = size[4] }
      expect.near(expected, (image.to_tensor(picture, options)))
      expect.near(expected, (image.to_tensor(texture_of(picture), options)))
    end)
  end

  it("reduces a large picture to one pixel within any driver's limit on loops", function()
    local halves = glnn.concat({ glnn.zeros({ 200, 500, 1 }, "uint8"), glnn.full({ 200, 500, 1 }, 200, "uint8") }, 1)
    local options = { width = 1, height = 1, channels = "gray", dtype = "uint8" }
    expect.near({ { { { 100 } } } }, image.to_tensor(halves, options), 0)
  end)

  it("crops to the centre or to a region, and maps places back", function()
    local x, transform = image.to_tensor(picture_of(10, 30, 3), { width = 4, height = 4, fit = "crop" })
    expect.near(resized(pattern(10, 30, 3), 4, 4, 10, 0, 20, 10), x)
    expect.near({ 10, 0, 20, 10 }, { transform:box(0, 0, 4, 4) })
    x, transform = image.to_tensor(picture_of(10, 30, 3), { width = 3, region = { 2.5, 1, 8.5, 9 } })
    expect.near(resized(pattern(10, 30, 3), 3, 4, 2.5, 1, 8.5, 9), x)
    expect.near({ 4.5, 7 }, { transform:point(1, 3) })
  end)

  it("letterboxes with normalised bars", function()
    local options = { width = 3, height = 7, fit = "letterbox", fill = { 1, 0.5, 0 }, mean = 0.5, std = 0.25 }
    local x, transform = image.to_tensor(picture_of(40, 60, 3), options)
    expect.near(resized(pattern(40, 60, 3), 3, 2), x:slice(2, 3, 4) * 0.25 + 0.5)
    local bars = glnn.concat({ x:slice(2, 1, 2), x:slice(2, 5, 7) }, 2)
    expect.near(glnn.tensor({ 2, 0, -2 }):expand { 1, 5, 3, 3 }, bars)
    expect.near({ 0, 0, 60, 40 }, { transform:box(0, 2, 3, 4) })
  end)

  it("flips, and still gives ordered boxes", function()
    local picture = picture_of(5, 7, 3)
    for flip, axes in pairs { vertical = { 1 }, [true] = { 1 }, horizontal = { 2 }, both = { 1, 2 } } do
      assert.equal(picture:flip(axes):tobytes(), image.to_tensor(picture, { flip = flip, dtype = "uint8" }):tobytes())
    end
    expect.near({ 5, 1, 7, 2 }, { select(2, image.to_tensor(picture, { flip = "horizontal" })):box(0, 1, 2, 2) })
  end)

  it("reorders, adds and drops channels", function()
    local function converted(pixel, channels)
      return image.to_tensor(glnn.tensor({ { pixel } }, "uint8"), { channels = channels, dtype = "uint8" })[1][1][1]
    end
    expect.near({ 30, 20, 10 }, converted({ 10, 20, 30, 40 }, "bgr"), 0)
    expect.near({ 30, 20, 10, 255 }, converted({ 10, 20, 30 }, "bgra"), 0)
    expect.near({ 124 }, converted({ 200, 100, 50 }, "gray"), 0)
    expect.near({ 9, 9, 9 }, converted({ 9 }, "rgb"), 0)
    expect.near({ 9, 9, 9, 7 }, converted({ 9, 7 }, "rgba"), 0)
    expect.near({ 9, 9, 9 }, converted(9, "rgb"), 0)
  end)

  it("normalises each channel of a batch, in the tensor's order", function()
    local batch = glnn.stack { picture_of(3, 5, 3), picture_of(3, 5, 3):flip(2) }
    local mean, std = { 0.1, 0.2, 0.3 }, { 0.5, 0.25, 2 }
    local x = image.to_tensor(batch, { layout = "nchw", channels = "bgr", mean = mean, std = std })
    expect.near(((batch:flip(4) / 255 - glnn.tensor(mean)) / glnn.tensor(std)):permute { 1, 4, 2, 3 }, x)
  end)

  it("takes the layout, size and dtype from like", function()
    for _, case in ipairs {
      { { 1, 3, 6, 5 }, "float16", { 1, 3, 6, 5 } },
      { { -1, 6, 5, 1 }, "uint8", { 1, 6, 5, 1 } },
      { { -1, 3, -1, -1 }, "float32", { 1, 3, 9, 7 } },
      { { 6, 5, 4 }, "int32", { 6, 5, 4 } },
      { { 1, 3, 4, 4 }, "float32", { 1, 3, 4, 4 } },
    } do
      local x = image.to_tensor(picture_of(9, 7, 3), { like = { shape = case[1], dtype = case[2] } })
      assert.same({ case[3], case[2] }, { x.shape, x.dtype })
    end
  end)

  it("takes the normalisation and quantization from like", function()
    local picture = glnn.tensor({ { { 0, 100, 255 } } }, "uint8")
    local function converted(dtype, mean, options)
      options = options or {}
      options.like = { shape = { 1, 1, 1, 3 }, dtype = dtype, mean = mean, std = { 50 } }
      options.like.quantization = dtype ~= "float32" and { scale = 0.1, zero_point = 25 } or nil
      return image.to_tensor(picture, options)[1][1][1]
    end
    expect.near({ -2, 0, 3.1 }, converted("float32", { 100 }))
    expect.near({ 0, 100 / 255, 1 }, converted("float32", { 100 }, { mean = 0 }))
    expect.near({ 5, 25, 56 }, converted("int8", { 100 }), 0)
    expect.near({ -128, -28, 127 }, converted("int8"), 0)
    expect.near({ 0, 100, 255 }, converted("uint8", { 100 }), 0)
    expect.near({ 15, 23, 35 }, converted("uint8", { 100 }, { mean = 0.5, std = 0.5 }), 0)
  end)

  it("refuses what it cannot mean", function()
    local picture = picture_of(5, 7, 3)
    for message, options in pairs {
      ["unknown option 'size'"] = { size = 3 },
      ["give a layout"] = { like = { shape = { 1, 3, 8, 3 } } },
      ["not the shape of a picture"] = { like = { shape = { 1, 10 } } },
      ["'gray' is 1 channels"] = { like = { shape = { 1, 8, 8, 3 } }, channels = "gray" },
      ["one for each of 3 channels"] = { mean = { 1, 2 } },
      ["must be finite"] = { mean = 1 / 0 },
      ["std must not be 0"] = { std = 0 },
      ["width must be a whole number"] = { width = 0 },
      ["fit must be"] = { fit = "cover" },
      ["within the 7x5 picture"] = { region = { 0, 0, 8, 5 } },
      ["unsupported size"] = { width = 2 ^ 40 },
    } do
      expect.error(function() image.to_tensor(picture, options) end, "image_spec.lua", message)
    end
    expect.error(function() image.to_tensor("cat.png") end, "a picture or a texture")
    expect.error(function() image.to_tensor(glnn.zeros { 3, 8, 8 }) end, "height x width x channels")
    expect.error(function() image.to_tensor(blank(2, 2, "rgba8ui")) end, "unsupported texture")
  end)
end)

describe("image.to_texture", function()
  it("undoes to_tensor", function()
    local picture, texture = picture_of(5, 7, 4), blank(7, 5)
    local options = { layout = "nchw", channels = "bgra", mean = { 0.1, 0.2, 0.3 }, std = 0.5, flip = "both" }
    image.to_texture(image.to_tensor(picture, options), texture, options)
    assert.equal(picture:tobytes(), texture:read())
  end)

  it("resizes into each float format", function()
    local expected = resized(pattern(5, 7, 3), 10, 3)
    for format, tolerance in pairs { rgba8 = 0.0021, rgba16f = 1e-3, rgba32f = 1e-5 } do
      local texture = blank(10, 3, format)
      image.to_texture(picture_of(5, 7, 3), texture)
      local colours = contents(texture) / (format == "rgba8" and 255 or 1)
      expect.near(expected, colours:slice(3, 1, 3):unsqueeze(1), tolerance, format)
      expect.near(1, colours:select(3, 4):amin(), 1e-6)
    end
  end)

  it("draws masks, quantized tensors and values out of range", function()
    local texture, grey = blank(2, 1), blank(2, 1, "r32f")
    image.to_texture(glnn.tensor { { -3, 9 } }, texture)
    expect.near({ { { 0, 0, 0, 255 }, { 255, 255, 255, 255 } } }, contents(texture), 0)
    image.to_texture(glnn.tensor({ { 3, 9 } }, "int8"), grey, { quantization = { scale = 0.5, zero_point = 4 } })
    expect.near({ { { -0.5 }, { 2.5 } } }, contents(grey))
    expect.near({ { { { -0.5, -0.5, -0.5 }, { 2.5, 2.5, 2.5 } } } }, (image.to_tensor(grey)))
  end)

  it("converts to and from linear light", function()
    local texture, colours = blank(1, 1, "rgba32f"), glnn.tensor { { { 0.02, 0.5, 1 } } }
    image.to_texture(colours, texture, { linear = true })
    expect.near({ { { 0.0015480, 0.2140411, 1, 1 } } }, contents(texture), 1e-4)
    expect.near(colours:unsqueeze(1), image.to_tensor(texture, { linear = true }), 1e-4)
  end)

  it("refuses batches, other contexts and other things", function()
    expect.error(function() image.to_texture(glnn.zeros { 2, 5, 5, 3 }, blank(2, 2)) end, "a batch of 2")
    expect.error(function() image.to_texture(glnn.zeros { 5, 5 }, {}) end, "expected a texture")
    local other = glnn.context()
    local foreign = other:texture { width = 1, height = 1 }
    expect.error(function() image.to_texture(glnn.zeros { 5, 5 }, foreign) end, "another context")
    other:close()
  end)
end)

describe("pictures inside glnn.compile", function()
  it("fuse with what follows", function()
    local function prepare(picture) return (image.to_tensor(picture, { width = 4, mean = 0.5 }) * 3):relu() end
    local model = glnn.compile(prepare, { { "picture", { -1, -1, 3 }, "uint8" } })
    expect.near(prepare(picture_of(9, 7, 3)), model(picture_of(9, 7, 3)))
    assert.equal(1, model:stats().dispatches)
  end)

  it("are saved with the model", function()
    local path, frame = os.tmpname(), picture_of(6, 4, 1):flatten()
    finally(function() os.remove(path) end)
    local function prepare(bytes)
      local picture = image.frombytes(bytes, { width = 4, height = 4, format = "nv12" })
      return (image.to_tensor(picture, { width = 3, height = 5, fit = "letterbox", layout = "nchw", std = 2 }))
    end
    glnn.compile(prepare, { frame }):save(path)
    expect.near(prepare(frame), glnn.load(path)(frame))
  end)

  it("read and draw textures at each run", function()
    local a, b = texture_of(picture_of(3, 5, 4)), texture_of(picture_of(3, 5, 4):flip(1))
    local first, second = a:read(), b:read()
    local swap = glnn.compile(function()
      local x, y = image.to_tensor(a, { channels = "rgba" }), image.to_tensor(b, { channels = "rgba" })
      image.to_texture(x, b)
      image.to_texture(y, a)
    end, {})
    assert.equal(first, a:read())
    swap()
    assert.same({ second, first }, { a:read(), b:read() })
    swap()
    assert.same({ first, second }, { a:read(), b:read() })
  end)

  it("refuse to read what they have just drawn", function()
    local texture = blank(2, 2)
    local function body(x)
      image.to_texture(x, texture)
      return (image.to_tensor(texture))
    end
    expect.error(function() glnn.compile(body, { { 2, 2 } }) end, "unsupported use of a texture")
  end)
end)

describe("a compiled conversion of pictures of any size", function()
  for _, options in ipairs {
    { layout = "nchw", flip = "both" },
    { width = 6, height = 5, mean = 0.5, std = 0.5 },
    { width = 6, height = 5, fit = "letterbox", flip = true },
    { width = 6, height = 5, fit = "crop" },
    { width = 7 },
  } do
    it("has one plan: " .. require("glnn.ops").describe(options), function()
      local function convert(picture) return (glnn.image.to_tensor(picture, options)) end
      local model = glnn.compile(convert, { { shape = { -1, -1, 3 }, dtype = "uint8" } })
      for _, size in ipairs { { 11, 13 }, { 10, 18 }, { 17, 9 } } do
        local picture = picture_of(size[1], size[2], 3)
        expect.near(convert(picture), model(picture), 1e-5)
      end
      assert.equal(1, model:stats().plans)
    end)
  end

  it("gives the transform of each size to a function that reads it", function()
    local kept
    local model = glnn.compile(function(picture)
      local x, transform = glnn.image.to_tensor(picture, { width = 4, height = 4 })
      kept = transform
      return x
    end, { { shape = { -1, -1, 3 }, dtype = "uint8" } })
    for _, width in ipairs { 10, 14 } do
      model(picture_of(9, width, 3))
      assert.same({ width, 9 }, { kept:point(4, 4) })
    end
  end)
end)

describe("a link", function()
  it("runs again without allocating or reading back", function()
    local context, source, target = glnn.default_context(), blank(7, 5), blank(7, 5)
    local reader = links.source(source, { layout = "nchw", channels = "rgba" })
    local writer = links.sink(target, { layout = "nchw" })
    local value = class.value(reader.tensor)
    writer:aim(value)
    writer:prepare()
    reader:prepare()
    local bytes = picture_of(5, 7, 4):tobytes()
    source:write(bytes)
    local jit = rawget(_G, "jit")
    if jit then
      jit.off() -- its traces count as garbage
      finally(jit.on)
    end
    collectgarbage()
    context:collect()
    collectgarbage("stop")
    local before = context:stats()
    local garbage = collectgarbage("count")
    reader:run()
    writer:run(value)
    garbage = collectgarbage("count") - garbage
    local after = context:stats()
    collectgarbage("restart")
    assert.same({ 0, before.objects, before.readbacks }, { garbage, after.objects, after.readbacks })
    assert.equal(bytes, target:read())
    reader:close()
    writer:close()
  end)
end)

describe("a runner", function()
  it("converts the textures that are bound to it", function()
    local picture, target = picture_of(5, 7, 4), blank(7, 5)
    local runner = glnn.compile(function(x) return -x end, { { "x", { 1, 3, 5, 7 } } }, { outputs = { "y" } }):runner()
    local transform = runner:bind("x", texture_of(picture), { mean = 0.5, flip = true })
    runner:bind("y", target, { mean = 0.5 })
    runner:execute()
    expect.near(255 - picture:flip(1):slice(3, 1, 3), contents(target):slice(3, 1, 3), 0)
    expect.near({ 2, 4 }, { transform:point(2, 1) })
  end)
end)

describe("image.frombytes", function()
  local function bytes(numbers) return glnn.tensor(numbers, "uint8"):tobytes() end

  it("skips the padding of rows, which the last may lack", function()
    local options = { width = 1, height = 2, stride = 5 }
    expect.near({ { { 1, 2, 3 } }, { { 4, 5, 6 } } }, image.frombytes(bytes { 1, 2, 3, 0, 0, 4, 5, 6 }, options), 0)
    options.format = "bgra"
    local picture = image.frombytes(bytes { 1, 2, 3, 9, 0, 4, 5, 6, 8, 0 }, options)
    expect.near({ { { 3, 2, 1, 9 } }, { { 6, 5, 4, 8 } } }, picture, 0)
  end)

  -- BT.601's colour bars: red is (81, 90, 240), blue (41, 240, 110), green (145, 54, 34) and white (235, 128, 128).
  local R, B, G, W = { 254, 0, 0 }, { 0, 0, 255 }, { 0, 255, 1 }, { 255, 255, 255 }
  local luma = bytes { 81, 81, 41, 0, 81, 81, 41, 0, 145, 145, 235, 0 }
  local top, bottom = bytes { 81, 90, 81, 240, 41, 240, 0, 110, 0 }, bytes { 145, 54, 145, 34, 235, 128, 0, 128 }
  for format, frame in pairs {
    i420 = luma .. bytes { 90, 240, 54, 128, 240, 110, 34, 128 },
    nv12 = luma .. bytes { 90, 240, 240, 110, 54, 34, 128, 128 },
    nv21 = luma .. bytes { 240, 90, 110, 240, 34, 54, 128, 128 },
    yuyv = top .. top .. bottom,
  } do
    it(("converts %s of an odd size"):format(format), function()
      local options = { width = 3, height = 3, format = format, stride = format == "yuyv" and 9 or 4 }
      expect.near({ { R, R, B }, { R, R, B }, { G, G, W } }, image.frombytes(frame, options), 0)
      local model = glnn.compile(function(x) return image.frombytes(x, options) end, { { "x", { #frame }, "uint8" } })
      expect.near({ { R, R, B }, { R, R, B }, { G, G, W } }, model(glnn.frombytes(frame, { #frame }, "uint8")), 0)
    end)
  end

  it("knows BT.709 and the full range", function()
    local options = { width = 1, height = 1, format = "uyvy", matrix = "bt709" }
    expect.near({ { { 255, 1, 0 } } }, image.frombytes(bytes { 102, 63, 240, 0 }, options), 0)
    options.matrix, options.range = nil, "full"
    expect.near({ { { 254, 0, 0 } } }, image.frombytes(bytes { 85, 76, 255, 0 }, options), 0)
  end)

  it("refuses a frame of the wrong size", function()
    expect.error(function() image.frombytes("abc", { width = 2, height = 2, format = "nv12" }) end, "6 bytes, got 3")
    expect.error(function() image.frombytes("abcd", { width = 1, height = 1 }) end, "3 bytes, got 4")
    expect.error(function() image.frombytes("abc", { width = 1, height = 1, stride = 2 }) end, "at least 3")
  end)
end)

describe("picture files", function()
  it("keep every byte as PNG", function()
    for _, channels in ipairs { 1, 3, 4 } do
      local picture = picture_of(5, 7, channels)
      assert.is_true(picture:equal(image.decode(image.encode(picture))))
      assert.is_true(picture:equal(image.decode(image.encode((picture / 255):permute({ 3, 1, 2 }):unsqueeze(1)))))
    end
  end)

  it(
    "round and clamp floats",
    function()
      expect.near({ { { 0 }, { 64 }, { 255 } } }, image.decode(image.encode(glnn.tensor { { -1, 0.25, 7 } })), 0)
    end
  )

  it("are saved as their extension says", function()
    local stem, photo = os.tmpname(), image.load("examples/photos/chelsea.png")
    finally(function() return os.remove(stem), os.remove(stem .. ".JPG") end)
    image.save(stem .. ".JPG", photo, { quality = 95 })
    assert.equal("\255\216", require("glnn.base.files").read(stem .. ".JPG", 0, 2))
    assert.is_true((image.load(stem .. ".JPG") - photo):abs():mean():item() < 3)
    expect.error(function() image.save(stem .. ".gif", photo) end, "must end in")
    expect.error(function() image.load(stem) end, stem)
  end)
end)
