# The linters and formatters. stylua and lua-language-server are not in Debian; docs/testing.md says where they are.
CODE_FOLDERS = $(wildcard bench examples lua spec src tools)
C_FILES = $(sort $(shell find $(CODE_FOLDERS) -name '*.[ch]'))
WINDOWS_C_FILES = $(wildcard src/platform/windows/*.c spec/double/windows/*.c)
export PATH := $(CURDIR)/build/linters/bin:$(PATH)

.PHONY: lint lint-lua lint-types lint-c lint-shell format
lint: lint-lua lint-types lint-c lint-shell

lint-lua:
	luacheck --quiet $(CODE_FOLDERS) $(wildcard *.rockspec) .luacheckrc
	stylua --check $(CODE_FOLDERS)

lint-types:
	lua-language-server --check=lua --configpath="$(CURDIR)/.luarc.json" --checklevel=Warning \
	  --logpath=build/language-server --metapath=build/language-server/meta

lint-c: $(BUILD)/formats/onnx.pb-c.h
	@clang-format --dry-run --Werror $(C_FILES)
	@printf '%s\n' $(filter-out $(WINDOWS_C_FILES),$(filter %.c,$(C_FILES))) | xargs -P $(JOBS) -I {} clang-tidy --quiet {} -- $(REQUIRED_CFLAGS) \
	  -fno-caret-diagnostics -DFUZZED_READER='"onnx"' $(MODULES_MACRO) $$(pkg-config --cflags sdl2)
	@printf '%s\n' $(WINDOWS_C_FILES) | xargs -P $(JOBS) -I {} clang-tidy --quiet {} -- $(REQUIRED_CFLAGS) \
	  -fno-caret-diagnostics --target=x86_64-w64-mingw32 -idirafter /usr/include -idirafter /usr/include/x86_64-linux-gnu

lint-shell:
	shellcheck .ci/run $(shell find $(CODE_FOLDERS) -name '*.sh')

format:
	stylua $(CODE_FOLDERS)
	@clang-format -i $(C_FILES)
