# Usage: make -C SOURCES -f libraries.mk OUT=DIR CC=... AR=...
# The static libraries of a bundle, from what sources.sh unpacked. Each is a list of plain C files, which is quicker
# and surer across all the targets than its own build system.
LIBRARIES = jansson jpeg pcre2-8 png protobuf-c utf8proc z

jansson_SOURCES = $(wildcard jansson/src/*.c)
jansson_FLAGS = -DHAVE_STDINT_H -DHAVE_UNISTD_H -DHAVE_GETPID -DHAVE_SYS_TIME_H -DHAVE_GETTIMEOFDAY -DHAVE_FCNTL_H \
  -DHAVE_SYS_STAT_H -DHAVE_OPEN -DHAVE_READ -DHAVE_CLOSE -DUSE_URANDOM -DHAVE_ATOMIC_BUILTINS

JPEG = $(addprefix jc,apimin apistd coefct color dctmgr huff init mainct marker master omapi param phuff prepct sample \
  arith) $(addprefix jd,apimin apistd arith atadst atasrc coefct color dctmgr huff input mainct marker master merge phuff \
  postct sample) jaricom jerror jfdctflt jfdctfst jfdctint jidctflt jidctfst jidctint jidctred jmemmgr jmemnobs jquant1 \
  jquant2 jsimd_none jutils
jpeg_SOURCES = $(JPEG:%=libjpeg-turbo/%.c)

PCRE2 = auto_possess chartables compile config context error extuni find_bracket jit_compile match match_data newline \
  ord2utf pattern_info script_run string_utils study substitute substring tables ucd valid_utf xclass
pcre2-8_SOURCES = $(PCRE2:%=pcre2/src/pcre2_%.c)
pcre2-8_FLAGS = -Os -DHAVE_CONFIG_H -DHAVE_MEMMOVE -DPCRE2_CODE_UNIT_WIDTH=8 -DPCRE2_STATIC -DSUPPORT_UNICODE

png_SOURCES = $(filter-out %/pngtest.c,$(wildcard libpng1.6/png*.c))
png_FLAGS = -Os -DPNG_ARM_NEON_OPT=0

protobuf-c_SOURCES = protobuf-c/protobuf-c/protobuf-c.c

utf8proc_SOURCES = utf8proc/utf8proc.c
utf8proc_FLAGS = -DUTF8PROC_STATIC

z_SOURCES = $(patsubst %,zlib/%.c,adler32 crc32 deflate inffast inflate inftrees trees zutil)

.DELETE_ON_ERROR:
.SECONDEXPANSION:
.PHONY: all
all: $(LIBRARIES:%=$(OUT)/lib%.a)

$(OUT)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) -O2 -g0 -w -fPIC -fvisibility=hidden -ffunction-sections -fdata-sections -Iinclude $(FLAGS) -c $< -o $@

objects = $($(1)_SOURCES:%.c=$(OUT)/%.o)
$(foreach name,$(LIBRARIES),$(eval $(call objects,$(name)): FLAGS = $($(name)_FLAGS)))

$(LIBRARIES:%=$(OUT)/lib%.a): $(OUT)/lib%.a: $$(call objects,$$*)
	$(AR) rcs $@ $^
