/*
 * usage: otf2_job FOLDER RANKS ROUNDS [QUIRK...]
 *
 * Writes FOLDER/traces.otf2 as Score-P would: a clock of 2.5 GHz whose ticks are beyond 2^53, with offsets. In each
 * round every rank passes a message round a ring, meets the others in a barrier and reads a counter. Quirks:
 *
 *   device     each rank has a stream, with a copy and a kernel in each round
 *   late       each rank sends to all others in turn, and the ranks take turns at being late
 *   unmatched  every other message has a tag of its own, for which no rank asks
 *   unbalanced a region is left that was never entered, and one is never left
 *   disorder   the last rank's clock offsets are out of order
 *   negative   the last rank's clock offsets take its times below zero
 */
#include <otf2/otf2.h>
#include <stdlib.h>
#include <string.h>

#define EPOCH ((1ULL << 58) + 12345)

enum { ROUND_TICKS = 100000, RANK_SKEW = 1000000007, LOCATIONS_PER_RANK = 2 };
enum region { MAIN, SENDRECV, BARRIER, KERNEL, STRAY, REGION_COUNT };
enum string { NOTHING = REGION_COUNT, NODE, HOST, PROCESS, THREAD, STREAM, WORLD, POWER, WATT, STRING_COUNT };

static const char *const strings[STRING_COUNT] = {
    "main",   "MPI_Sendrecv", "MPI_Barrier",   "_Z5scalePf", "stray",          "",      "node",
    "login1", "Process",      "Master thread", "CUDA[0:7]",  "MPI_COMM_WORLD", "power", "W"};

static char **quirks;
static uint32_t ranks;
static uint64_t rounds;

static bool has(const char *quirk)
{
    for (char **given = quirks; *given; given++)
        if (strcmp(*given, quirk) == 0)
            return true;
    return false;
}

static uint64_t tick(uint32_t rank, uint64_t round, uint64_t step)
{
    return EPOCH + (uint64_t)rank * RANK_SKEW + round * ROUND_TICKS + step * 1001;
}

static void write_thread(OTF2_EvtWriter *writer, uint32_t rank)
{
    if (has("unbalanced"))
        OTF2_EvtWriter_Leave(writer, NULL, tick(rank, 0, 0), STRAY);
    OTF2_EvtWriter_Enter(writer, NULL, tick(rank, 0, 0), MAIN);
    OTF2_EvtWriter_ThreadFork(writer, NULL, tick(rank, 0, 0), OTF2_PARADIGM_OPENMP, 1);
    bool is_late = has("late"), is_unmatched = has("unmatched");
    for (uint64_t round = 0; round < rounds; round++) {
        uint32_t distance = is_late ? 1 + (uint32_t)(round % (ranks - 1)) : 1;
        uint32_t tag = is_unmatched && round % 2 ? 8 + (uint32_t)round : 7;
        uint64_t delay = is_late ? (rank * 2654435761U + round * 40503) % 20 : 0, end = is_late ? 20 : 0;
        OTF2_EvtWriter_Enter(writer, NULL, tick(rank, round, 1 + delay), SENDRECV);
        OTF2_EvtWriter_MpiSend(writer, NULL, tick(rank, round, 2 + delay), (rank + distance) % ranks, 0, tag, 1024);
        OTF2_EvtWriter_MpiRecv(writer, NULL, tick(rank, round, 5 + end), (rank + ranks - distance) % ranks, 0, 7, 1024);
        OTF2_EvtWriter_Leave(writer, NULL, tick(rank, round, 6 + end), SENDRECV);
        OTF2_EvtWriter_Enter(writer, NULL, tick(rank, round, 7 + end + delay), BARRIER);
        OTF2_EvtWriter_MpiCollectiveBegin(writer, NULL, tick(rank, round, 8 + end + delay));
        OTF2_EvtWriter_MpiCollectiveEnd(writer, NULL, tick(rank, round, 11 + 2 * end), OTF2_COLLECTIVE_OP_BARRIER, 0,
                                        OTF2_COLLECTIVE_ROOT_NONE, 0, 0);
        OTF2_EvtWriter_Leave(writer, NULL, tick(rank, round, 12 + 2 * end), BARRIER);
        OTF2_EvtWriter_Metric(writer, NULL, tick(rank, round, 13 + 2 * end), 0, 1, &(OTF2_Type){OTF2_TYPE_UINT64},
                              &(OTF2_MetricValue){.unsigned_int = 100 * rank + round});
    }
    if (has("unbalanced"))
        OTF2_EvtWriter_Enter(writer, NULL, tick(rank, rounds, 0), STRAY);
    OTF2_EvtWriter_Leave(writer, NULL, tick(rank, rounds, 1), MAIN);
}

static void write_stream(OTF2_EvtWriter *writer, uint32_t rank)
{
    for (uint64_t round = 0; round < rounds; round++) {
        OTF2_EvtWriter_RmaGet(writer, NULL, tick(rank, round, 20), 0, 0, 4096, 42);
        OTF2_EvtWriter_RmaOpCompleteBlocking(writer, NULL, tick(rank, round, 25), 0, 42);
        OTF2_EvtWriter_Enter(writer, NULL, tick(rank, round, 30), KERNEL);
        OTF2_EvtWriter_Leave(writer, NULL, tick(rank, round, 40), KERNEL);
    }
}

static void write_offsets(OTF2_DefWriter *writer, uint32_t rank)
{
    bool is_last = rank == ranks - 1;
    int64_t offset = -(int64_t)rank * RANK_SKEW - (is_last && has("negative") ? 2 * (int64_t)EPOCH : 0);
    OTF2_DefWriter_WriteClockOffset(writer, tick(rank, 0, 3), offset, 0);
    OTF2_DefWriter_WriteClockOffset(writer, tick(rank, is_last && has("disorder") ? 0 : rounds, 0), offset + 77, 0);
}

