/*
 * Tells probes of each program or library that is loaded, when it has been linked and before its constructors run.
 * Every object that a GNU toolchain linked calls __gmon_start__ then, if anyone defines it. That shows a late dlopen()
 * too, which no wrapper could without changing where the loader searches. A program built with -pg hides it all.
 */
#pragma once

/* `address` is in the object's code. The loader's lock is held, or the program has not started. May change errno. */
typedef void arrival_watcher(const void *address);

#define REGISTER_ARRIVAL_WATCHER(function) \
    __attribute__((used, section("weft_arrivals"))) static arrival_watcher *const function##_entry = function
