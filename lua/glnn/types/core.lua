---@meta
-- luacheck: ignore 212 241

---A string, or a LÖVE Data object.
---@alias glnn.Bytes string|userdata

---A number, a boolean, or a flat or nested list of them; a matrix goes column by column.
---@alias glnn.UniformValue number|boolean|table

---@alias glnn.TextureFormat
---| "rgba32f"
---| "rgba16f"
---| "r32f"
---| "rgba8"
---| "rgba8_snorm"
---| "rgba32i"
---| "rgba16i"
---| "rgba8i"
---| "r32i"
---| "rgba32ui"
---| "rgba16ui"
---| "rgba8ui"
---| "r32ui"

---@class glnn.Device
---@field name string
---@field vendor string
---@field software boolean

---@class glnn.ContextOptions
---@field device? integer|string # a number in `glnn.devices()`, or part of a name
---@field api? "any"|"es"|"desktop" # OpenGL ES 3.1 or OpenGL 4.3; by default, whichever works
---@field adopt? boolean # work in the host's current context
---@field share? boolean # make a context that shares its objects with the host's current one
---@field limits? "device"|"minimum"
---@field debug? boolean
---@field memory_limit? integer # bytes of buffers and textures
---@field recover? boolean # outlive a reset or a replacement of the GL context, by keeping a copy of what is written

---@class glnn.Limits
---@field invocations integer # in one group
---@field group_size integer[]
---@field groups integer[]
---@field shared_bytes integer
---@field storage_blocks integer
---@field storage_bindings integer # one more than the highest binding of a storage block
---@field images integer
---@field image_bindings integer # one more than the highest binding of an image
---@field outputs integer # storage blocks and images together
---@field samplers integer
---@field uniform_blocks integer
---@field uniform_block_bytes integer
---@field uniform_alignment integer
---@field uniform_components integer
---@field storage_bytes integer
---@field storage_alignment integer
---@field texture_size integer
---@field texture_3d_size integer

---@class glnn.ContextInfo
---@field renderer string
---@field vendor string
---@field version string
---@field api "es"|"desktop"
---@field software boolean
---@field minimum boolean # it keeps to the minimum limits
---@field debug boolean
---@field adopted boolean
---@field shared boolean
---@field memory_limit integer
---@field timestamps boolean # whether `context:timestamp` works
---@field quirks table<string, string> # the workarounds in use, each with its reason
---@field extensions table<string, true>
---@field limits glnn.Limits

---@class glnn.ContextStats
---@field buffers integer # alive
---@field textures integer # alive
---@field programs integer # alive
---@field objects integer # alive, of all kinds
---@field bytes integer # in live buffers and textures
---@field peak_bytes integer
---@field dispatches integer
---@field compiles integer # shaders compiled from source
---@field readbacks integer

---@class glnn.TextureOptions
---@field width integer
---@field height integer
---@field depth? integer # makes it 3-D
---@field channels? integer # makes it 3-D, with a slice for every four
---@field format? glnn.TextureFormat # rgba32f by default
---@field filter? "nearest"|"linear"
---@field cleared? boolean # false leaves its first contents to the driver

---@class glnn.WrapTextureOptions
---@field name integer
---@field width? integer
---@field height? integer
---@field depth? integer # needed for a 3-D texture
---@field format? glnn.TextureFormat
---@field filter? "nearest"|"linear"

---@class glnn.TextureInfo
---@field width integer
---@field height integer
---@field depth? integer # absent in a 2-D texture
---@field format string
---@field filter "nearest"|"linear"
---@field bytes? integer # absent in a host's texture that can only be sampled

---@class glnn.ImportOptions
---@field hardware_buffer? lightuserdata # an AHardwareBuffer
---@field fd? integer # or an opaque descriptor from Vulkan
---@field size integer
---@field offset? integer
---@field allocation_size? integer # of the descriptor's memory; offset + size by default
---@field dedicated? boolean # whether the descriptor's memory is a dedicated allocation
---@field fallback? boolean # give an ordinary buffer if the import fails

