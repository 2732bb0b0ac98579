# glnn.sndfile: sound files. Bundles leave it out, since games decode their own.
MODULES += sndfile
sndfile_SOURCES = $(wildcard src/audio/*.c src/bindings/audio/*.c)
sndfile_LIBS = -lsndfile

# The scene in examples/gatekeeper, whose first lines say where to get MODELS. LÖVE runs LuaJIT.
.PHONY: gatekeeper
ifneq ($(notdir $(LUA)),luajit)
gatekeeper:
	$(MAKE) LUA=luajit $@
else
gatekeeper: build
	love examples/gatekeeper $(MODELS)
endif

# MODELS is a Whisper folder and a Piper voice.
.PHONY: bench-speech
bench-speech: build
	$(LUA) bench/speech.lua $(MODELS)
