/* These call the driver, so they are not for use in a callback or on the thread that is starting CUDA. */
#pragma once

/* Returns when CUDA has started. */
void cuda_await_driver(void);

/* Defines the GPUs that the process sees. */
void cuda_agents_define(void);
