/*
 * weft.range, and the other calls that must be cheap.
 *
 * A block in a plain function is a pushed range, the parent of what it encloses. One in a generator or coroutine may be
 * suspended and go on in another thread, so it is a start/stop range. A pushed range can still end out of turn, through
 * an ExitStack or a greenlet, and so it is closed by identity and not as "the innermost".
 *
 * The GIL guards all state. A call into Python can run finalizers that enter and leave ranges, so none is made while a
 * range's entries are being changed.
 */
#define Py_LIMITED_API 0x030a0000
#include <Python.h>
#include <stdbool.h>
#include <weft/roctx.h>

/* Only the library that weft preloads has these. */
__attribute__((weak)) int weft_traces_markers(void);
__attribute__((weak)) int weft_pop_at(int depth);
__attribute__((weak)) int weft_snapshot(void);

enum {
    TRACKED_DEPTH = 256,                 /* as the recorder's: deeper ranges close in turn */
    RESUMABLE_CODE = 0x20 | 0x80 | 0x200 /* inspect.CO_GENERATOR, CO_COROUTINE and CO_ASYNC_GENERATOR */
};

static bool is_traced;

static _Thread_local struct thread {
    uint64_t pushed[TRACKED_DEPTH]; /* the id of the entry that was last pushed at each depth */
} this_thread;

/* One pass through a range. */
struct entry {
    const void *frame; /* only compared */
    struct thread *thread;
    uint64_t id;
    int depth; /* -1 for a start/stop range */
};

static inline struct entry push(const char *name)
{
    static uint64_t last_id;
    struct entry entry = {.thread = &this_thread, .id = ++last_id, .depth = roctxRangePushA(name)};
    if (entry.depth < TRACKED_DEPTH)
        entry.thread->pushed[entry.depth] = entry.id;
    return entry;
}

static inline void pop_own(const struct entry *entry)
{
    struct thread *thread = entry->thread;
    if (entry->depth >= TRACKED_DEPTH) {
        roctxRangePop();
        return;
    }
    /* Each range below it that ended out of turn has moved it down. */
    int depth = entry->depth;
    while (depth >= 0 && thread->pushed[depth] != entry->id)
        depth--;
    if (depth < 0)
        return;
    int left = weft_pop_at(depth);
    for (; depth < left && depth + 1 < TRACKED_DEPTH; depth++)
        thread->pushed[depth] = thread->pushed[depth + 1];
    thread->pushed[depth] = 0;
}

/* Another thread's range cannot be popped, and stays unfinished. */
static void pop(const struct entry *entry)
{
    if (entry->thread == &this_thread)
        pop_own(entry);
}

/* A new reference to the owner of `*text`. What a C string cannot hold is spelled as Python would. */
static PyObject *encode_name(PyObject *name, const char **text)
{
    if (!PyUnicode_Check(name))
        return PyErr_Format(PyExc_TypeError, "the name must be a str, not %R", (PyObject *)Py_TYPE(name));
    Py_ssize_t length;
    *text = is_traced ? PyUnicode_AsUTF8AndSize(name, &length) : "";
    if (!is_traced || (*text && strlen(*text) == (size_t)length))
        return Py_NewRef(name);
    PyErr_Clear();
    PyObject *raw = PyUnicode_AsEncodedString(name, "utf-8", "backslashreplace");
    PyObject *spelled = raw ? PyObject_CallMethod(raw, "replace", "cy", '\0', "\\x00") : NULL;
    Py_XDECREF(raw);
    *text = spelled ? PyBytes_AsString(spelled) : NULL;
    return spelled;
}

static bool is_resumable(PyFrameObject *frame)
{
    /* The reference keeps the address from going to other code. */
    static struct known_code {
        PyObject *code;
        bool is_resumable;
    } cache[61];
    PyObject *code = (PyObject *)PyFrame_GetCode(frame);
    struct known_code *known = &cache[(uintptr_t)code / 16 % (sizeof cache / sizeof *cache)];
    PyObject *spare = code;
    if (known->code != code) {
        PyObject *flags = PyObject_GetAttrString(code, "co_flags");
        spare = known->code;
        *known = (struct known_code){code, !flags || PyLong_AsLong(flags) & RESUMABLE_CODE};
        Py_XDECREF(flags);
        PyErr_Clear();
    }
    bool result = known->is_resumable;
    Py_XDECREF(spare);
    return result;
}

/* Threads, tasks and recursive calls may all be inside the same one. */
struct range {
    PyObject base;
    PyObject *name; /* or None */
    PyObject *text_owner;
    const char *text;
    size_t count, capacity;
    struct entry *entries; /* `first`, until that is too small */
    struct entry first;
};

