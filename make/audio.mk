# glnn.ffmpeg: sound files. Bundles leave it out, since games decode their own.
MODULES += ffmpeg
ffmpeg_SOURCES = $(wildcard src/audio/*.c src/bindings/audio/*.c) src/store/bytes.c src/platform/$(SYSTEM)/files.c
ffmpeg_LIBS = -lavformat -lavcodec -lswresample -lavutil

# Some distributions keep FFmpeg's headers in a folder of their own.
FFMPEG_CFLAGS ?= $(shell pkg-config --silence-errors --cflags libavformat)
$(BUILD)/src/audio/%.o $(BINDINGS_BUILD)/src/bindings/audio/%.o: REQUIRED_CFLAGS += $(FFMPEG_CFLAGS)

# libFuzzer on the decoder; make/formats.mk has the settings. FFmpeg itself is not instrumented.
.PHONY: fuzz-sound
fuzz: fuzz-sound

fuzz-sound:
	@mkdir -p $(FUZZ_BUILD)/corpus/sound
	clang $(REQUIRED_CFLAGS) $(FFMPEG_CFLAGS) $(FUZZ_CFLAGS) -fsanitize=fuzzer spec/fuzz/sound.c src/error.c \
	  $(filter-out src/bindings/%,$(ffmpeg_SOURCES)) $(ffmpeg_LIBS) -o $(FUZZ_BUILD)/$@
	$(FUZZ_BUILD)/$@ -max_total_time=$(FUZZ_SECONDS) -max_len=16384 -timeout=60 -artifact_prefix=$(FUZZ_BUILD)/sound- \
	  $(FUZZ_BUILD)/corpus/sound spec/audio/fixtures
