# One bundle. make/bundle.mk has this read after the Makefile, when all the modules are known.
# A library's name holds its target, so that one folder can take every bundle.
STAGE = $(BINDINGS_BUILD)/bundle
BUNDLED_FILES = $(BUNDLED_MODULES:%=$(STAGE)/glnn/glnn-%-$(TARGET).$(SO))
ARCHIVE = build/bundles/glnn-$(VERSION)-$(TARGET).zip

.PHONY: bundle-archive
bundle-archive: $(ARCHIVE)

$(STAGE)/glnn/glnn-core-$(TARGET).$(SO): $(BINDINGS_BUILD)/src/bindings/embedding/preload_core.o $(BUILD)/modules.o

$(BUNDLED_FILES): $(STAGE)/glnn/glnn-%-$(TARGET).$(SO): $$(call objects,$$*)
	@mkdir -p $(@D)
	$(LINK_MODULE) $($*_LIBS)

$(ARCHIVE): $(BUNDLED_FILES) tools/bundle/glnn.lua tools/bundle/README.txt bin/glnn $(SOURCES_READY)
	@mkdir -p $(@D)
	sed 's/@VERSION@/$(VERSION)/; s/@MODULES@/$(filter-out core,$(BUNDLED_MODULES))/' tools/bundle/glnn.lua >$(STAGE)/glnn.lua
	cp tools/bundle/README.txt $(SOURCES)/LICENSES.txt $(STAGE)/glnn
	$(call command,$(lastword $(subst -, ,$(TARGET))),dofile(arg[0]:gsub("[^/\\]*$$", "") .. "../glnn.lua")) >$(STAGE)/glnn/glnn
	chmod 755 $(STAGE)/glnn/glnn
	rm -f $@
	cd $(STAGE) && zip -qX $(abspath $@) glnn.lua glnn/glnn glnn/*.$(SO) glnn/*.txt
	@echo $@