static PyTypeObject *range_type;

static PyObject *range_create(PyObject *name)
{
    const char *text = "range";
    PyObject *text_owner = name == Py_None ? Py_NewRef(name) : encode_name(name, &text);
    struct range *range = text_owner ? PyObject_New(struct range, range_type) : NULL;
    if (!range) {
        Py_XDECREF(text_owner);
        return NULL;
    }
    range->name = Py_NewRef(name);
    range->text_owner = text_owner;
    range->text = text;
    range->count = 0;
    range->capacity = 1;
    range->entries = &range->first;
    return &range->base;
}

static void range_free(PyObject *self)
{
    struct range *range = (struct range *)self;
    if (range->entries != &range->first)
        PyMem_Free(range->entries);
    Py_DECREF(range->name);
    Py_DECREF(range->text_owner);
    PyObject_Free(self);
    Py_DECREF(range_type);
}

static bool range_grow(struct range *range)
{
    struct entry *entries = PyMem_Calloc(range->capacity * 2, sizeof *entries);
    if (!entries)
        return false;
    memcpy(entries, range->entries, range->count * sizeof *entries);
    if (range->entries != &range->first)
        PyMem_Free(range->entries);
    range->entries = entries;
    range->capacity *= 2;
    return true;
}

static PyObject *range_enter(PyObject *self, PyObject *Py_UNUSED(nothing))
{
    struct range *range = (struct range *)self;
    if (!is_traced)
        Py_RETURN_NONE;
    PyFrameObject *frame = PyEval_GetFrame();
    bool may_be_suspended = frame && is_resumable(frame);
    if (range->count == range->capacity && !range_grow(range))
        return PyErr_NoMemory();
    struct entry *entry = &range->entries[range->count++];
    if (may_be_suspended)
        *entry = (struct entry){.thread = &this_thread, .id = roctxRangeStartA(range->text), .depth = -1};
    else
        *entry = push(range->text);
    entry->frame = frame;
    Py_RETURN_NONE;
}

/* The newest entry that the frame made; or, if a helper entered on its behalf, that this thread pushed. */
static size_t range_find_entry(const struct range *range, const void *frame)
{
    for (size_t i = range->count; i-- > 0;)
        if (range->entries[i].frame == frame &&
            (range->entries[i].depth < 0 || range->entries[i].thread == &this_thread))
            return i;
    for (size_t i = range->count; i-- > 0;)
        if (range->entries[i].depth >= 0 && range->entries[i].thread == &this_thread)
            return i;
    return range->count - 1;
}

static PyObject *range_exit(PyObject *self, PyObject *const *Py_UNUSED(exception), Py_ssize_t Py_UNUSED(count))
{
    struct range *range = (struct range *)self;
    const void *frame = range->count > 1 ? PyEval_GetFrame() : NULL;
    if (!range->count)
        Py_RETURN_NONE;
    size_t index = range->count > 1 ? range_find_entry(range, frame) : 0;
    struct entry *entry = &range->entries[index];
    if (entry->depth < 0)
        roctxRangeStop(entry->id);
    else
        pop(entry);
    if (index < --range->count)
        memmove(entry, entry + 1, (range->count - index) * sizeof *entry);
    Py_RETURN_NONE;
}

/* _around(function, args, kwargs): the body of a decorated function, which spares the cost of a `with`. */
static PyObject *range_around(PyObject *self, PyObject *const *arguments, Py_ssize_t count)
{
    if (count != 3 || !PyTuple_CheckExact(arguments[1]) || !PyDict_CheckExact(arguments[2]))
        return PyErr_Format(PyExc_TypeError, "expected a function, a tuple and a dict");
    if (!is_traced) /* a wrapper can be pickled to a process without weft */
        return PyObject_Call(arguments[0], arguments[1], arguments[2]);
    struct entry entry = push(((struct range *)self)->text);
    PyObject *result = PyObject_Call(arguments[0], arguments[1], arguments[2]);
    pop_own(&entry);
    return result;
}

static PyObject *decorate(PyObject *name, PyObject *function)
{
    PyObject *module = PyImport_ImportModule("weft._decorate");
    PyObject *wrapper = module ? PyObject_CallMethod(module, "decorate", "OO", name, function) : NULL;
    Py_XDECREF(module);
    return wrapper;
}

static PyObject *range_call(PyObject *self, PyObject *arguments, PyObject *keywords)
{
    PyObject *function;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "O:range", (char *[]){"", NULL}, &function))
        return NULL;
    return decorate(((struct range *)self)->name, function);
}

