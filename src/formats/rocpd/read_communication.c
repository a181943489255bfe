/* Reads the tables of messages and collectives back. */
#include "base/memory.h"
#include "formats/rocpd/reader.h"
#include "model/communication.h"

enum { ID, THREAD, START, END, NAME, STACK_ID, UNFINISHED, STEP, COMMUNICATOR, REQUEST, SEQUENCE, OWN };
#define CALL_COLUMNS "id tid start end name_id stack_id unfinished step communicator_id request sequence"

struct traffic_reading {
    struct reader *reader;
    struct scan scan;
    bool (*feed)(struct reader *reader, const struct rows *rows, const cell *row);
    uint64_t unusable;
};

static void *start(struct reader *reader, enum record_kind kind, const cell *row)
{
    uint32_t thread = reader_index(reader, TABLE_THREAD, row[THREAD]);
    struct record *record = feed_record(reader->feed, kind);
    record->thread = thread == NO_INDEX ? reader_main_thread(reader) : thread;
    record->start_ns = row[START];
    record->end_ns = MAX(row[START], row[END]);
    record->name = record->operation = reader_string(reader, row[NAME]);
    record->id = row[STACK_ID];
    record->flags = row[UNFINISHED] ? RECORD_UNFINISHED : 0;
    record->category = CATEGORY_MPI_API;
    return record;
}

static int32_t rank_in(cell value)
{
    return value == CELL_NULL ? NO_RANK : (int32_t)value;
}

static bool feed_message(struct reader *reader, const struct rows *rows, const cell *row)
{
    (void)rows;
    struct message message = {.inset_ns = row[OWN],
                              .request = row[REQUEST],
                              .sequence = row[SEQUENCE],
                              .bytes = row[OWN + 4],
                              .communicator = reader_index(reader, TABLE_WEFT_COMMUNICATOR, row[COMMUNICATOR]),
                              .peer = (int32_t)row[OWN + 1],
                              .world_peer = rank_in(row[OWN + 2]),
                              .tag = (int32_t)row[OWN + 3],
                              .step = (uint8_t)row[STEP]};
    if (row[STEP] >= MESSAGE_STEP_COUNT ||
        (message.communicator == NO_INDEX && (message_is_sent(&message) || message_is_received(&message))))
        return false;
    struct message *fed = start(reader, RECORD_MESSAGE, row);
    message.record = fed->record;
    *fed = message;
    return true;
}

static uint8_t find_operation(const struct rows *rows, cell name)
{
    uint8_t operation = 0;
    while (operation < COLLECTIVE_OPERATION_COUNT && !rows_text_is(rows, name, collective_operation_names[operation]))
        operation++;
    return operation;
}

static bool feed_collective(struct reader *reader, const struct rows *rows, const cell *row)
{
    uint8_t operation = find_operation(rows, row[OWN + 2]);
    if (row[STEP] >= COLLECTIVE_STEP_COUNT || operation == COLLECTIVE_OPERATION_COUNT)
        return false;
    struct collective *fed = start(reader, RECORD_COLLECTIVE, row);
    *fed = (struct collective){.record = fed->record,
                               .begin_inset_ns = row[OWN],
                               .end_inset_ns = row[OWN + 1],
                               .request = row[REQUEST],
                               .sequence = row[SEQUENCE],
                               .sent_bytes = row[OWN + 4],
                               .received_bytes = row[OWN + 5],
                               .communicator = reader_index(reader, TABLE_WEFT_COMMUNICATOR, row[COMMUNICATOR]),
                               .root = rank_in(row[OWN + 3]),
                               .operation = operation,
                               .step = (uint8_t)row[STEP]};
    return true;
}

static bool feed_piece(void *context, const struct rows *rows)
{
    struct traffic_reading *reading = context;
    for (size_t at = 0; at < rows->cells.length; at += reading->scan.shape.width * sizeof(cell))
        reading->unusable += !reading->feed(reading->reader, rows, (const cell *)(rows->cells.data + at));
    return !reading->reader->feed->failed;
}

static bool feed_table(struct traffic_reading *reading, enum table_id table, const char *columns, struct error *err)
{
    struct reader *reader = reading->reader;
    struct scan *scan = &reading->scan;
    *scan = (struct scan){.consume = feed_piece, .context = reading};
    if (!reader_find_ids(reader, table, scan, err))
        return false;
    if (scan->first_id > scan->last_id)
        return true;
    struct buffer names = {0}, sql = {0};
    row_shape_add(&scan->shape, table, columns, ", T.", &names);
    buffer_printf(&sql, "SELECT take_row(%s)", buffer_text(&names) + strlen(", "));
    reader_put_rows(&sql, reader->stored, table);
    buffer_put_text(&sql, " AND T.id BETWEEN ?1 AND ?2");
    scan->select = buffer_text(&sql);
    bool ok = scanner_run(reader->scanner, scan, err);
    buffer_free(&names);
    buffer_free(&sql);
    return ok;
}

bool reader_feed_communication(struct reader *reader, struct error *err)
{
    if (!feed_needs(reader->feed, NEED_COMMUNICATION) || !reader->process->communicators.count)
        return true;
    struct traffic_reading reading = {.reader = reader, .feed = feed_message};
    bool ok = feed_table(&reading, TABLE_WEFT_MESSAGE, CALL_COLUMNS " inset peer peer_rank? tag size", err);
    reading.feed = feed_collective;
    ok = ok && feed_table(&reading, TABLE_WEFT_COLLECTIVE,
                          CALL_COLUMNS " begin_inset end_inset operation root? sent_size received_size", err);
    reader_add_loss(reader, "the database lacks their communicator, or gives an unknown kind", reading.unusable);
    return ok;
}
