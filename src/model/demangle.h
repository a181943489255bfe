/* A symbol that would spell out to over 128 KiB stays as it is: a few hundred bytes can stand for terabytes. */
#pragma once

/* A C++ symbol as its source spells it, anything else unchanged; the caller frees it. */
char *symbol_demangle(const char *symbol);

/* The same without result and parameters: "ns::f<int>". */
char *symbol_demangle_name(const char *symbol);
