#include "client/tensorctl/print.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    LINE_WIDTH = 75,
    MAX_DECIMALS = 8,
    /* An array with more elements shows only the first and last few along each axis. */
    ABRIDGE_ABOVE = 1000,
    EDGE_ITEMS = 3,
    WORD_BYTES = 64,
};

struct printer {
    const struct array *array;
    bool is_abridged;

    /* Of the finite, non-zero magnitudes that are shown. */
    float smallest;
    float largest;
    bool is_scientific;
    /* The columns before and after the decimal point, which line up in every row. */
    int whole_width;
    int decimals;
    int special_width;

    int column;
};

/* The fewest decimals that read back as `value`, but no more than `most`. */
static void format_positional(char *word, double value, int most)
{
    int digits = float_digits((float)value);
    snprintf(word, WORD_BYTES, "%.*e", digits - 1, value);
    int decimals = digits - 1 - (int)strtol(strchr(word, 'e') + 1, NULL, 10);
    if (decimals > most)
        decimals = most;
    snprintf(word, WORD_BYTES, "%#.*f", decimals > 0 ? decimals : 0, value);
    for (char *last = word + strlen(word) - 1; *last == '0'; last--)
        *last = '\0';
}

static const char *special_name(double value)
{
    if (isnan(value))
        return "nan";
    return value > 0 ? "inf" : "-inf";
}

static void print_scalar(const struct array *array)
{
    double value = array_element(array, 0);
    char word[WORD_BYTES];
    if (array->layout.dtype != TD_F32) {
        printf("%.0f\n", value);
    } else if (!isfinite(value)) {
        puts(special_name(value));
    } else if (value != 0 && (fabs(value) < 1e-4 || fabs(value) >= 1e16)) {
        printf("%.*e\n", float_digits((float)value) - 1, value);
    } else {
        format_positional(word, float_as_written((float)value), WORD_BYTES / 2);
        printf("%s%s\n", word, word[strlen(word) - 1] == '.' ? "0" : "");
    }
}

/* The index that is shown after `index`. */
static int64_t next_shown(const struct printer *printer, int axis, int64_t index)
{
    int64_t size = printer->array->layout.shape.size[axis];
    bool skips = printer->is_abridged && size > 2 * EDGE_ITEMS && index == EDGE_ITEMS - 1;
    return skips ? size - EDGE_ITEMS : index + 1;
}

static void for_each_shown(struct printer *printer, int axis, int64_t first,
                           void (*visit)(struct printer *printer, double value))
{
    const struct td_layout *layout = &printer->array->layout;
    if (axis == layout->shape.rank) {
        visit(printer, array_element(printer->array, first));
        return;
    }
    for (int64_t i = 0; i < layout->shape.size[axis]; i = next_shown(printer, axis, i))
        for_each_shown(printer, axis + 1, first + i * layout->stride[axis], visit);
}

static void measure_range(struct printer *printer, double value)
{
    if (!isfinite(value) || value == 0)
        return;
    printer->smallest = fminf(printer->smallest, (float)fabs(value));
    printer->largest = fmaxf(printer->largest, (float)fabs(value));
}

static void widen(int *width, size_t needed)
{
    if (*width < (int)needed)
        *width = (int)needed;
}

static void measure_widths(struct printer *printer, double value)
{
    char word[WORD_BYTES];
    if (printer->array->layout.dtype != TD_F32) {
        widen(&printer->whole_width, (size_t)snprintf(word, sizeof word, "%.0f", value));
    } else if (!isfinite(value)) {
        widen(&printer->special_width, strlen(special_name(value)));
    } else if (printer->is_scientific) {
        widen(&printer->whole_width, signbit(value) ? 2 : 1);
        widen(&printer->decimals, (size_t)float_digits((float)value) - 1);
    } else {
        format_positional(word, value, MAX_DECIMALS);
        widen(&printer->whole_width, strcspn(word, "."));
        widen(&printer->decimals, strlen(strchr(word, '.') + 1));
    }
}

