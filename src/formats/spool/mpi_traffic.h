/* Follows MPI's requests, and turns what calls did (spool/mpi.h) into messages and collectives. */
#pragma once

#include "formats/spool/mpi_communicators.h"
#include "messages/numbering.h"
#include "spool/mpi.h"

struct mpi_traffic {
    struct mpi_communicators communicators;
    struct mpi_constants constants;
    struct feed *feed;
    struct numbering *numbering;
    struct map requests, matches; /* by handle: the oldest of a ring of operations */
    struct operation *spare;      /* a list */
    uint64_t last_request;

    /* Of the call that is being decoded. */
    struct record call;
    bool is_shown;
};

void mpi_traffic_init(struct mpi_traffic *traffic, struct replay *replay);
void mpi_traffic_free(struct mpi_traffic *traffic);

/* For a call that succeeded, or that never returned and so has no end. False if the payloads do not fit the role. */
bool mpi_traffic_decode(struct mpi_traffic *traffic, enum mpi_role role, struct payload begin, struct payload end);
