# The checks of the bundles: on Windows under Wine, on an old glibc, on Arm under qemu, and in LÖVE.
WINDOWS_SPECS ?= spec/core spec/store_spec.lua spec/formats spec/tensor spec/platforms spec/given_cases_spec.lua

.PHONY: test-windows test-bundles
test-windows:
	@$(MAKE) bundle PLATFORMS=windows-x86_64
	@$(foreach interpreter,$(INTERPRETERS),$(call cross_make,windows-x86_64,$(interpreter)) -s -j$(JOBS) doubles \
	  $(CROSS)/wine-$(interpreter)/lfs.dll &&) true
	@$(TEST_ENVIRONMENT) INTERPRETERS="$(INTERPRETERS)" xvfb-run -a spec/platforms/windows/check.sh $(WINDOWS_SPECS)

$(CROSS)/wine-%/lfs.dll: $(SOURCES_READY)
	$(MINGW)gcc -O1 -s -w -shared -I$(SOURCES)/$*/src $(SOURCES)/lua-filesystem/src/lfs.c $($*_DLL) -o $@
