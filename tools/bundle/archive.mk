# One bundle. make/bundle.mk has this read after the Makefile, when all the modules are known.
STAGE = $(BINDINGS_BUILD)/bundle
# A library's name holds its target, so that one folder can take every bundle.
BUNDLED_PATTERN ?= $(STAGE)/glnn/glnn-%-$(TARGET).$(SO)
BUNDLED_LIBRARIES = $(BUNDLED_MODULES:%=$(BUNDLED_PATTERN))
BUNDLED_FILES += $(BUNDLED_LIBRARIES) $(addprefix $(STAGE)/,glnn.lua glnn/glnn glnn/README.txt glnn/LICENSES.txt)
ARCHIVE = $(BUNDLES)/glnn-$(VERSION)-$(TARGET).zip

ifneq ($(filter linux-%,$(TARGET)),)
MODULE_LDFLAGS += -Wl,--version-script=tools/bundle/exports.map
endif

.PHONY: bundle-archive
bundle-archive: $(ARCHIVE)

$(subst %,core,$(BUNDLED_PATTERN)): $(BINDINGS_BUILD)/src/bindings/embedding/preload_core.o $(BUILD)/modules.o

$(BUNDLED_LIBRARIES): $(BUNDLED_PATTERN): $$(call objects,$$*)
	@mkdir -p $(@D)
	$(LINK_MODULE) $($*_LIBS)

$(STAGE)/glnn.lua: tools/bundle/glnn.lua src/glnn.h
	@mkdir -p $(@D)
	sed 's/@VERSION@/$(VERSION)/; s/@MODULES@/$(filter-out core,$(BUNDLED_MODULES))/' $< >$@

$(STAGE)/glnn/glnn: bin/glnn
	@mkdir -p $(@D)
	$(call command,$(lastword $(subst -, ,$(TARGET))),dofile(arg[0]:gsub("[^/\\]*$$", "") .. "../glnn.lua")) >$@
	chmod 755 $@

$(STAGE)/glnn/README.txt: tools/bundle/README.txt
	install -D -m 644 $< $@

$(STAGE)/glnn/LICENSES.txt: $(SOURCES)/LICENSES.txt
	install -D -m 644 $< $@

$(ARCHIVE): $(BUNDLED_FILES)
	@mkdir -p $(@D)
	rm -f $@
	cd $(STAGE) && zip -qX $(abspath $@) $(^:$(STAGE)/%=%)
	@echo $@
