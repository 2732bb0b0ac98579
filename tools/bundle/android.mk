# What an Android bundle does differently. make/bundle.mk has this read before archive.mk. See docs/android.md.
INTERPRETER = $(lastword $(subst -, ,$(TARGET)))
ABI = $(TARGET:android-%-$(INTERPRETER)=%)
# Gradle packs jniLibs as it is, and the installer extracts only names that begin with lib.
BUNDLED_PATTERN = $(BINDINGS_BUILD)/bundle/jniLibs/$(ABI)/libglnn-%-$(INTERPRETER).so

# Android's loader looks for a module's symbols only in the libraries that it names, and in theirs. In LÖVE 11
# liblove.so holds LuaJIT, and in 12 it leads to it.
ANDROID_LUA_LIBRARY ?= $(if $(filter luajit,$(INTERPRETER)),liblove.so,liblua.so)
LUA_STUB = $(BINDINGS_BUILD)/stubs/$(ANDROID_LUA_LIBRARY)
LUA_HEADERS = $(addprefix $(SOURCES)/$(INTERPRETER)/src/,lua.h lauxlib.h)

MODULE_LDFLAGS += -Wl,-soname,$(@F) -Wl,--no-undefined -Wl,-z,max-page-size=16384

# To link against, it needs only the name and the functions' names.
$(LUA_STUB): $(LUA_HEADERS)
	@mkdir -p $(@D)
	sed -nE 's/^LUA(LIB)?_API[^(]*[ *(](luaL?_\w+)\)? *\(.*/void \2(void) {}/p' $^ | sort -u | \
	  $(CC) -shared -nostdlib -fPIC -x c - -Wl,-soname,$(@F) -o $@

# Linked again each time, in case the last was for another ANDROID_LUA_LIBRARY.
.PHONY: $(LUA_STUB)
$(BUNDLED_MODULES:%=$(BUNDLED_PATTERN)): $(LUA_STUB)

# For C hosts: the static library, with the readers' libraries inside it.
STATIC = $(BINDINGS_BUILD)/bundle/static
BUNDLED_FILES = $(STATIC)/glnn.h $(STATIC)/$(ABI)/libglnn-$(INTERPRETER).a
MODULES := $(BUNDLED_MODULES)

$(STATIC)/glnn.h: src/glnn.h
	install -D -m 644 $< $@

$(STATIC)/$(ABI)/libglnn-$(INTERPRETER).a: $(call objects,$(MODULES)) $(EMBEDDING_OBJECTS) $(BUILD)/modules.o \
  $(wildcard $(BUILD)/lib/*.a)
	@mkdir -p $(@D)
	rm -f $@ && $(AR) qcsL $@ $^