/* Ranges are attributes of objects that get copied, and sent to workers. */
static PyObject *range_reduce(PyObject *self, PyObject *Py_UNUSED(nothing))
{
    PyObject *module = PyImport_ImportModule("weft._native");
    PyObject *create = module ? PyObject_GetAttrString(module, "range") : NULL;
    Py_XDECREF(module);
    return create ? Py_BuildValue("N(O)", create, ((struct range *)self)->name) : NULL;
}

#define FAST_CALL(function) (PyCFunction)(void (*)(void))(function), METH_FASTCALL

static PyMethodDef range_methods[] = {
    {"__enter__", range_enter, METH_NOARGS, NULL},
    {"__exit__", FAST_CALL(range_exit), NULL},
    {"__reduce__", range_reduce, METH_NOARGS, NULL},
    {"_around", FAST_CALL(range_around), NULL},
    {0},
};

static PyType_Spec range_spec = {
    .name = "weft.Range",
    .basicsize = sizeof(struct range),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION | Py_TPFLAGS_IMMUTABLETYPE,
    .slots =
        (PyType_Slot[]){
            {Py_tp_doc, "What weft.range() returns: a context manager and a decorator."},
            {Py_tp_dealloc, range_free},
            {Py_tp_call, range_call},
            {Py_tp_methods, range_methods},
            {0},
        },
};

static PyObject *native_range(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count)
{
    if (count > 1)
        return PyErr_Format(PyExc_TypeError, "range() takes one name, but was given %zd arguments", count);
    PyObject *subject = count ? arguments[0] : Py_None;
    return !PyUnicode_Check(subject) && PyCallable_Check(subject) ? decorate(Py_None, subject) : range_create(subject);
}

static PyObject *native_mark(PyObject *Py_UNUSED(module), PyObject *name)
{
    const char *text;
    PyObject *text_owner = encode_name(name, &text);
    if (!text_owner)
        return NULL;
    if (is_traced)
        roctxMarkA(text);
    Py_DECREF(text_owner);
    Py_RETURN_NONE;
}

static PyObject *native_pause(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing))
{
    roctxProfilerPause(0);
    Py_RETURN_NONE;
}

static PyObject *native_resume(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing))
{
    roctxProfilerResume(0);
    Py_RETURN_NONE;
}

static PyObject *native_snapshot(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing))
{
    return PyBool_FromLong(weft_snapshot && weft_snapshot());
}

static PyObject *native_is_traced(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing))
{
    return PyBool_FromLong(is_traced);
}

/* For gc.callbacks. Only one collection runs at a time. */
static PyObject *native_on_collection(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    static const char *const names[] = {"gc generation 0", "gc generation 1", "gc generation 2"};
    static struct entry collection;
    const char *phase;
    PyObject *facts;
    if (!PyArg_ParseTuple(arguments, "sO!", &phase, &PyDict_Type, &facts))
        return NULL;
    if (strcmp(phase, "start") != 0) {
        pop(&collection);
        collection.thread = NULL;
    } else if (is_traced) {
        PyObject *number = PyDict_GetItemString(facts, "generation");
        size_t generation = number ? PyLong_AsSize_t(number) : SIZE_MAX;
        PyErr_Clear();
        collection = push(generation < sizeof names / sizeof *names ? names[generation] : "gc");
    }
    Py_RETURN_NONE;
}

static PyMethodDef functions[] = {
    {"range", FAST_CALL(native_range),
     "range(name=None, /)\n--\n\nName a `with` block, or each call of a decorated function."},
    {"mark", native_mark, METH_O, "mark(name, /)\n--\n\nMark this moment."},
    {"pause", native_pause, METH_NOARGS, "pause()\n--\n\nStop recording in this process."},
    {"resume", native_resume, METH_NOARGS, "resume()\n--\n\nRecord again in this process."},
    {"snapshot", native_snapshot, METH_NOARGS,
     "snapshot()\n--\n\nHave the flight recorder written out, without waiting. False if there is none."},
    {"is_traced", native_is_traced, METH_NOARGS,
     "is_traced()\n--\n\nWhether this process runs under weft with ranges asked for, be it paused or on standby."},
    {"on_collection", native_on_collection, METH_VARARGS, NULL},
    {0},
};

PyMODINIT_FUNC PyInit__native(void)
{
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "weft._native", .m_size = -1,
                                     .m_methods = functions};
    is_traced = weft_traces_markers && weft_traces_markers();
    if (!range_type)
        range_type = (PyTypeObject *)PyType_FromSpec(&range_spec);
    PyObject *module = range_type ? PyModule_Create(&definition) : NULL;
    if (module && PyModule_AddType(module, range_type) < 0)
        Py_CLEAR(module);
    return module;
}
