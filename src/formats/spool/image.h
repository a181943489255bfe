/* The header of one process file. */
#pragma once

#include "spool/process.h"

enum image_state { IMAGE_SOUND, IMAGE_NOT_BEGUN, IMAGE_DAMAGED };

/* Reads and checks the header. A file that is missing, or whose process never wrote one, has not begun. */
enum image_state image_read_header(int fd, struct spool_process *header);

/* The header's three texts, each as an array of allocated strings that ends in NULL. */
void image_read_texts(int fd, const struct spool_process *header, char **texts[3]);
