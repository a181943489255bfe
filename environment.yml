# To build weft without root. Run scripts/complete-conda in the new environment; docs/installing.md has the steps.
name: weft
channels:
  - conda-forge
  - nodefaults
dependencies:
  - c-compiler # GCC, which brings libiberty
  - cmake
  - make
  - ninja
  - pkg-config
  - python # generates the wrappers
  - elfutils
  - liblzma-devel # libdw's pkg-config file names it
  - opencl-headers
  - pcre2
  - sqlite
  - xxhash
  - yaml
  - zlib
  - zstd
  - llvm-openmp # for `make demo`
  - curl # for scripts/complete-conda
  - pip # likewise
variables:
  WEFT_SETUP: "true" # keeps the Makefile from calling apt
