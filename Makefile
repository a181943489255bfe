# The usual commands, over CMake. docs/development/building.md describes them.

BUILD ?= build
PREFIX ?= /usr/local
CMAKE_FLAGS ?=
FUZZ_SECONDS ?= 600
PACKAGES ?= DEB TGZ
# WEFT_SETUP=true leaves installing to you.
WEFT_SETUP ?= scripts/setup

export WEFT_BUILD := $(abspath $(BUILD))

.PHONY: all demo demo-opencl test test-threads test-faults test-amd test-gpu install package wheel aarch64 test-aarch64 bench fuzz lint format clean

# A new build folder leaves the tests out, and so needs none of their packages, until a target asks for them.
configure = cmake -S . -B "$(BUILD)" -G Ninja $(if $(wildcard $(BUILD)/CMakeCache.txt),,-DWEFT_TESTS=OFF) $(CMAKE_FLAGS)

# $(call prepare,LISTS[,CMAKE FLAGS]) installs what is missing, then configures so as to find it, and builds.
define prepare
	@$(WEFT_SETUP) build $(1)
	@$(configure) $(2)
	@cmake --build "$(BUILD)"
endef

all:
	@$(configure) || { echo "'scripts/setup build' installs what the build needs" >&2; exit 1; }
	@cmake --build "$(BUILD)"

demo:
	$(call prepare,demo)
	@cmake --build "$(BUILD)" --target mandelbrot
	"$(BUILD)/bin/weft" --openmp-runtime llvm -d "$(BUILD)/demo" -o mandelbrot -- "$(BUILD)/examples/mandelbrot"
	"$(BUILD)/bin/weft" report -d "$(BUILD)/demo" -o mandelbrot "$(BUILD)/demo/mandelbrot_results.db"

demo-opencl:
	$(call prepare,demo-opencl)
	@cmake --build "$(BUILD)" --target heat
	"$(BUILD)/bin/weft" -f rocpd pftrace -d "$(BUILD)/demo" -o heat -- "$(BUILD)/examples/heat"
	"$(BUILD)/bin/weft" report -d "$(BUILD)/demo" -o heat "$(BUILD)/demo/heat_results.db"

test:
	$(call prepare,test,-DWEFT_TESTS=ON)
	@scripts/test

test-threads:
	@$(WEFT_SETUP) build test
	@cmake -S . -B "$(BUILD)/threads" -G Ninja $(CMAKE_FLAGS) -DWEFT_TESTS=OFF -DWEFT_SANITIZE_THREADS=ON \
		-DCMAKE_BUILD_TYPE=Debug -DCMAKE_C_FLAGS_DEBUG='-O1 -g1'
	@cmake --build "$(BUILD)/threads" --target weft weft-probes weft-roctx
	@WEFT_BUILD="$(WEFT_BUILD)/threads" scripts/test-threads

test-faults:
	$(call prepare,test,-DWEFT_TESTS=ON)
	WEFT_FAULTS=all /usr/bin/python3 -B -m pytest -q -n auto tests/test_faults.py -k '$(ONLY)'

# On a machine with an AMD GPU and ROCm. Installs nothing.
test-amd: export PATH := $(PATH):$(or $(ROCM_PATH),/opt/rocm)/bin
test-amd: all
	@command -v hipcc >/dev/null || { echo "hipcc was not found: set ROCM_PATH to ROCm's folder" >&2; exit 1; }
	WEFT_AMD_HARDWARE=1 python3 -B -m pytest tests/test_amd.py

# On a machine with an NVIDIA GPU and the CUDA toolkit. Installs nothing.
test-gpu: export PATH := $(PATH):$(or $(CUDA_HOME),/usr/local/cuda)/bin
test-gpu: all
	@command -v nvcc >/dev/null || { echo "nvcc was not found: set CUDA_HOME to the toolkit's folder" >&2; exit 1; }
	@nvidia-smi -L || { echo "nvidia-smi finds no GPU" >&2; exit 1; }
	python3 -B -m pytest -m hardware tests/test_cuda.py
	python3 -B -m bench cuda

install: all
	cmake --install "$(BUILD)" --prefix "$(PREFIX:~/%=$(HOME)/%)"

package:
	$(call prepare,package)
	@cd "$(BUILD)" && for kind in $(PACKAGES); do cpack -G $$kind || exit; done && rm -r dist/_CPack_Packages

wheel:
	@$(WEFT_SETUP) wheel
	@scripts/wheel

aarch64:
	@$(WEFT_SETUP) build aarch64
	@WEFT_SYSROOT=$${WEFT_SYSROOT:-$$(bash -c '. scripts/tools.sh; echo "$$tools"')/aarch64} \
		cmake -S . -B "$(BUILD)/aarch64" -G Ninja -DCMAKE_TOOLCHAIN_FILE=cmake/aarch64.cmake $(CMAKE_FLAGS)
	@cmake --build "$(BUILD)/aarch64"

test-aarch64: all aarch64
	@$(WEFT_SETUP) test
	@WEFT_BUILD="$(WEFT_BUILD)/aarch64" scripts/test-aarch64

bench:
	$(call prepare,test bench,-DWEFT_TESTS=ON)
	@/usr/bin/python3 -B -m bench $(BENCH_FLAGS) $(ONLY)

# The usual build records the seeds.
fuzz:
	$(call prepare,test fuzz,-DWEFT_TESTS=ON)
	@cmake -S . -B "$(BUILD)/fuzz" -G Ninja $(CMAKE_FLAGS) -DCMAKE_C_COMPILER=clang-19 -DWEFT_SANITIZE=ON -DWEFT_FUZZ=ON
	@cmake --build "$(BUILD)/fuzz" --target fuzzers
	@PYTHONPATH=tests /usr/bin/python3 -B -m fuzz "$(BUILD)/fuzz" $(FUZZ_SECONDS) $(ONLY)

lint:
	$(call prepare,test lint,-DWEFT_TESTS=ON)
	@scripts/lint

format:
	@$(WEFT_SETUP) lint
	@scripts/lint --format

clean:
	@if test -f "$(BUILD)/CMakeCache.txt"; then rm -rf "$(BUILD)"; fi
