/* The grammar, bare arithmetic, types, and errors with their places. */
#include "tests/compiler/support.h"

#include <criterion/criterion.h>
#include <stdio.h>
#include <stdlib.h>

static struct plan *compile_text(const char *program, struct td_error *error)
{
    double three = 3;
    struct argument inputs[] = {
        tensor_argument("x", TD_F32, "[2]"), tensor_argument("y", TD_F32, "[3]"),
        tensor_argument("n", TD_I32, "[4]"), tensor_argument("u", TD_U8, "[4, 5, 6]"),
        number_argument("k", &three),
    };
    struct request request = request_for(program, inputs, 5);
    return compile_request(&request, error);
}

/* "dtype shape" of the last value, or "code message". */
static void expect(const char *program, const char *expected)
{
    struct td_error error;
    struct plan *plan = compile_text(program, &error);
    char outcome[512];
    if (plan) {
        const struct td_layout *layout = &plan->outputs[0].layout;
        snprintf(outcome, sizeof outcome, "%s %s", td_dtype_name(layout->dtype),
                 td_shape_format(&layout->shape).text);
        plan_release(plan);
    } else {
        snprintf(outcome, sizeof outcome, "%s %s", td_code_name(error.code), error.message);
    }
    cr_expect(strncmp(outcome, expected, strlen(expected)) == 0, "%.80s gave '%s', not '%s'",
              program, outcome, expected);
}

/* The value becomes the length of a padded, empty slice. */
static void expect_number(const char *expression, int expected)
{
    char program[128];
    char shape[32];
    snprintf(program, sizeof program, "pad(x[:0], [[%s, 0]])", expression);
    snprintf(shape, sizeof shape, "f32 [%d]", expected);
    expect(program, shape);
}

Test(parser, places_do_not_depend_on_how_the_text_was_saved)
{
    expect("\xef\xbb\xbfx + q", "bad_program 1:5:");
    expect("a = x\nb = q", "bad_program 2:5:");
    expect("a = x\r\nb = q", "bad_program 2:5:");
    expect("a = x\rb = q", "bad_program 2:5:");
    expect("a = x + \\\r q", "bad_program 2:2:");
}

Test(parser, each_slice_of_a_list_has_a_type_of_its_own)
{
    expect("a = [1, 2, 300]; t = max(u[0, 0, :2], a[:2]); t", "u8 [2]");
    expect("a = [1, 2, 300]; t = max(u[0, 0, :2], a[:2]); max(t, a[1:])", "f32 [2]");
    expect("a = [1, 2, 300]; t = max(u[0, 0, :2], a[:2]); max(t, a[::2])", "f32 [2]");
    expect("a = [1, 2, 300]; t = max(u[0, 0, :1], a[:2]); max(t[0], a)", "f32 [3]");
}

Test(parser, folds_numbers_as_python_does)
{
    expect_number("2 + 3 * 4", 14);
    expect_number("10 - 3 - 2", 5);
    expect_number("2 ** 3 ** 2", 512);
    expect_number("10 + -2 ** 2", 6);
    expect_number("2 ** -1 * 8", 4);
    expect_number("-(-7 // 2)", 4);
    expect_number("1 // 0.1", 9);
    expect_number("1 | 2 & 6 + 1", 3);
    expect_number("max(k, 2) * min(k, 2)", 6);
    expect_number("clip(abs(-9), 0, pow(k, 2) - 1)", 8);
    expect_number("[[1, 2], [k, 4]][1][0]", 3);
    expect_number("(5, 6, 7)[::-1][0]", 7);
    expect_number("0x1F + 0b11 + 0o7 + 1_000 + 1e1 + .5 + 1.5", 1053);
}

Test(parser, reads_text_as_editors_save_it)
{
    expect("\xef\xbb\xbf# gr\xc3\xbc\xc3\x9f\r\n\ta = x + \\\r\n 1;;\r\n\r\nb = (a *\r\n 2)  # "
           "end\r\n",
           "f32 [2]");
    expect("a = x\rb = y\r", "f32 [3]");
    expect("max = max(x, 0,); max", "f32 [2]");
}

Test(parser, indexes_as_numpy_does)
{
    expect("u[1]", "u8 [5, 6]");
    expect("u[-1, ..., None, ::2]", "u8 [5, 1, 3]");
    expect("u[k:100, -100:2, 5:0:-2]", "u8 [1, 2, 3]");
    expect("u[3:1, None:None]", "u8 [0, 5, 6]");
    expect("reshape(transpose(u, [2, 0, 1]), [-1, 10])", "u8 [12, 10]");
}

