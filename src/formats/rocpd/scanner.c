#include "formats/rocpd/scanner.h"

#include "base/memory.h"
#include "base/processors.h"

#include <pthread.h>

/* A piece is meant to hold about PIECE_ROWS. One that outgrows PIECE_BYTES is cut, and finished by its consumer. */
enum { MAX_WORKERS = 8, PIECES_PER_WORKER = 4, PIECE_ROWS = 2048, PIECE_BYTES = 768 << 10 };

struct piece {
    int64_t first_id, last_id;
    struct rows rows;
    size_t row_count;
    bool done, failed, cut; /* if cut, first_id is where to go on */
    struct error failure;
};

/* The first is the caller's thread. */
struct worker {
    struct scanner *scanner;
    pthread_t thread;
    sqlite3 *db;
    sqlite3_stmt *select;
    struct detail_cursor cursors[DETAIL_KINDS];
    struct piece *piece;
};

struct scanner {
    const char *path;
    struct worker workers[MAX_WORKERS];
    const struct scan *scan;
    unsigned thread_count, piece_count;
    int64_t next_id;
    uint64_t width; /* of the next range of ids */
    bool all_planned;

    pthread_mutex_t lock; /* guards these and each piece's `done` */
    pthread_cond_t has_work, has_result;
    uint64_t planned, claimed, consumed;
    bool stopping;
    struct piece pieces[MAX_WORKERS * PIECES_PER_WORKER];
};

static void take_row(sqlite3_context *call, int count, sqlite3_value **values)
{
    (void)count;
    struct worker *worker = sqlite3_user_data(call);
    struct piece *piece = worker->piece;
    const struct scan *scan = worker->scanner->scan;
    if (rows_size(&piece->rows) > PIECE_BYTES) {
        piece->cut = true;
        piece->first_id = sqlite3_value_int64(values[0]);
        sqlite3_result_error_code(call, SQLITE_ABORT);
        return;
    }
    rows_add(&piece->rows, &scan->shape, values);
    piece->row_count++;
    if (!scan->details)
        return;
    cell event = ((const cell *)(piece->rows.cells.data + piece->rows.cells.length))[-1];
    for (size_t i = 0; i < DETAIL_KINDS && !piece->failed; i++)
        piece->failed =
            !details_fetch(&scan->details[i], &worker->cursors[i], worker->db, event, &piece->rows, &piece->failure);
    if (piece->failed)
        sqlite3_result_error_code(call, SQLITE_ABORT);
}

static void no_result(sqlite3_context *call)
{
    (void)call;
}

static void adopt_connection(struct worker *worker, sqlite3 *db)
{
    worker->db = db;
    if (db)
        sqlite3_create_function(db, "take_row", -1, SQLITE_UTF8 | SQLITE_DIRECTONLY, worker, NULL, take_row, no_result);
}

static void fill(struct worker *worker, struct piece *piece)
{
    rows_clear(&piece->rows);
    piece->row_count = 0;
    piece->cut = false;
    worker->piece = piece;
    if (!worker->select)
        worker->select = database_prepare(worker->db, worker->scanner->scan->select, &piece->failure);
    piece->failed = !worker->select;
    if (piece->failed)
        return;
    sqlite3_bind_int64(worker->select, 1, piece->first_id);
    sqlite3_bind_int64(worker->select, 2, piece->last_id);
    int64_t first_id = piece->first_id;
    if (sqlite3_step(worker->select) != SQLITE_ROW && !piece->cut && !piece->failed)
        piece->failed = !database_failure(worker->db, &piece->failure);
    else if (piece->cut && piece->first_id <= first_id)
        piece->failed = !error_set(&piece->failure, "the database is damaged (its rows are out of order)");
    sqlite3_reset(worker->select);
}

/* Called with the lock held, which it releases meanwhile. False if no piece is waiting. */
static bool fill_next(struct worker *worker)
{
    struct scanner *scanner = worker->scanner;
    if (scanner->claimed == scanner->planned)
        return false;
    struct piece *piece = &scanner->pieces[scanner->claimed++ % scanner->piece_count];
    pthread_mutex_unlock(&scanner->lock);
    fill(worker, piece);
    pthread_mutex_lock(&scanner->lock);
    piece->done = true;
    pthread_cond_signal(&scanner->has_result);
    return true;
}

static void *work(void *argument)
{
    struct worker *worker = argument;
    struct scanner *scanner = worker->scanner;
    /* A thread that cannot open the file (it is compressed, or descriptors ran out) leaves its share to the others. */
    if (!worker->db)
        adopt_connection(worker, database_open(scanner->path, &(struct error){0}));
    pthread_mutex_lock(&scanner->lock);
    while (worker->db && !scanner->stopping)
        if (!fill_next(worker))
            pthread_cond_wait(&scanner->has_work, &scanner->lock);
    pthread_mutex_unlock(&scanner->lock);
    return NULL;
}

static void plan_pieces(struct scanner *scanner)
{
    while (!scanner->all_planned && scanner->planned - scanner->consumed < scanner->piece_count) {
        struct piece *piece = &scanner->pieces[scanner->planned++ % scanner->piece_count];
        scanner->all_planned = (uint64_t)scanner->scan->last_id - (uint64_t)scanner->next_id < scanner->width;
        piece->done = false;
        piece->first_id = scanner->next_id;
        piece->last_id = scanner->all_planned ? scanner->scan->last_id : scanner->next_id + (int64_t)scanner->width - 1;
        scanner->next_id = piece->last_id + !scanner->all_planned;
        pthread_cond_signal(&scanner->has_work);
    }
}

