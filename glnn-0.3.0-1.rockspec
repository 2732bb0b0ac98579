rockspec_format = "3.0"
package = "glnn"
version = "0.3.0-1"

-- `luarocks make` builds the checkout and ignores this. For `luarocks build`, put your clone's URL here.
source = { url = "git+file:///path/to/glnn" }

description = {
  summary = "Neural-network inference on OpenGL ES 3.1 and OpenGL 4.3 compute shaders",
  detailed = "Runs ONNX, TFLite, safetensors and GGUF models, and your own shaders, headless or inside a game.",
  license = "MIT",
}

supported_platforms = { "linux", "windows" }

-- 5.1 stands for LuaJIT 2.1.
dependencies = { "lua >= 5.1, ~= 5.2, ~= 5.3, < 5.5" }

external_dependencies = {
  CRYPTO = { header = "openssl/evp.h", library = "crypto" },
  CURL = { library = "curl" }, -- Debian keeps its headers with the compiler's own
  FFMPEG = { library = "avformat" }, -- pkg-config finds its headers
  GLES = { header = "GLES3/gl31.h" },
  JANSSON = { header = "jansson.h", library = "jansson" },
  JPEG = { header = "jpeglib.h", library = "jpeg" },
  PCRE2 = { header = "pcre2.h", library = "pcre2-8" },
  PNG = { header = "png.h", library = "png" },
  PROTOBUF_C = { header = "protobuf-c/protobuf-c.h", library = "protobuf-c", program = "protoc-c" },
  UTF8PROC = { header = "utf8proc.h", library = "utf8proc" },
  XXHASH = { header = "xxhash.h" },
  ZLIB = { header = "zlib.h", library = "z" },
  platforms = { unix = { EDIT = { header = "editline/readline.h" }, EGL = { header = "EGL/egl.h" } } },
}

local includes = "-I$(GLES_INCDIR) -I$(JANSSON_INCDIR) -I$(JPEG_INCDIR) -I$(PCRE2_INCDIR) -I$(PNG_INCDIR)"
  .. " -I$(PROTOBUF_C_INCDIR) -I$(UTF8PROC_INCDIR) -I$(XXHASH_INCDIR) -I$(ZLIB_INCDIR) -I$(CRYPTO_INCDIR)"

build = {
  type = "make",
  -- What an earlier build left may be for another interpreter.
  build_target = "--always-make build",
  install_target = "install-modules",
  variables = {
    BUILD = "build/rock",
    LUA = "$(LUA)",
    CFLAGS = "$(CFLAGS)",
    LUA_CFLAGS = "-I$(LUA_INCDIR)",
    CPPFLAGS = includes,
    LDFLAGS = "-L$(JANSSON_LIBDIR) -L$(JPEG_LIBDIR) -L$(PCRE2_LIBDIR) -L$(PNG_LIBDIR) -L$(PROTOBUF_C_LIBDIR)"
      .. " -L$(FFMPEG_LIBDIR) -L$(UTF8PROC_LIBDIR) -L$(ZLIB_LIBDIR) -L$(CURL_LIBDIR) -L$(CRYPTO_LIBDIR)",
    LUADIR = "$(LUADIR)",
    CMODDIR = "$(LIBDIR)",
  },
  platforms = {
    unix = { variables = { CPPFLAGS = includes .. " -I$(EDIT_INCDIR) -I$(EGL_INCDIR)" } },
    windows = { variables = { LUA_LIBS = "$(LUA_LIBDIR)/$(LUALIB)" } },
  },
  install = { bin = { glnn = "bin/glnn" } },
  copy_directories = {},
}
