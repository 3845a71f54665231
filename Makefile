# The front door; CMake does the building. `make DEBUG=1` builds with the debug checks, in build/debug.
# `make SANITIZE=address,undefined unit-tests` builds with those sanitizers, in a folder of that name.
BUILD := build$(if $(DEBUG),/debug)$(if $(SANITIZE),/$(SANITIZE))
JOBS ?= $(shell nproc)
PREFIX ?= $(HOME)/.local

.PHONY: all configure install package run unit-tests fuzzers test lint format clean

all: configure
	@cmake --build $(BUILD) -j $(JOBS)

configure:
	@tools/install-packages build
	@$(if $(SANITIZE),tools/install-packages sanitizers)
	@test -f $(BUILD)/build.ninja || cmake -G Ninja -B $(BUILD) -DHEARTH_DEBUG=$(if $(DEBUG),ON,OFF) \
	  $(if $(SANITIZE),-DHEARTH_SANITIZE=$(SANITIZE) -DCMAKE_CXX_COMPILER=clang++-22)

install: all
	@prefix=$$(realpath -m "$(patsubst ~/%,$(HOME)/%,$(PREFIX))") && cmake --install $(BUILD) --prefix "$$prefix" && \
	  echo "Use it with: export JAVA_HOME=$$prefix/lib/jvm/hearth"

package: all
	@cd $(BUILD) && cpack

run: all
	@$(BUILD)/jdk/bin/javac -d $(BUILD)/examples examples/Primes.java
	$(BUILD)/jdk/bin/java -Xjit:verbose -cp $(BUILD)/examples Primes

unit-tests: configure
	@cmake --build $(BUILD) -j $(JOBS) --target unit_tests

fuzzers: configure
	@cmake --build $(BUILD) -j $(JOBS) --target fuzzers

test: all unit-tests
	@tools/install-packages test
	@cmake --build $(BUILD) -j $(JOBS) --target test_libraries
	@tools/test $(BUILD)

lint: configure
	@tools/install-packages lint
	@cmake --build $(BUILD) --target rebuild_cache >/dev/null
	@tools/lint $(BUILD)

format:
	@tools/install-packages lint
	@git ls-files -co --exclude-standard '*.cpp' '*.h' | xargs clang-format-22 -i

clean:
	rm -rf build
