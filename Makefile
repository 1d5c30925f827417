# Short names for the CMake build. Each target does its own set-up.
BUILD ?= build
JOBS ?= $(shell nproc)
COMPILE = cmake --build $(BUILD) --parallel $(JOBS)
MAKEFLAGS += --no-print-directory

.PHONY: all configure test demo bench clean

all: configure
	@$(COMPILE)

configure:
	@cmake -S . -B $(BUILD) --log-level=WARNING -DCMAKE_RULE_MESSAGES=OFF -DCMAKE_TARGET_MESSAGES=OFF $(CMAKE_FLAGS)

test: all
	@JOBS=$(JOBS) tools/run-tests.sh $(BUILD)

demo: configure
	@$(COMPILE) --target spectrogram
	@$(BUILD)/bin/spectrogram --settle --picture $(BUILD)/spectrogram.png $${WAV:+"$$WAV"}

bench: configure
	@$(COMPILE) --target bench_all reel_python
	@bench/run.sh $(BUILD) $(ONLY)

clean:
	rm -rf $(BUILD)