/* A thread's location is its rank, and its stream's comes after all threads'. */
static void write_location(OTF2_Archive *archive, OTF2_GlobalDefWriter *global, uint64_t self)
{
    uint32_t rank = (uint32_t)(self % ranks);
    uint64_t count;
    OTF2_EvtWriter *events = OTF2_Archive_GetEvtWriter(archive, self);
    (self < ranks ? write_thread : write_stream)(events, rank);
    OTF2_EvtWriter_GetNumberOfEvents(events, &count);
    OTF2_Archive_CloseEvtWriter(archive, events);
    OTF2_DefWriter *local = OTF2_Archive_GetDefWriter(archive, self);
    write_offsets(local, rank);
    OTF2_Archive_CloseDefWriter(archive, local);
    OTF2_GlobalDefWriter_WriteLocation(
        global, self, self < ranks ? THREAD : STREAM,
        self < ranks ? OTF2_LOCATION_TYPE_CPU_THREAD : OTF2_LOCATION_TYPE_ACCELERATOR_STREAM, count, rank);
}

static void write_names(OTF2_GlobalDefWriter *global)
{
    static const OTF2_Paradigm paradigms[REGION_COUNT] = {OTF2_PARADIGM_COMPILER, OTF2_PARADIGM_MPI, OTF2_PARADIGM_MPI,
                                                          OTF2_PARADIGM_CUDA, OTF2_PARADIGM_USER};
    OTF2_GlobalDefWriter_WriteClockProperties(global, 2500000000, EPOCH - 100, (rounds + 1) * ROUND_TICKS, 0);
    for (uint32_t i = 0; i < STRING_COUNT; i++)
        OTF2_GlobalDefWriter_WriteString(global, i, strings[i]);
    for (uint32_t i = 0; i < REGION_COUNT; i++)
        OTF2_GlobalDefWriter_WriteRegion(global, i, i, i, NOTHING, OTF2_REGION_ROLE_FUNCTION, paradigms[i], 0, NOTHING,
                                         0, 0);
    OTF2_GlobalDefWriter_WriteMetricMember(global, 0, POWER, NOTHING, OTF2_METRIC_TYPE_OTHER,
                                           OTF2_METRIC_ABSOLUTE_POINT, OTF2_TYPE_UINT64, OTF2_BASE_DECIMAL, 0, WATT);
    OTF2_GlobalDefWriter_WriteMetricClass(global, 0, 1, &(OTF2_MetricMemberRef){0}, OTF2_METRIC_ASYNCHRONOUS,
                                          OTF2_RECORDER_KIND_CPU);
    OTF2_GlobalDefWriter_WriteSystemTreeNode(global, 0, HOST, NODE, OTF2_UNDEFINED_SYSTEM_TREE_NODE);
    for (uint32_t rank = 0; rank < ranks; rank++)
        OTF2_GlobalDefWriter_WriteLocationGroup(global, rank, PROCESS, OTF2_LOCATION_GROUP_TYPE_PROCESS, 0,
                                                OTF2_UNDEFINED_LOCATION_GROUP);
}

static void write_world(OTF2_GlobalDefWriter *global)
{
    uint64_t *members = calloc(ranks, sizeof *members);
    for (uint32_t rank = 0; rank < ranks; rank++)
        members[rank] = rank;
    for (uint32_t i = 0; i < 2; i++)
        OTF2_GlobalDefWriter_WriteGroup(global, i, NOTHING,
                                        i ? OTF2_GROUP_TYPE_COMM_GROUP : OTF2_GROUP_TYPE_COMM_LOCATIONS,
                                        OTF2_PARADIGM_MPI, 0, ranks, members);
    OTF2_GlobalDefWriter_WriteComm(global, 0, WORLD, 1, OTF2_UNDEFINED_COMM, 0);
    OTF2_GlobalDefWriter_WriteRmaWin(global, 0, NOTHING, 0, 0);
    free(members);
}

static OTF2_FlushType flush(void *data, OTF2_FileType type, OTF2_LocationRef location, void *writer, bool is_final)
{
    return OTF2_FLUSH;
}

int main(int argc, char **argv)
{
    ranks = (uint32_t)strtoul(argv[2], NULL, 10);
    rounds = strtoull(argv[3], NULL, 10);
    quirks = argv + 4;
    OTF2_Archive *archive = OTF2_Archive_Open(argv[1], "traces", OTF2_FILEMODE_WRITE, OTF2_CHUNK_SIZE_MIN,
                                              OTF2_CHUNK_SIZE_MIN, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    static const OTF2_FlushCallbacks flushing = {flush, NULL};
    OTF2_Archive_SetFlushCallbacks(archive, &flushing, NULL);
    OTF2_Archive_SetSerialCollectiveCallbacks(archive);
    OTF2_Archive_OpenEvtFiles(archive);
    OTF2_Archive_OpenDefFiles(archive);
    OTF2_GlobalDefWriter *global = OTF2_Archive_GetGlobalDefWriter(archive);
    write_names(global);
    for (uint64_t location = 0; location < (uint64_t)ranks * (has("device") ? LOCATIONS_PER_RANK : 1); location++)
        write_location(archive, global, location);
    write_world(global);
    OTF2_Archive_CloseEvtFiles(archive);
    OTF2_Archive_CloseDefFiles(archive);
    return OTF2_Archive_Close(archive) != OTF2_SUCCESS;
}
