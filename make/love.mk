# The LÖVE examples, and `make test-love`, which checks the first and glnn.love under Xvfb. LÖVE runs LuaJIT.
LOVE_MODEL = examples/love/upscaler.glnn
LOVE_GAME = $(wildcard examples/love/*.lua) $(LOVE_MODEL)

.PHONY: love gestures test-love love-archives
ifneq ($(notdir $(LUA)),luajit)
love gestures test-love love-archives:
	$(MAKE) LUA=luajit $@
else
love: love-archives
	love $(BUILD)/game.love

gestures: build
	love examples/$@

test-love: love-archives
	XDG_CACHE_HOME="$(CURDIR)/build" XDG_DATA_HOME="$(abspath $(BUILD))/game_data" \
	  GLNN_LOVE_ARCHIVE=$(BUILD)/game_spec.love LUA_PATH="./?.lua;$$LUA_PATH" \
	  xvfb-run -a -s "-screen 0 1280x800x24" $(LUA) "$$(command -v busted)" --tags=love \
	  spec/love_spec.lua spec/love_paths_spec.lua spec/gatekeeper_spec.lua spec/docs $(ARGS)

# An archive holds the game, its model and glnn's Lua layer. In the specs' one, their main.lua drives the game's.
love-archives: $(LOVE_MODEL)
	rm -rf $(BUILD)/game $(BUILD)/game_data $(BUILD)/game.love $(BUILD)/game_spec.love
	mkdir -p $(BUILD)/game $(BUILD)/game_data
	cp -R $(LOVE_GAME) lua/glnn $(BUILD)/game
	cp $(GENERATED_MODULES) $(BUILD)/game/glnn
	cd $(BUILD)/game && zip -qr ../game.love . && mv main.lua game.lua
	cp -R spec/love/*.lua spec/fixtures/language_models/llama $(BUILD)/game
	cd $(BUILD)/game && zip -qr ../game_spec.love .
endif

$(LOVE_MODEL): examples/upscaler/upscaler.onnx build
	$(LUA) -e 'require("glnn").load("$<"):save("$@")'
