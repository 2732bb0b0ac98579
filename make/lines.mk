# glnn.lines: line editing for `glnn repl`. Bundles and the library for C hosts leave it out.
MODULES += $(if $(filter posix,$(SYSTEM)),lines)
lines_SOURCES = $(wildcard src/bindings/lines/*.c)
lines_LIBS = -ledit