static int word_width(const struct printer *printer)
{
    if (printer->array->layout.dtype != TD_F32)
        return printer->whole_width;
    int exponent_width = printer->is_scientific ? (int)strlen("e+00") : 0;
    return printer->whole_width + 1 + printer->decimals + exponent_width;
}

/* Padded on the left only. */
static void format_element(const struct printer *printer, char *word, size_t size, double value)
{
    int width = word_width(printer);
    if (printer->array->layout.dtype != TD_F32) {
        snprintf(word, size, "%*.0f", width, value);
    } else if (!isfinite(value)) {
        snprintf(word, size, "%*s", width, special_name(value));
    } else if (printer->is_scientific) {
        snprintf(word, size, "%#*.*e", width, printer->decimals, value);
    } else {
        char digits[WORD_BYTES];
        format_positional(digits, value, MAX_DECIMALS);
        snprintf(word, size, "%*s%s", printer->whole_width - (int)strcspn(digits, "."), "", digits);
    }
}

/* The padding after a word is owed, not printed, because a line does not end in spaces. */
static void put_word(struct printer *printer, const char *word, int width, int *owed)
{
    int rank = printer->array->layout.shape.rank;
    if (printer->column > rank && printer->column + width > LINE_WIDTH - rank) {
        putchar('\n');
        printer->column = *owed = rank;
    }
    printf("%*s%s", *owed, "", word);
    printer->column += width + 1;
    *owed = width - (int)strlen(word) + 1;
}

static void print_row(struct printer *printer, int64_t first)
{
    const struct td_shape *shape = &printer->array->layout.shape;
    int axis = shape->rank - 1;
    int owed = 0;
    printer->column = shape->rank;
    for (int64_t i = 0; i < shape->size[axis]; i = next_shown(printer, axis, i)) {
        char word[2 * WORD_BYTES];
        format_element(printer, word, sizeof word, array_element(printer->array, first + i));
        put_word(printer, word, word_width(printer), &owed);
        if (next_shown(printer, axis, i) != i + 1)
            put_word(printer, "...", 3, &owed);
    }
    printf("%*s", owed - 1, "");
}

static void start_block(const struct printer *printer, int axis)
{
    for (int inner = axis + 1; inner < printer->array->layout.shape.rank; inner++)
        putchar('\n');
    printf("%*s", axis + 1, "");
}

static void print_axis(struct printer *printer, int axis, int64_t first)
{
    const struct td_layout *layout = &printer->array->layout;
    putchar('[');
    if (axis == layout->shape.rank - 1) {
        print_row(printer, first);
    } else {
        for (int64_t i = 0; i < layout->shape.size[axis]; i = next_shown(printer, axis, i)) {
            if (i > 0)
                start_block(printer, axis);
            print_axis(printer, axis + 1, first + i * layout->stride[axis]);
            if (next_shown(printer, axis, i) != i + 1) {
                start_block(printer, axis);
                fputs("...", stdout);
            }
        }
    }
    putchar(']');
}

void print_array(const struct array *array)
{
    int64_t count = td_shape_elements(&array->layout.shape);
    if (array->layout.shape.rank == 0) {
        print_scalar(array);
        return;
    }
    if (count == 0) {
        puts("[]");
        return;
    }
    struct printer printer = {array, count > ABRIDGE_ABOVE, .smallest = INFINITY};
    for_each_shown(&printer, 0, 0, measure_range);
    printer.is_scientific = printer.largest >= 1e8 || printer.smallest < 1e-4 ||
                            printer.largest / printer.smallest > 1000;
    for_each_shown(&printer, 0, 0, measure_widths);
    if (printer.special_width > word_width(&printer))
        printer.whole_width += printer.special_width - word_width(&printer);
    print_axis(&printer, 0, 0);
    putchar('\n');
}
