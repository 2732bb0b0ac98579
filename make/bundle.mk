# `make setup bundle` writes an archive for each platform and interpreter to build/bundles. See docs/platforms.md.
# With NDK, the folder of an Android NDK, the platforms include Android's.
ANDROID_PLATFORMS = android-arm64-v8a android-armeabi-v7a android-x86_64
PLATFORMS ?= windows-x86_64 linux-x86_64 linux-aarch64 $(if $(NDK),$(ANDROID_PLATFORMS))
BUNDLES = build/bundles
INTERPRETERS ?= lua5.4 luajit
CROSS = build/cross
SOURCES = $(CROSS)/sources
# Named by the script's contents, since a checkout changes its time and all that follows takes minutes.
SOURCES_READY = $(SOURCES)/ready-$(firstword $(shell cksum tools/bundle/sources.sh))
MINGW = x86_64-w64-mingw32-
# Zig's C compiler links against any glibc's symbols, for any processor.
ZIG_VERSION = 0.13.0
ZIG = $(CURDIR)/$(CROSS)/zig-$(ZIG_VERSION)/ziglang/zig
export ZIG_GLOBAL_CACHE_DIR = $(CURDIR)/$(CROSS)/zig-cache
export ZIG_LOCAL_CACHE_DIR = $(ZIG_GLOBAL_CACHE_DIR)

windows-x86_64_TOOLS = CC=$(MINGW)gcc AR=$(MINGW)ar
linux-x86_64_TOOLS = CC="$(ZIG) cc -target x86_64-linux-gnu.2.17" AR="$(ZIG) ar"
linux-aarch64_TOOLS = CC="$(ZIG) cc -target aarch64-linux-gnu.2.17" AR="$(ZIG) ar"

# API level 21 is Android 5, the first with OpenGL ES 3.1.
NDK_TOOLS = $(or $(firstword $(wildcard $(abspath $(NDK))/toolchains/llvm/prebuilt/*/bin)), \
  $(error Android's bundles need NDK=FOLDER, with toolchains/llvm/prebuilt inside; got '$(NDK)'))
android_tools = CC="$(NDK_TOOLS)/clang --target=$(1)21" AR=$(NDK_TOOLS)/llvm-ar
android-arm64-v8a_TOOLS = $(call android_tools,aarch64-linux-android)
android-armeabi-v7a_TOOLS = $(call android_tools,armv7a-linux-androideabi)
android-x86_64_TOOLS = $(call android_tools,x86_64-linux-android)

lua5.4_DLL = $(CROSS)/wine-lua5.4/lua54.dll
luajit_DLL = $(CROSS)/wine-luajit/lua51.dll

# $(call cross_make,PLATFORM,INTERPRETER): only the bindings include Lua's headers, so the rest is compiled once.
cross_make = $(MAKE) $($(1)_TOOLS) TARGET=$(1)-$(2) BUILD=$(CROSS)/$(1) BINDINGS_BUILD=$(CROSS)/$(1)/$(2) \
  CFLAGS="-O2 -g0" CPPFLAGS="-isystem $(SOURCES)/include -DPCRE2_STATIC -DUTF8PROC_STATIC" \
  LDFLAGS="-L$(CROSS)/$(1)/lib -s -Wl,--gc-sections" LUA_CFLAGS=-I$(SOURCES)/$(2)/src LUA_LIBS=$($(2)_DLL)

.PHONY: bundle $(PLATFORMS:%=bundle-%)
bundle:
	@$(MAKE) -j$(JOBS) $(PLATFORMS:%=bundle-%)

bundle-windows-x86_64: $(foreach interpreter,$(INTERPRETERS),$($(interpreter)_DLL))
bundle-linux-x86_64 bundle-linux-aarch64: $(ZIG)

$(PLATFORMS:%=bundle-%): bundle-%: $(SOURCES_READY)
	@$(MAKE) -s -C $(SOURCES) -f $(CURDIR)/tools/bundle/libraries.mk $($*_TOOLS) OUT=$(CURDIR)/$(CROSS)/$*/lib
	@+$(foreach interpreter,$(INTERPRETERS),$(call cross_make,$*,$(interpreter)) -s \
	  -f Makefile $(if $(filter android-%,$*),-f tools/bundle/android.mk) -f tools/bundle/archive.mk bundle-archive &&) true

$(SOURCES_READY):
	rm -rf $(CROSS)/*/lib
	tools/bundle/sources.sh $(@D)
	touch $@

$(ZIG):
	python3 -m pip install --quiet --no-compile --root-user-action=ignore --target $(CROSS)/zig-$(ZIG_VERSION) \
	  ziglang==$(ZIG_VERSION)

# A DLL names the library that it takes Lua from. These have the usual names, and their interpreters run the specs.
$(lua5.4_DLL): $(SOURCES_READY)
	@mkdir -p $(@D)
	$(MINGW)gcc -O1 -s -shared -DLUA_BUILD_AS_DLL $$(ls $(SOURCES)/lua5.4/src/*.c | grep -v '/luac\?\.c') -o $@
	$(MINGW)gcc -O1 -s $(SOURCES)/lua5.4/src/lua.c $@ -o $(@D)/lua5.4.exe

$(luajit_DLL): $(SOURCES_READY)
	@mkdir -p $(@D)
	@$(MAKE) -s -C $(SOURCES)/luajit/src MAKEOVERRIDES= HOST_CC=gcc CROSS=$(MINGW) TARGET_SYS=Windows CCOPT=-O1 CCDEBUG= \
	  CCWARN=-w >/dev/null
	cp $(SOURCES)/luajit/src/luajit.exe $(SOURCES)/luajit/src/lua51.dll $(@D)
