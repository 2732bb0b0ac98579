-- The program that glnn runs inside, such as LÖVE. Its glue installs itself here, and the lower layers ask it for the
-- default context and to turn its objects into glnn's. Without a host, each question gives nil.
local host = {}

---A texture that stands for one of the host's pictures: the picture itself, or a copy that is kept up to date.
---@class glnn.Surface
---@field texture glnn.Texture
---@field channels? integer # of the picture, where the texture may have more
---@field linear? boolean # the default of the option with that name
---@field copies? boolean # the texture is not the picture itself
---@field before? fun() # called before shaders use the texture
---@field after? fun() # called after they have written it
---@field close? fun()

---@class glnn.Host
---@field context? fun(): glnn.Context?
---@field cache_folder? fun(): string?
---@field before_run? fun(context: glnn.Context)
---@field is_picture? fun(object: any): boolean
---@field surface? fun(object: any, access: "read"|"write", context?: glnn.Context): glnn.Surface
---@field sound? fun(object: any): glnn.Array?, integer?

---@type glnn.Host
local installed = {}

---@param given glnn.Host
function host.install(given) installed = given end

---The context that the host draws with, if it has one now.
---@return glnn.Context?
function host.context() return installed.context and installed.context() end

---A folder of the host's to keep the cache in, where the system offers none.
---@return string?
function host.cache_folder() return installed.cache_folder and installed.cache_folder() end

---Lets the host finish drawing what a model in this context may read.
---@param context glnn.Context
function host.before_run(context)
  if installed.before_run then installed.before_run(context) end
end

---@param object any
---@return boolean
function host.is_picture(object) return installed.is_picture ~= nil and installed.is_picture(object) end

---@param picture any # one that `is_picture` accepts
---@param access "read"|"write"
---@param context? glnn.Context # for a picture that is not on a device; by default the default
---@return glnn.Surface
function host.surface(picture, access, context) return installed.surface(picture, access, context) end

---The samples in one of the host's objects, or nil if it is not a sound.
---@param object any
---@return glnn.Array? samples # float32, channels x frames
---@return integer? rate
function host.sound(object)
  if installed.sound then return installed.sound(object) end
end

return host
