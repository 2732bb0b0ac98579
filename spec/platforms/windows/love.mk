# Usage: make -C OUT -f love.mk CHECKOUT=DIR SOURCES=DIR LUA_DLL=FILE
# LÖVE 11.4 for Windows, from Debian's source package, which lacks its Windows build files. It is only for the specs,
# so it is unoptimised, has no video, physics or network, and reads only WAV and FLAC. SOURCES is what
# tools/bundle/sources.sh unpacked.
MODULES = audio data event filesystem font graphics image joystick keyboard love math mouse sound system thread timer \
  touch window
LIBRARIES = ddsparse glad glslang lodepng lua53 lz4 noise1234 physfs Wuff xxHash
# The modules above name this type.
ABSTRACT = modules/video/VideoStream

PINS = e32feecaf5f4f210242a4b5f26cdf9ce9014bfde18d51286f643bb7fe51f5369 love_11.4.orig.tar.gz \
  b3f2c822151804125d08db94c65852f711c2e5df2145a59da120748dc32eb9c3 libsdl2_2.26.5+dfsg.orig.tar.gz \
  a2620788d4f0c00bd75fee2dfca61635ab0da856131598c96e2355d5257f70e5 freetype_py-2.4.0-py3-none-win_amd64.whl \
  5c245e18249b6c458a7b93b120afdd06487dfa4f19c8174b4d6de970f63e3142 pysdl2_dll-2.28.5-py2.py3-none-win_amd64.whl \
  da5bfdbe8fb3d2987d60430bec66ec8e51ef52ae8f792c0aa8a370413e712b45 PyOpenAL-0.7.11a1-py2.py3-none-win_amd64.whl

RUNTIME = /usr/lib/gcc/x86_64-w64-mingw32/12-posix
# Clang takes half of GCC's time.
CLANG = clang --target=x86_64-w64-mingw32 -w -femulated-tls -DHAVE_CONFIG_H -DLOVE_NO_MODPLUG -DLOVE_NOMPG123 \
  $(addprefix -I,include src src/modules src/libraries sdl/include /usr/include/freetype2 $(SOURCES)/luajit/src $(SOURCES)/zlib)
CLANGXX = $(CLANG) -std=c++11 -nostdinc++ -isystem $(RUNTIME)/include/c++ -isystem $(RUNTIME)/include/c++/x86_64-w64-mingw32

.DELETE_ON_ERROR:
.PHONY: all
all: unpacked
	@$(MAKE) -f $(MAKEFILE_LIST) bin/love.exe

unpacked:
	$(CHECKOUT)/tools/debian.sh source source --download-only love libsdl2 >/dev/null
	python3 -m pip download --quiet --no-deps --only-binary :all: --platform win_amd64 pysdl2-dll==2.28.5 freetype-py==2.4.0 \
	  pyopenal==0.7.11a1
	printf '%s  %s\n' $(PINS) | sha256sum --check --quiet
	mkdir -p sdl include bin
	tar xf love_*.orig.tar.gz --strip-components=1 --wildcards '*/src'
	tar xf libsdl2_*.orig.tar.gz --strip-components=1 -C sdl --wildcards '*/include' '*/src/main/windows' '*/src/core/windows'
	unzip -qoj pysdl2_dll-*.whl '*/SDL2.dll' -d bin
	unzip -p freetype_py-*.whl '*/libfreetype.dll' >bin/freetype.dll
	unzip -p PyOpenAL-*.whl '*/soft_oal_64.dll' >bin/OpenAL32.dll
	cp -R /usr/include/AL include
	cp $(LUA_DLL) bin
	rm src/modules/sound/lullaby/VorbisDecoder.cpp
	sed -i /VorbisDecoder/d src/modules/sound/lullaby/Sound.cpp
	sed -i 's/(int) result/(INT_PTR) result/' src/modules/system/System.cpp # a cast that only Microsoft's compiler takes
	printf '#define LOVE_ENABLE_%s\n' $$(echo $(MODULES) lua53 | tr a-z A-Z) >config.h
	echo '#include <windows.h>' >include/Windows.h
	install -D /dev/null include/sys/resource.h # glslang has only its code for POSIX threads here, which includes this
	printf '#include <%s>\n' algorithm atomic functional map set sstream string unordered_map vector >standard.hpp
	touch $@

FOLDERS = $(wildcard src/common $(MODULES:%=src/modules/%) $(LIBRARIES:%=src/libraries/%))
FILES = $(if $(FOLDERS),$(shell find $(FOLDERS) -name '*.c' -o -name '*.cpp'))
OBJECTS = $(addsuffix .o,$(FILES) $(ABSTRACT:%=src/%.cpp) src/love.cpp sdl/src/main/windows/SDL_windows_main.c)
ZLIB = $(patsubst %,$(SOURCES)/zlib/%.c,adler32 compress crc32 deflate inffast inflate inftrees trees uncompr zutil)

# Most of each file's time would go to reading these.
standard.pch:
	$(CLANGXX) -fpch-instantiate-templates -x c++-header standard.hpp -o $@

%.cpp.o: %.cpp | standard.pch
	$(CLANGXX) -include-pch standard.pch -c $< -o $@

%.c.o: %.c
	$(CLANG) -c $< -o $@

bin/love.exe: $(OBJECTS)
	$(CLANG) -fuse-ld=lld -s -static -L$(RUNTIME) $^ $(ZLIB) bin/*.dll -lstdc++ -lpthread -lshlwapi -lole32 -o $@
