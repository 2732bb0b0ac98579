-- An Android app's own files. Without Java to ask, they are found from where glnn's library was loaded:
--
--   VOLUME/app/[RANDOM/]PACKAGE-SUFFIX/base.apk!/lib/ABI/LIBRARY          from the APK, or from a split one beside it
--   VOLUME/app/[RANDOM/]PACKAGE-SUFFIX/lib/PROCESSOR/LIBRARY              extracted by the installer
local check = require "glnn.base.check"
local core = require "glnn.core"
local errors = require "glnn.base.errors"
local files = require "glnn.base.files"

local android = {}

---@return { apk: string, data: string }? # nil outside an app that a user has installed
local function find_app()
  local library, user = core.android_app()
  if not library then return nil end
  -- Android 6 names only the APK.
  local folder = (library .. "!"):match "^(.*)/[^/]+%.apk!" or library:match "^(.*)/lib/[^/]+/[^/]+$"
  local volume, package_name = (folder or ""):match "^(.-)/app/.-([%w_.]+)%-[^/]*$"
  if not volume then return nil end
  return { apk = folder .. "/base.apk", data = ("%s/user/%d/%s"):format(volume, user, package_name) }
end

---The folder that Java's getCacheDir gives, or nil outside an Android app.
---@return string?
function android.cache_folder()
  local app = find_app()
  return app and files.is_folder(app.data) and app.data .. "/cache" or nil
end

---The folder of the APK's assets, as a path into that archive, or nil outside an Android app.
---@return string?
function android.assets()
  local app = find_app()
  return app and app.apk .. "!/assets"
end

---Gives the path of a file or folder among an Android app's assets, which glnn then reads where it lies in the APK.
---@param name string # such as "models/npc.gguf"
---@return string
function android.asset_path(name)
  check.type("asset_path: the name", name, "string")
  local assets = android.assets() or errors.raise "asset_path: this is not an installed app on Android 6 or later"
  return assets .. "/" .. name
end

return android
