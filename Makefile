# `make setup demo` and `make setup test` work on a bare Debian; docs/install.md and docs/testing.md have the rest.
# `make LUA=luajit ...` builds for, and runs on, LuaJIT. `make V=1 ...` prints whole commands.
LUA ?= lua5.4
CFLAGS ?= -O2 -g
BUILD ?= build/$(notdir $(LUA))
# Where the objects that depend on the interpreter go.
BINDINGS_BUILD ?= $(BUILD)
# Ask the system only from recipes, never while make reads these files: `setup` may not have run yet.
LUA_CFLAGS ?= $(shell pkg-config --cflags $(notdir $(LUA)))
LUA_LIBS ?= $(shell pkg-config --libs $(notdir $(LUA)))

VERSION := $(shell sed -n 's/^.define GLNN_VERSION "\(.*\)"/\1/p' src/glnn.h)
MACHINE := $(shell $(CC) -dumpmachine 2>/dev/null)
# The folder of src/platform to build with: posix or windows.
SYSTEM ?= $(if $(findstring -windows,$(MACHINE))$(findstring -mingw,$(MACHINE)),windows,posix)

# $(call short,WORD) begins a recipe, which then prints only that word and its file; nothing under `make -s`.
IS_SILENT := $(findstring s,$(firstword -$(MAKEFLAGS)))
short = $(if $(filter 1,$(V)),,@$(if $(IS_SILENT),,echo "$(1) $(patsubst $(BUILD)/%,%,$@)" &&))

# Kept apart from CFLAGS, which a caller may replace.
REQUIRED_CFLAGS = -std=c11 -D_XOPEN_SOURCE=700 -D_FILE_OFFSET_BITS=64 -Wall -Wextra -fPIC -fvisibility=hidden -Isrc \
  -I$(BUILD) $(LUA_CFLAGS)
# Unloading a driver with a live display leaks its threads, so the modules stay once loaded.
ifeq ($(SYSTEM),windows)
SO = dll
MODULE_LDFLAGS = -shared -static-libgcc
MODULE_LIBS = $(LUA_LIBS)
SYSTEM_LIBS = -lgdi32
else
SO = so
MODULE_LDFLAGS = -shared -Wl,-z,nodelete
SYSTEM_LIBS = -ldl -pthread
endif
LINK_MODULE = $(call short,link) $(CC) $(MODULE_LDFLAGS) $(CFLAGS) $(LDFLAGS) $^ -o $@ $(MODULE_LIBS)
# For programs that call GL themselves. glnn finds the driver at run time.
GL_LIBS = -lEGL -lGLESv2

# A file in make/ adds the native module glnn.NAME with these same lines, and NAME_GENERATED for any objects that it
# compiles itself. The module is then built, installed, and put in the rock and the static library.
MODULES = core
BUNDLED_MODULES = core
core_SOURCES = $(wildcard $(foreach folder,gl array store bindings platform platform/$(SYSTEM),src/$(folder)/*.c))
core_LIBS = $(SYSTEM_LIBS) -lm

SHARED_SOURCES = src/error.c src/bindings/support.c
# $(call objects,MODULE...)
objects = $(sort $(foreach name,$(1),$(call objects_of,$(SHARED_SOURCES) $($(name)_SOURCES)) $($(name)_GENERATED)))
objects_of = $(patsubst %.c,$(BUILD)/%.o,$(patsubst src/bindings/%.c,$(BINDINGS_BUILD)/src/bindings/%.o,$(1)))
NATIVE_MODULES = $(MODULES:%=$(BUILD)/glnn/%.$(SO))
LUA_SOURCES := $(sort $(shell find lua -name '*.lua'))
GENERATED_MODULES = $(addprefix $(BUILD)/glnn/,shaders.lua reference.lua fingerprint.lua)

export LUA_PATH = $(CURDIR)/lua/?.lua;$(CURDIR)/lua/?/init.lua;$(abspath $(BUILD))/?.lua;;
export LUA_CPATH = $(abspath $(BUILD))/?.so;;
MAKEFLAGS += --no-print-directory

.DELETE_ON_ERROR:
.SECONDEXPANSION:
.PHONY: build setup demo clean
build: $$(NATIVE_MODULES) $(GENERATED_MODULES)

COMPILE = $(call short,cc) mkdir -p $(@D) && $(CC) $(REQUIRED_CFLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/%.o: %.c
	$(COMPILE)

$(BINDINGS_BUILD)/%.o: %.c
	$(COMPILE)

$(BUILD)/glnn/shaders.lua: tools/embed_shaders.lua $(wildcard shaders/*.glsl shaders/*/*.glsl)
	@mkdir -p $(@D)
	$(call short,embed) $(LUA) $< $@ $(filter %.glsl,$^)

# Tells builds apart, so that none takes another's plans from the cache.
$(BUILD)/glnn/fingerprint.lua: $(LUA_SOURCES) $(BUILD)/glnn/shaders.lua $(sort $(wildcard src/array/*.c src/formats/*.c))
	@echo "return '$(VERSION) $$(cat $^ | cksum)'" >$@

# Installs what the goals after it need; alone, what `test` needs.
setup:
	@tools/setup.sh $(notdir $(LUA)) $(or $(filter-out setup,$(MAKECMDGOALS)),test)

ifneq ($(filter setup clean,$(MAKECMDGOALS)),)
.NOTPARALLEL:
endif

demo: build
	$(LUA) examples/upscale.lua

clean:
	rm -rf build

include $(sort $(wildcard make/*.mk))

$(NATIVE_MODULES): $(BUILD)/glnn/%.$(SO): $$(call objects,$$*)
	@mkdir -p $(@D)
	$(LINK_MODULE) $($*_LIBS)

-include $(patsubst %.o,%.d,$(call objects,$(MODULES)))
