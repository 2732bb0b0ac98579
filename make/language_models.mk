# Language models. MODEL is a GGUF file or, for the scene, a Hugging Face folder too.
.PHONY: character bench-text

# LÖVE runs LuaJIT.
ifneq ($(notdir $(LUA)),luajit)
character:
	$(MAKE) LUA=luajit $@
else
character: build
	love examples/character $(MODEL)
endif

# LLAMA_BENCH, if given, is the path of llama.cpp's llama-bench, built with Vulkan.
bench-text: build
	$(LUA) bench/text.lua $(MODEL) $(LLAMA_BENCH)