/* The caller fills pieces itself rather than wait. NULL after the last. */
static struct piece *next_piece(struct scanner *scanner)
{
    pthread_mutex_lock(&scanner->lock);
    plan_pieces(scanner);
    struct piece *piece =
        scanner->consumed < scanner->planned ? &scanner->pieces[scanner->consumed++ % scanner->piece_count] : NULL;
    while (piece && !piece->done)
        if (!fill_next(scanner->workers))
            pthread_cond_wait(&scanner->has_result, &scanner->lock);
    pthread_mutex_unlock(&scanner->lock);
    return piece;
}

/* Ids may have gaps of any size, and rows any length. */
static void adjust_width(struct scanner *scanner, const struct piece *piece)
{
    if (piece->cut)
        scanner->width = MAX(MIN(scanner->width / 2, piece->row_count), 1);
    else if (piece->row_count < PIECE_ROWS / 2 && rows_size(&piece->rows) < PIECE_BYTES / 4 &&
             (uint64_t)piece->last_id - (uint64_t)piece->first_id >= scanner->width / (piece->row_count ? 1 : 4) - 1)
        scanner->width = MIN(scanner->width * 2, (uint64_t)1 << 60);
    else if (piece->row_count > 2 * PIECE_ROWS)
        scanner->width = MAX(scanner->width / 2, PIECE_ROWS);
}

static bool consume_all(struct scanner *scanner, struct error *err)
{
    const struct scan *scan = scanner->scan;
    for (struct piece *piece; (piece = next_piece(scanner));) {
        adjust_width(scanner, piece);
        for (;; fill(scanner->workers, piece)) {
            if (piece->failed) {
                *err = piece->failure;
                return false;
            }
            if (!scan->consume(scan->context, &piece->rows))
                return true;
            if (!piece->cut)
                break;
        }
    }
    return true;
}

static unsigned threads_for(const struct scan *scan)
{
    for (size_t i = 0; scan->details && i < DETAIL_KINDS; i++)
        if (scan->details[i].is_copy)
            return 1;
    uint64_t worthwhile = ((uint64_t)scan->last_id - (uint64_t)scan->first_id) / (4 * PIECE_ROWS);
    return worthwhile < 2 || scan->is_of_copy ? 1 : (unsigned)MIN(worthwhile, MIN(processors_available(), MAX_WORKERS));
}

static void end_scan(struct scanner *scanner)
{
    pthread_mutex_lock(&scanner->lock);
    scanner->stopping = true;
    pthread_cond_broadcast(&scanner->has_work);
    pthread_mutex_unlock(&scanner->lock);
    for (struct worker *worker = scanner->workers; worker < scanner->workers + scanner->thread_count; worker++) {
        if (worker > scanner->workers)
            pthread_join(worker->thread, NULL);
        sqlite3_finalize(worker->select);
        for (size_t i = 0; i < DETAIL_KINDS; i++)
            sqlite3_finalize(worker->cursors[i].row);
        *worker = (struct worker){.scanner = scanner, .db = worker->db};
    }
}

bool scanner_run(struct scanner *scanner, const struct scan *scan, struct error *err)
{
    unsigned wanted = threads_for(scan);
    scanner->scan = scan;
    scanner->piece_count = wanted > 1 ? wanted * PIECES_PER_WORKER : 1;
    scanner->next_id = scan->first_id;
    scanner->width = PIECE_ROWS;
    scanner->planned = scanner->claimed = scanner->consumed = 0;
    scanner->all_planned = scanner->stopping = false;
    for (scanner->thread_count = 1; scanner->thread_count < wanted; scanner->thread_count++) {
        struct worker *worker = &scanner->workers[scanner->thread_count];
        if (pthread_create(&worker->thread, NULL, work, worker) != 0)
            break;
    }
    bool ok = consume_all(scanner, err);
    end_scan(scanner);
    return ok;
}

struct scanner *scanner_open(sqlite3 *db, const char *path)
{
    struct scanner *scanner = xcalloc(1, sizeof *scanner);
    scanner->path = path;
    pthread_mutex_init(&scanner->lock, NULL);
    pthread_cond_init(&scanner->has_work, NULL);
    pthread_cond_init(&scanner->has_result, NULL);
    for (size_t i = 0; i < MAX_WORKERS; i++)
        scanner->workers[i].scanner = scanner;
    adopt_connection(scanner->workers, db);
    return scanner;
}

void scanner_close(struct scanner *scanner)
{
    if (!scanner)
        return;
    for (size_t i = 1; i < MAX_WORKERS; i++)
        sqlite3_close(scanner->workers[i].db);
    for (size_t i = 0; i < COUNT_OF(scanner->pieces); i++)
        rows_free(&scanner->pieces[i].rows);
    pthread_mutex_destroy(&scanner->lock);
    pthread_cond_destroy(&scanner->has_work);
    pthread_cond_destroy(&scanner->has_result);
    free(scanner);
}