---@class glnn.DispatchOptions
---@field program glnn.Program
---@field groups integer[] # one to three counts
---@field bind? table<string, glnn.Buffer|glnn.Texture>
---@field uniforms? table<string, glnn.UniformValue>

---@class glnn.Resource
---@field kind "storage"|"uniform_block"|"sampler"|"image"|"buffer_image"
---@field binding integer
---@field access "read"|"write"|"read_write"
---@field size? integer # a block's least size in bytes
---@field dimensions? integer # a sampler's or image's
---@field format? glnn.TextureFormat # an image's

---@class glnn.Reflection
---@field group_size integer[]
---@field uniforms table<string, { type: string, count: integer }>
---@field resources table<string, glnn.Resource>

---What every core object can do.
---@class glnn.Handle
local Handle = {}

---Lets go of it now; closing again is harmless, and any other use is an error.
function Handle:close() end

---Tells whether it, or its context, is closed.
---@return boolean
function Handle:closed() end

---What belongs to a context.
---@class glnn.Object: glnn.Handle
local Object = {}

---Gives the context that it belongs to.
---@return glnn.Context
function Object:context() end

---A connection to a device, which owns all other objects.
---@class glnn.Context: glnn.Handle
local Context = {}

---Describes the driver, with its limits and extensions.
---@return glnn.ContextInfo
function Context:info() end

---Counts what is alive, and what has been done so far.
---@return glnn.ContextStats
function Context:stats() end

---Gives the table in which glnn keeps this context's caches; its contents are not public.
---@return table
function Context:state() end

---Waits until all queued work is done.
function Context:finish() end

---Gives the driver back what closed and collected objects held, as any other call would.
function Context:collect() end

---Keeps no copy on the host of what is written to some memory, which you will write again after a loss.
---@param memory glnn.Buffer|glnn.Texture # not a view
---@return boolean recovers # if not, it kept none anyway
function Context:forgo_backup(memory) end

---Counts the times that it has recovered from a lost or replaced GL context.
---@return integer losses # those that took computed contents with them
---@return integer replacements # all of them
function Context:losses() end

---Copies what the device has computed to the host, so that a replacement which follows loses nothing.
function Context:save() end

---After a replacement, puts objects back on the device ahead of their next use.
---@param seconds? number # stop after about this long
---@return integer left
function Context:restore(seconds) end

---Starts a thread that compiles shaders for it. That takes a driver with program binaries.
---@return glnn.Compiler
function Context:compiler() end

---Makes a buffer of zeros, or one holding the given bytes.
---@param contents integer|glnn.Bytes # a size, or the bytes
---@param options? { mapped?: boolean, cleared?: boolean } # cleared = false leaves its first contents to the driver
---@return glnn.Buffer
function Context:buffer(contents, options) end

---Makes a texture of zeros.
---@param options glnn.TextureOptions
---@return glnn.Texture
function Context:texture(options) end

---Compiles a compute shader, or loads what `program:binary()` gave.
---@param source glnn.Bytes|{ binary: glnn.Bytes }
---@return glnn.Program
function Context:program(source) end

---Joins a program with its groups, resources and uniforms, ready to run any number of times.
---@param options glnn.DispatchOptions
---@return glnn.Dispatch
function Context:dispatch(options) end

---Records dispatches to be run in one call.
---@param dispatches glnn.Dispatch[]
---@return glnn.List
function Context:list(dispatches) end

---Marks the end of the work queued so far.
---@return glnn.Fence
function Context:fence() end

---Turns on a workaround before any kernel is made, unless `GLNN_QUIRKS` has removed it; not public.
---@param name string
function Context:add_quirk(name) end

---Takes what has been done since those stats out of the running counts; not public.
---@param stats glnn.ContextStats
function Context:restore_counts(stats) end

---Notes when the device finishes the work queued so far, without waiting. It needs `info().timestamps`.
---@return glnn.Timestamp
function Context:timestamp() end

---Borrows a texture of the host's, which glnn never deletes.
---@param options glnn.WrapTextureOptions
---@return glnn.Texture
function Context:wrap_texture(options) end

