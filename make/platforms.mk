# The checks of the bundles: on Windows under Wine, on an old glibc, on Arm under qemu, in other hosts, and for Android.
WINDOWS_SPECS ?= spec/core spec/store_spec.lua spec/formats spec/tensor spec/platforms spec/given_cases_spec.lua

.PHONY: test-windows test-windows-love test-bundles test-hosts test-android
test-windows:
	@$(MAKE) bundle PLATFORMS=windows-x86_64
	@$(foreach interpreter,$(INTERPRETERS),$(call cross_make,windows-x86_64,$(interpreter)) -s -j$(JOBS) portable-doubles \
	  $(CROSS)/wine-$(interpreter)/lfs.dll &&) true
	@rm -f $(CROSS)/windows-x86_64/glnn/*.dll # they may be for the other interpreter
	@$(call cross_make,windows-x86_64,$(firstword $(INTERPRETERS))) -s install-modules MODULES="$(BUNDLED_MODULES)" \
	  DESTDIR= LUADIR=$(CROSS)/installed CMODDIR=$(CROSS)/installed
	@$(TEST_ENVIRONMENT) VERSION=$(VERSION) INTERPRETERS="$(INTERPRETERS)" xvfb-run -a spec/platforms/windows/check.sh $(WINDOWS_SPECS)

WINDOWS_LOVE = $(CROSS)/love/bin/love.exe

test-windows-love: examples/love/upscaler.glnn $(WINDOWS_LOVE)
	@$(MAKE) bundle PLATFORMS=windows-x86_64 INTERPRETERS=luajit
	@$(TEST_ENVIRONMENT) xvfb-run -a -s "-screen 0 1280x800x24" spec/platforms/windows/love.sh $(dir $(WINDOWS_LOVE)) \
	  $(BUNDLES)/glnn-$(VERSION)-windows-x86_64-luajit.zip

$(WINDOWS_LOVE): | $(luajit_DLL)
	@mkdir -p $(CROSS)/love
	@$(MAKE) -s -j$(JOBS) -C $(CROSS)/love -f $(CURDIR)/spec/platforms/windows/love.mk CHECKOUT=$(CURDIR) \
	  SOURCES=$(abspath $(SOURCES)) LUA_DLL=$(abspath $(luajit_DLL))

$(CROSS)/wine-%/lfs.dll: $(SOURCES_READY)
	$(MINGW)gcc -O1 -s -w -shared -I$(SOURCES)/$*/src $(SOURCES)/lua-filesystem/src/lfs.c $($*_DLL) -o $@

OLD_GLIBC = $(CROSS)/glibc-2.17/x86_64-conda-linux-gnu/sysroot
OLD_LUA = $(CROSS)/glibc-2.17/lua5.4
ARM_ROOT = $(CROSS)/debian-arm64

test-bundles: bundle examples/love/upscaler.glnn
	@$(MAKE) -s -j$(JOBS) $(OLD_LUA) $(ARM_ROOT)
	@$(TEST_ENVIRONMENT) VERSION=$(VERSION) spec/platforms/bundles/check.sh $(OLD_GLIBC) $(OLD_LUA) $(ARM_ROOT)

test-hosts:
	@$(MAKE) bundle PLATFORMS=linux-x86_64 INTERPRETERS=luajit
	@$(TEST_ENVIRONMENT) spec/platforms/bundles/hosts.sh $(BUNDLES)/glnn-$(VERSION)-linux-x86_64-luajit.zip

$(OLD_GLIBC):
	micromamba create -qy -p "$(CURDIR)/$(CROSS)/glibc-2.17" -c conda-forge sysroot_linux-64=2.17

$(OLD_LUA): | $(OLD_GLIBC) $(SOURCES_READY) $(ZIG)
	$(ZIG) cc -target x86_64-linux-gnu.2.17 -O1 -s -rdynamic -DLUA_USE_LINUX \
	  $$(ls $(SOURCES)/lua5.4/src/*.c | grep -v /luac.c) -o $@

# Debian's interpreters and Mesa for Arm, with all that they need, unpacked for qemu.
$(ARM_ROOT):
	tools/debian.sh arm64 install --download-only --no-install-recommends lua5.4 luajit libegl1 libgl1-mesa-dri
	for package in build/apt/arm64/archives/*.deb; do dpkg -x $$package $@.part || exit; done
	mv $@.part $@

# The bundles of a stand-in NDK cannot run, so they are kept apart from real ones.
STAND_IN = $(CROSS)/android-check
STAND_IN_NDK = $(STAND_IN)/ndk/toolchains

test-android: $(STAND_IN_NDK) $(EMBEDDERS)/camera_host
	@$(MAKE) bundle NDK=$(STAND_IN)/ndk PLATFORMS="$(ANDROID_PLATFORMS)" CROSS=$(STAND_IN) SOURCES=$(SOURCES) \
	  BUNDLES=$(STAND_IN)/bundles
	@spec/platforms/android/check.sh $(STAND_IN)/bundles/glnn-$(VERSION)-*.zip
	@$(TEST_ENVIRONMENT) $(EMBEDDERS)/camera_host | xargs | grep -x '3 2 1' >/dev/null
	@echo "ok  the camera's example tells red, green and blue"

$(STAND_IN_NDK): spec/platforms/android/ndk.sh spec/platforms/android/imports.txt $(SOURCES_READY) | $(ZIG)
	$(if $(filter $(SOURCES_READY),$?),rm -rf $(STAND_IN))
	$< $(@D) $(ZIG)

$(EMBEDDERS)/camera_host: spec/platforms/android/camera_host.c examples/android/camera.c $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK_HOST) $(REQUIRED_CFLAGS) $(formats_LIBS) $(GL_LIBS) -Wl,--wrap=eglGetProcAddress
