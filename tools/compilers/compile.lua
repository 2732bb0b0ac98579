-- Usage, through driver.sh: compile.lua FILE...
-- Has the driver compile each compute shader, and writes what it says of one, its listing too, to FILE.log.
local ffi = require "ffi"

ffi.cdef [[
  void *eglGetPlatformDisplay(unsigned platform, void *display, const void *attributes);
  unsigned eglInitialize(void *display, int *major, int *minor);
  void *eglCreateContext(void *display, void *config, void *share, const int *attributes);
  unsigned eglMakeCurrent(void *display, void *draw, void *read, void *context);
  const char *glGetString(unsigned name);
  void glDebugMessageControl(unsigned source, unsigned type, unsigned severity, int count, void *ids, bool enabled);
  void glDebugMessageCallback(void (*callback)(unsigned, unsigned, unsigned, unsigned, int, const char *), void *user);
  void glEnable(unsigned capability);
  unsigned glCreateShaderProgramv(unsigned type, int count, const char **sources);
  void glGetProgramiv(unsigned program, unsigned name, int *value);
  void glGetProgramInfoLog(unsigned program, int capacity, int *length, char *text);
  void glUseProgram(unsigned program);
  void glDispatchCompute(unsigned x, unsigned y, unsigned z);
  int creat(const char *path, unsigned mode);
  int dup2(int from, int to);
  int fflush(void *stream);
  void _exit(int status);
]]

-- The driver calls back, which compiled traces do not allow.
require("jit").off()

local egl, gl = ffi.load "libEGL.so.1", ffi.load "libGLESv2.so.2"

local EGL = { SURFACELESS = 0x31DD, MAJOR_VERSION = 0x3098, MINOR_VERSION = 0x30FB, DEBUG = 0x31B0, NONE = 0x3038 }
local GL =
  { RENDERER = 0x1F01, VERSION = 0x1F02, ANY = 0x1100, SYNCHRONOUS = 0x8242, COMPUTE = 0x91B9, LINKED = 0x8B82 }

local function open_context()
  local display = egl.eglGetPlatformDisplay(EGL.SURFACELESS, nil, nil)
  assert(egl.eglInitialize(display, nil, nil) ~= 0, "the driver did not start")
  local wanted = ffi.new("int[7]", EGL.MAJOR_VERSION, 3, EGL.MINOR_VERSION, 1, EGL.DEBUG, 1, EGL.NONE)
  local context = egl.eglCreateContext(display, nil, nil, wanted)
  assert(context ~= nil and egl.eglMakeCurrent(display, nil, nil, context) ~= 0, "the driver has no OpenGL ES 3.1")
  gl.glEnable(GL.SYNCHRONOUS)
  gl.glDebugMessageControl(GL.ANY, GL.ANY, GL.ANY, 0, nil, true)
  gl.glDebugMessageCallback(function(_, _, _, _, _, message) print(ffi.string(message)) end, nil)
end

-- Some drivers list to standard output and some to standard error.
local function send_output_to(path)
  ffi.C.fflush(nil)
  local descriptor = ffi.C.creat(path, tonumber("644", 8))
  assert(ffi.C.dup2(descriptor, 1) >= 0 and ffi.C.dup2(descriptor, 2) >= 0, path)
end

local function compile(source)
  local program = gl.glCreateShaderProgramv(GL.COMPUTE, 1, ffi.new("const char *[1]", { source }))
  local linked, log = ffi.new "int[1]", ffi.new "char[4096]"
  gl.glGetProgramiv(program, GL.LINKED, linked)
  gl.glGetProgramInfoLog(program, ffi.sizeof(log), nil, log)
  print(ffi.string(log))
  -- AMD's driver compiles on another thread, which only a dispatch waits for.
  if linked[0] ~= 0 and os.getenv "AMD_DEBUG" then
    gl.glUseProgram(program)
    gl.glDispatchCompute(1, 1, 1)
  end
end

open_context()
print(ffi.string(gl.glGetString(GL.RENDERER)) .. ", " .. ffi.string(gl.glGetString(GL.VERSION)))
for _, path in ipairs(arg) do
  local file = assert(io.open(path))
  send_output_to(path .. ".log")
  compile(file:read "*a")
  file:close()
end

-- A driver on a stand-in device may hang while it shuts down.
ffi.C.fflush(nil)
ffi.C._exit(0)