Test(parser, types_follow_the_text_alone)
{
    expect("u + u", "f32");
    expect("n * 2 - u[:, 0, 0]", "i32");
    expect("n * 2.0", "f32");
    expect("n * k", "f32");
    expect("n / 1", "f32");
    expect("clip(u, 0, 255)", "u8");
    expect("clip(u, 0, 256)", "f32");
    expect("where(x[0], u, 0)", "u8");
    expect("concat([u[0, 0], [1, 2]])", "u8 [8]");
    expect("n > 0.5", "u8");
}

Test(parser, errors_name_the_place_and_the_cause)
{
    expect("z = x + y", "bad_shape 1:7: cannot broadcast x [2] with y [3]");
    expect("a = x\n# \xc3\xa9\n  b = a * w", "bad_program 3:11: 'w' is not an input");
    expect("", "bad_program 1:1: expected a value, but the program ends here");
    expect("x +\ny", "bad_program 1:4: expected a value, but the line ends here");
    expect("relu(x", "bad_program 1:7: expected ',' or ')'");
    expect("x += 1", "bad_program 1:3: '+=' is not supported");
    expect("~u", "bad_program 1:1: '~' is not supported");
    expect("x \xc3\x97 2", "bad_program 1:3: '\xc3\x97' is not ASCII");
    expect("0 < x < 1", "bad_program 1:7: comparisons do not chain");
    expect("x; y", "bad_program 1:1: this value has no name");
    expect("x[0] = 1", "bad_program 1:6: only a name can be assigned to");
    expect("x * 1.2.3", "bad_program 1:5: '1.2.3' is not a valid number");
    expect("x * 1_e5", "bad_program 1:5: '1_e5' is not a valid number");
    expect("x * 0x0x1", "bad_program 1:5: '0x0x1' is not a valid number");
    expect("x * 010", "bad_program 1:5: '010' is not a valid number");
    expect("x / (1 / (k - 3))", "bad_program 1:8: division by zero");
    expect("x // 2", "bad_program 1:3: '//' is for bare numbers");
    expect("rellu(x)", "bad_program 1:1: there is no function 'rellu'");
    expect("clip(x, 0)", "bad_program 1:1: clip: hi is missing");
    expect("clip(x, 0, 1, 2)", "bad_program 1:15: too many arguments");
    expect("clip(x, 0, lo=1)", "bad_program 1:12: clip(x, lo, hi) is given 'lo' twice");
    expect("clip(x, low=1)", "bad_program 1:9: clip(x, lo, hi) has no parameter 'low'");
    expect("x + 'a'", "bad_program 1:5: expected a tensor or numbers, not a string");
    expect("x[n]", "bad_program 1:3: an index must be a bare number, not a tensor");
    expect("x[k / 2]", "bad_program 1:3: an index must have an integer value, not 1.5");
    expect("u[0, 5]", "bad_shape 1:6: index 5 is outside axis 1 of u [4, 5, 6]");
    expect("x[0, 0]", "bad_shape 1:6: too many indices");
    expect("n + 2 ** 31", "bad_type 1:5: 2 ** 31 does not fit i32");
    expect("u & n[0]", "bad_type 1:3: '&' needs one integer dtype, not u8 and i32");
    expect("pad(u[0, 0], [[1, 1]], 256)", "bad_type 1:24: pad: value 256 does not fit u8");
    expect("pad(x, [[2 ** 31, 0]])", "limit 1:1: the shape [2147483648]");
}

static void expect_repeated(const char *before, int times, const char *after, const char *expected)
{
    char *program;
    size_t length;
    FILE *text = open_memstream(&program, &length);
    for (int i = 0; i < times; i++)
        fputs(before, text);
    fputs("x", text);
    for (int i = 0; i < times; i++)
        fputs(after, text);
    fclose(text);
    expect(program, expected);
    free(program);
}

Test(parser, limits_hold_exactly)
{
    expect_repeated("(", TD_MAX_NESTING, ")", "f32");
    expect_repeated("(", TD_MAX_NESTING + 1, ")", "limit 1:65: the nesting is deeper than 64");
    expect_repeated("-", TD_MAX_NESTING + 1, "", "limit");
    expect_repeated("x**", TD_MAX_NESTING + 1, "", "limit");
    expect_repeated("", TD_MAX_OPERATIONS, "+x", "f32");
    expect_repeated("", TD_MAX_OPERATIONS + 1, "+x", "limit 1:1026: the program has more than 512");
}
