/* The fast ways to spell numbers and text, against the plain ones. */
#include "base/escape.h"
#include "base/memory.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void assert_spelled_as_printf_does(double value)
{
    for (int decimals = 0; decimals <= 9; decimals++) {
        struct buffer ours = {0}, theirs = {0};
        buffer_put_fixed(&ours, value, decimals);
        buffer_put_char(&ours, ' ');
        buffer_put_scientific(&ours, value, decimals);
        buffer_printf(&theirs, "%.*f %.*e", decimals, value, decimals, value);
        assert_string_equal(buffer_text(&ours), buffer_text(&theirs));
        buffer_free(&ours);
        buffer_free(&theirs);
    }
}

static void rounded_numbers_have_the_digits_of_printf(void **state)
{
    (void)state;
    static const double edges[] = {0, -0.0, 0.5, 1.5, 2.5, -0.0004, 9.9995, 99995, 1e-300, 1e300, INFINITY, NAN};
    for (size_t i = 0; i < COUNT_OF(edges); i++)
        assert_spelled_as_printf_does(edges[i]);
    unsigned short seed[3] = {1};
    for (int power = -24; power <= 24; power++) {
        double round = pow(10, power);
        assert_spelled_as_printf_does(nextafter(round, 0));
        assert_spelled_as_printf_does(round);
        for (int i = 0; i < 100; i++) {
            assert_spelled_as_printf_does(round * (erand48(seed) - 0.1));
            assert_spelled_as_printf_does(ldexp((double)(nrand48(seed) % 100000), power)); /* with exact halves */
        }
    }
}

static void any_byte_is_escaped_alike_wherever_it_stands(void **state)
{
    (void)state;
    static escaper *const escapers[] = {escape_to_utf8, escape_terminal, escape_json, escape_csv, escape_html};
    static const char filler[] = "QQQQQQQQQQQQQQQQQQQQ";
    for (size_t i = 0; i < COUNT_OF(escapers) * 256; i++) {
        struct buffer alone = {0};
        escapers[i / 256](&alone, (char[]){'Q', (char)i}, 2);
        for (size_t place = 1; place < strlen(filler); place++) {
            char text[sizeof filler];
            memcpy(text, filler, sizeof filler);
            text[place] = (char)i;
            struct buffer among = {0};
            escapers[i / 256](&among, text, strlen(filler));
            assert_int_equal(among.length, alone.length + strlen(filler) - 2);
            size_t quotes = alone.data[0] == '"';
            assert_memory_equal(among.data + quotes + place, alone.data + quotes + 1, alone.length - 1 - 2 * quotes);
            buffer_free(&among);
        }
        buffer_free(&alone);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rounded_numbers_have_the_digits_of_printf),
        cmocka_unit_test(any_byte_is_escaped_alike_wherever_it_stands),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
