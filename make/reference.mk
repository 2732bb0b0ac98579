# The reference, from the annotations: a module for glnn.help, and docs/reference.md.
ANNOTATED = $(LUA_SOURCES)

$(BUILD)/glnn/reference.lua $(BUILD)/reference.md: tools/reference.lua $(wildcard tools/reference/*.lua) $(ANNOTATED)
	@mkdir -p $(@D)
	@$(LUA) $< $@ $(ANNOTATED)

.PHONY: reference check-reference

reference: $(BUILD)/reference.md
	cp $< docs/reference.md

check-reference: $(BUILD)/reference.md
	@diff docs/reference.md $< || { echo "docs/reference.md is stale: run make reference"; exit 1; }