---Borrows a buffer of the host's, or its first `size` bytes, which glnn never deletes.
---@param options { name: integer, size?: integer }
---@return glnn.Buffer
function Context:wrap_buffer(options) end

---Makes a buffer over an Android hardware buffer or Vulkan memory, with no copy.
---@param options glnn.ImportOptions
---@return glnn.Buffer
function Context:import_buffer(options) end

---@class glnn.ImportTextureOptions
---@field fd integer # of a dma-buf; it stays yours to close
---@field width integer
---@field height integer
---@field fourcc? "AB24"|"AR24"|"XB24"|"XR24"|"GR88"|"R8" # DRM's code for the format; "AB24" is red, green, blue, alpha
---@field stride? integer # bytes from one row to the next
---@field offset? integer
---@field modifier? integer|string # DRM's, as a number or as "0x..."
---@field filter? "nearest"|"linear"

---Makes a texture over one plane of a Linux dma-buf, with no copy.
---@param options glnn.ImportTextureOptions
---@return glnn.Texture
function Context:import_texture(options) end

---Bytes on the device, for a storage or uniform block.
---@class glnn.Buffer: glnn.Object
local Buffer = {}

---Gives its size in bytes.
---@return integer
function Buffer:size() end

---Gives the GL name of the buffer that holds it.
---@return integer
function Buffer:name() end

---Replaces bytes, from `offset` on.
---@param bytes glnn.Bytes
---@param offset? integer
function Buffer:write(bytes, offset) end

---Waits for the work that writes it, and gives its bytes or a range of them.
---@param offset? integer
---@param size? integer
---@return string
function Buffer:read(offset, size) end

---Repeats a pattern, or zeros, over it or a range of it.
---@param pattern? glnn.Bytes
---@param offset? integer
---@param size? integer
function Buffer:fill(pattern, offset, size) end

---Copies another buffer, or a range of one, into it on the device.
---@param source glnn.Buffer
---@param options? { from?: integer, to?: integer, size?: integer }
function Buffer:copy(source, options) end

---Makes a buffer that is a range of this one's memory.
---@param offset? integer
---@param size? integer
---@return glnn.Buffer
function Buffer:view(offset, size) end

---Gives the address at which it stays mapped, or nil if it is not.
---@return lightuserdata?
function Buffer:pointer() end

---Tells whether its memory is wrapped or imported, rather than glnn's own.
---@return boolean
function Buffer:external() end

---A 2-D or 3-D grid of texels, for a sampler or an image.
---@class glnn.Texture: glnn.Object
local Texture = {}

---Gives its size and format.
---@return glnn.TextureInfo
function Texture:info() end

---Gives its GL name.
---@return integer
function Texture:name() end

---Points a wrapped texture at another of the same size and format, as when the host has made it again.
---@param name integer
function Texture:rewrap(name) end

---Replaces all of its texels, given row by row and slice by slice; or a run of a 2-D one's.
---@param bytes glnn.Bytes
---@param offset? integer # in bytes, of the run's first texel
function Texture:write(bytes, offset) end

---Waits for the work that writes it, and gives all of its texels.
---@return string
function Texture:read() end

---A compiled compute shader.
---@class glnn.Program: glnn.Object
local Program = {}

---Sets a uniform for every dispatch that has no value of its own.
---@param name string
---@param value glnn.UniformValue
function Program:set(name, value) end

---Lists its group size, and the uniforms and resources that it uses.
---@return glnn.Reflection
function Program:reflect() end

---Gives a binary that this driver can load again, or nil and the reason.
---@return string? binary
---@return string? reason
function Program:binary() end

---A program with all that it needs to run.
---@class glnn.Dispatch: glnn.Object
local Dispatch = {}

---Queues it, behind the barriers that it needs.
function Dispatch:run() end

---Changes one of its uniforms.
---@param name string
---@param value glnn.UniformValue
function Dispatch:set(name, value) end

---Makes an int uniform grow by this much with each turn of a list's repeated run.
---@param name string
---@param stride integer
function Dispatch:set_stride(name, stride) end

