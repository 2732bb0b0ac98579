local expect = require "spec.support.expect"
local files = require "glnn.base.files"
local glnn = require "glnn"
local json = require "glnn.files.json"
local list = require "glnn.base.list"
local locate = require("glnn.hub").locate
local shell = require "spec.support.shell"

local WEIGHTS = table.concat(list.range(1, 20000), " ")
local NAME = "hf:owner/name/model.onnx"

describe("a download", function()
  local hub = require "spec.hub.support" { setup = setup, before_each = before_each, teardown = teardown }
  local target, whole, blob, place

  local function fetch(name) return files.read((locate(name or NAME, { graph = true }))) end
  local function ranges()
    return list.map(hub.requests "/resolve/", function(request) return request.range or "all" end)
  end
  local function refuses(text)
    expect.error(fetch, text)
    assert.is_nil(files.size(blob))
    assert.is_nil(files.size(place))
    assert.is_nil(files.size(hub.cached .. "/refs/main"))
  end
  local function step_until_partial(job)
    repeat
      assert.is_false(job:step(0.01))
    until files.size(blob .. ".incomplete") == 1000
  end

  before_each(function()
    hub.publish { ["model.onnx"] = WEIGHTS }
    target = hub.target "model.onnx"
    whole = { file = hub.file(WEIGHTS).path }
    blob = hub.cached .. "/blobs/" .. hub.file(WEIGHTS).sha256
    place = ("%s/snapshots/%s/model.onnx"):format(hub.cached, hub.COMMIT)
  end)

  it("lies in the cache as huggingface_hub's do, and is made once", function()
    assert.equal(place, (locate(NAME, { graph = true })))
    assert.equal(WEIGHTS, files.read(blob))
    assert.equal("../../blobs/" .. hub.file(WEIGHTS).sha256 .. "\n", (shell("readlink " .. place)))
    assert.equal(hub.COMMIT, files.read(hub.cached .. "/refs/main"))
    assert.same({ "model.onnx" }, hub.fetched())
    assert.equal(WEIGHTS, fetch())
    assert.equal(1, #hub.requests())
    assert.equal(WEIGHTS, fetch(("hf:owner/name@%s/model.onnx"):format(hub.COMMIT)))
    assert.equal(0, #hub.requests())
  end)

  it("is a plain file where there are no links", function()
    hub.variables.HF_HUB_DISABLE_SYMLINKS = "1"
    assert.equal(WEIGHTS, fetch())
    assert.equal("", (shell("readlink " .. place)))
  end)

  it("copies a blob that other snapshots may link to, where there are no links", function()
    fetch()
    os.remove(place)
    hub.variables.HF_HUB_DISABLE_SYMLINKS = "1"
    assert.same({ WEIGHTS, WEIGHTS }, { fetch(), files.read(blob) })
  end)

  it("goes on from where it was cut", function()
    hub.route(target, { file = whole.file, cut = 1000 }, { file = whole.file, cut = 500, has_no_length = true }, whole)
    assert.equal(WEIGHTS, fetch())
    assert.same({ "all", "bytes=1000-", "bytes=1500-" }, ranges())
  end)

  it("keeps its part for the next try when it cannot go on", function()
    hub.route(target, { file = whole.file, cut = 1000 }, { status = 503 })
    refuses "the hub answered 503; the next try goes on from byte 1000"
    hub.route(target, whole)
    hub.requests()
    assert.equal(WEIGHTS, fetch())
    assert.same({ "bytes=1000-" }, ranges())
  end)

  it("takes the whole file from a server that ignores ranges", function()
    hub.route(target, { file = whole.file, cut = 30000 }, { file = whole.file, ignores_range = true })
    assert.equal(WEIGHTS, fetch())
    assert.equal(2, #ranges())
  end)

  it("gives up on a silent server", function()
    hub.variables.HF_HUB_DOWNLOAD_TIMEOUT = "0.05"
    hub.route(target, { file = whole.file, stall = 0 })
    refuses "no answer in 0.05 seconds"
  end)

  it("refuses wrong bytes, and keeps none of them", function()
    hub.route(target, { file = hub.file(WEIGHTS:reverse()).path })
    refuses "its hash is wrong"
    assert.is_nil(files.size(blob .. ".incomplete"))
    hub.route(target, { body = WEIGHTS .. "more" })
    refuses "more than the file's"
    hub.route(target, whole)
    assert.equal(WEIGHTS, fetch())
  end)

  it("checks a small file by git's hash", function()
    hub.publish { ["model.onnx"] = "right" }
    hub.route(target, { body = "wrong" })
    refuses "its hash is wrong"
  end)

  it("starts again if its part was damaged", function()
    for _, part in ipairs { "rubbish", WEIGHTS .. "too long" } do
      shell(("rm -rf %s; mkdir -p %s/blobs"):format(hub.cached, hub.cached))
      files.write(blob .. ".incomplete", part)
      assert.equal(WEIGHTS, fetch())
    end
  end)

  it("mends a cached file of the wrong size, and `glnn pull` one of the wrong bytes", function()
    fetch()
    files.write(blob, "short")
    assert.equal(WEIGHTS, fetch())
    files.write(blob, WEIGHTS:reverse())
    assert.same({ place .. "\n", 0 }, { shell(hub.command "pull owner/name/model.onnx") })
    assert.equal(WEIGHTS, files.read(place))
  end)

  it("says why it was refused", function()
    hub.route(target, { status = 403, body = "no", headers = { ["X-Error-Code"] = "GatedRepo" } })
    refuses "the model is gated: accept its terms on its page, and set HF_TOKEN"
    expect.error(function() fetch "hf:owner/other" end, "the hub answered 404: check the name")
    expect.error(function() fetch "hf:owner/name/other.onnx" end, "it has no file 'other.onnx'")
    hub.route("/api/models/owner/name/revision/main", { body = "<html>Log in</html>" })
    refuses "not JSON"
    local output, status = shell(hub.command "pull hf:owner/other")
    assert.equal(1, status)
    assert.matches("^glnn: the hub answered 404", output)
  end)

  it("leaves the last whole revision in use when an update fails", function()
    fetch()
    local newer = ("b"):rep(40)
    hub.publish({ ["model.onnx"] = "newer" }, "main", newer)
    hub.route(hub.target("model.onnx", newer), { status = 500 })
    expect.error(fetch, "the hub answered 500")
    hub.route("/api/models/owner/name/revision/main", { status = 500 })
    assert.equal(WEIGHTS, fetch())
  end)

  it("is made once by processes that want it at once", function()
    hub.route(target, { file = whole.file, delay = 0.5 })
    local pull = hub.command "pull owner/name/model.onnx"
    assert.equal((place .. "\n"):rep(3), (shell(("%s & %s & %s & wait"):format(pull, pull, pull))))
    assert.same({ "all" }, ranges())
    assert.equal(WEIGHTS, files.read(place))
  end)

  it("is a job with progress, which lets go of its lock when it is cancelled", function()
    hub.route(target, { file = whole.file, stall = 1000 }, whole)
    local job = glnn.job(fetch)
    step_until_partial(job)
    assert.is_true(job.progress > 0 and job.progress < 0.1)
    job:cancel()
    assert.equal(WEIGHTS, fetch())
    assert.same({ "all", "bytes=1000-" }, ranges())
  end)

  it("does not wait for ever on a job that nobody steps", function()
    hub.variables.HF_HUB_DOWNLOAD_TIMEOUT = "0.3"
    hub.route(target, { file = whole.file, stall = 1000 }, whole)
    local job = glnn.job(fetch)
    step_until_partial(job)
    assert.equal(WEIGHTS, fetch())
    assert.equal(WEIGHTS, job:result())
  end)

  it("sends the token to the hub alone", function()
    local function redirect(location) return { status = 302, body = "Found", headers = { Location = location } } end
    shell("mkdir -p " .. hub.home)
    files.write(hub.home .. "/token", "secret\r\n")
    hub.route(target, redirect "/renamed")
    hub.route("/renamed", redirect(hub.elsewhere .. "/storage"))
    hub.route("/storage", redirect(hub.endpoint .. "/back"))
    hub.route("/back", whole)
    assert.equal(WEIGHTS, fetch())
    local sent = list.map(hub.requests(), function(request) return request.authorization or "none" end)
    assert.same(list.join(list.filled(4, "Bearer secret"), { "none", "none" }), sent)

    hub.variables.HF_TOKEN = "other"
    fetch()
    assert.equal("Bearer other", hub.requests()[1].authorization)
    hub.variables.HF_HUB_DISABLE_IMPLICIT_TOKEN = "true"
    fetch()
    assert.is_nil(hub.requests()[1].authorization)
  end)

  it("follows redirects only over HTTP, and not for ever", function()
    hub.route(target, { status = 302, headers = { Location = "file://" .. whole.file } })
    refuses "not secure"
    hub.route(target, { status = 302, headers = { Location = target } })
    refuses "too many times"
  end)

  it("goes through a proxy", function()
    hub.route(hub.endpoint .. "/api/models/owner/name/revision/main", { status = 418 })
    for _, name in ipairs { "HTTP_PROXY", "all_proxy" } do
      assert.matches("418", (shell(hub.command("pull owner/name", name .. "=" .. hub.elsewhere))))
    end
  end)

  it("lets no name from the hub out of the cache", function()
    local entry = hub.publish({ ["model.onnx"] = WEIGHTS })[1]
    local function lists(changes, text)
      shell("rm -rf " .. hub.cached)
      local changed = list.copy(entry)
      for key, value in pairs(changes) do
        changed[key] = value
      end
      hub.route(hub.tree_target(), { body = json.encode { changed } })
      expect.error(function() fetch "hf:owner/name" end, text)
    end
    for _, path in ipairs { "../../../out.onnx", hub.home .. "/out.onnx", "a/../../out.onnx", "..\\out.onnx" } do
      lists({ path = path }, "unsafe name")
    end
    lists({ lfs = { oid = "../../out.onnx" } }, "without its hash")
    hub.route("/api/models/owner/name/revision/main", { body = '{"sha": "../../out"}' })
    lists({}, "names no commit")
    assert.same({}, hub.fetched())
    assert.equal("", (shell(("find %s -name 'out*'"):format(hub.home))))
  end)

  it("reads a list of files that comes in pages", function()
    local entries = hub.publish { ["README.md"] = "", ["model.onnx"] = WEIGHTS }
    local link = ('<%s/second>; rel="next"'):format(hub.endpoint)
    hub.route(hub.tree_target(), { body = json.encode { entries[1] }, headers = { Link = link } })
    hub.route("/second", { body = json.encode { entries[2] } })
    assert.equal(WEIGHTS, fetch())
  end)

  it("is never made offline, where the cache serves alone", function()
    hub.variables.HF_HUB_OFFLINE = "yes"
    refuses "it is not in the cache, and HF_HUB_OFFLINE is set"
    assert.same({}, hub.requests())
    hub.variables.HF_HUB_OFFLINE = nil
    fetch()
    hub.requests()
    hub.variables.TRANSFORMERS_OFFLINE = "1"
    assert.equal(WEIGHTS, fetch())
    shell(("rm -r %s/trees"):format(hub.cached)) -- as older versions of huggingface_hub leave it
    assert.equal(WEIGHTS, fetch())
    assert.same({}, hub.requests())
  end)

  it("says what a bundle lacks", function()
    local module = package.loaded["glnn.transfer"]
    finally(function()
      package.loaded["glnn.transfer"] = module
      package.preload["glnn.transfer"] = nil
    end)
    package.loaded["glnn.transfer"] = nil
    package.preload["glnn.transfer"] = function() error "not found" end
    refuses "downloads need the module glnn.transfer, which bundles leave out"
  end)
end)
