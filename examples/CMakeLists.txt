# Built by `make demo` alone, as weft itself needs no OpenMP compiler.
add_executable(mandelbrot EXCLUDE_FROM_ALL mandelbrot.c)
target_compile_options(mandelbrot PRIVATE -fopenmp)
target_link_options(mandelbrot PRIVATE -fopenmp)
target_link_libraries(mandelbrot PRIVATE weft-roctx)

# Built by `make demo-opencl` alone, as weft itself links to no OpenCL loader.
add_executable(heat EXCLUDE_FROM_ALL heat.c)
target_link_libraries(heat PRIVATE weft-roctx OpenCL)

install(FILES heat.c mandelbrot.c DESTINATION share/doc/weft/examples)