---Says how much work it is, so that the queue is flushed, and it is cut, before the device's watchdog is met.
---@param load number # one work group's share of what may be queued between two flushes
---@param offset? string # an int uniform that the shader adds to its invocations' numbers; without one it is never cut
function Dispatch:set_load(load, offset) end

---Changes one of its resources.
---@param name string
---@param resource glnn.Buffer|glnn.Texture
function Dispatch:bind(name, resource) end

---Changes how many groups it runs.
---@param x integer
---@param y? integer
---@param z? integer
function Dispatch:set_groups(x, y, z) end

---Dispatches in order; `#list` counts them.
---@class glnn.List: glnn.Object
---@operator len: integer
local List = {}

---Queues its dispatches, or those from `first` to `last`, in one call.
---@param first? integer
---@param last? integer
---@param turns? integer # how many times over; once by default
function List:run(first, last, turns) end

---Compiles one shader at a time on another thread. It stops when its context is replaced.
---@class glnn.Compiler: glnn.Object
local Compiler = {}

---Begins on a shader, which takes a compiler that is ready.
---@param source string
---@param bind? table<string, glnn.Buffer|glnn.Texture> # of its dispatch; some drivers compile for their kinds
---@param hurried? boolean # it does not wait to see the machine code in the driver's cache
function Compiler:start(source, bind, hurried) end

---Tells, without waiting, whether it has finished.
---@return boolean
function Compiler:ready() end

---Waits for the shader's binary, for `context:program`. A shader that does not compile gives nil.
---@return string?
function Compiler:result() end

---A point in the queue of work.
---@class glnn.Fence: glnn.Object
local Fence = {}

---Tells, without waiting, whether the work before it is done.
---@return boolean
function Fence:ready() end

---Waits for the work before it, for at most `seconds` if given, and tells whether it is done.
---@param seconds? number
---@return boolean
function Fence:wait(seconds) end

---A moment on the device's clock.
---@class glnn.Timestamp: glnn.Object
local Timestamp = {}

---The device's seconds since an earlier timestamp, or nil while it has not reached this one. A void timing is 0.
---@param earlier glnn.Timestamp
---@param wait? boolean # until it has
---@return number?
function Timestamp:since(earlier, wait) end

---@class glnn.core
---@field version string
local core = {}

---Makes a context: a headless one on the best device, unless the options say otherwise.
---@param options? glnn.ContextOptions
---@return glnn.Context
function core.context(options) end

---Tells whether a context can be made, and if not, why.
---@param options? glnn.ContextOptions # with `adopt` or `share`, it asks about the host's current context
---@return boolean available
---@return string? reason
function core.available(options) end

---Lists the devices that have OpenGL ES 3.1 or OpenGL 4.3, hardware first.
---@return glnn.Device[]
function core.devices() end

---Offers to make the next collection that device memory calls for, or takes that offer back; not public.
---@param offers boolean
---@return boolean is_owed # the previous offer was taken up
function core.defer_collection(offers) end

---Gives seconds on a clock that never goes back.
---@return number
function core.clock() end

---Gives the seconds for which the calling thread has run.
---@return number
function core.thread_clock() end

---On Android, tells where this library was loaded from, and for which of the device's users.
---@return string? path
---@return integer user
function core.android_app() end

---Gives the GL name of the 2-D texture that the host has bound, or 0.
---@return integer
function core.bound_texture() end

---Raises any value, as it is.
---@param problem any
---@return any # never
function core.raise(problem) end

---Gives the workarounds that a device of these names would get, each with its reason.
---@param renderer string
---@param vendor string
---@param changes? string # as GLNN_QUIRKS has them
---@param version? string
---@return table<string, string>
function core.quirks(renderer, vendor, changes, version) end

---Names the kind of a core object, or gives nil for any other value.
---@param value any
---@return "context"|"buffer"|"texture"|"program"|"dispatch"|"list"|"fence"|"timestamp"|"compiler"|nil
function core.type(value) end
