#include "daemon/server/escape.h"

#include <stdint.h>

/* The length of the UTF-8 sequence that starts `bytes`, or 0 if there is none. */
static size_t decode_character(const uint8_t *bytes, size_t available, uint32_t *character)
{
    static const uint32_t lowest[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    *character = bytes[0];
    if (bytes[0] < 0x80)
        return 1;
    size_t length = (size_t)__builtin_clz(~((uint32_t)bytes[0] << 24));
    if (length < 2 || length > 4 || length > available)
        return 0;

    *character &= 0x7fU >> length;
    for (size_t index = 1; index < length; index++) {
        if ((bytes[index] & 0xc0) != 0x80)
            return 0;
        *character = *character << 6 | (bytes[index] & 0x3fU);
    }
    bool is_surrogate = *character >= 0xd800 && *character <= 0xdfff;
    return *character < lowest[length] || *character > 0x10ffff || is_surrogate ? 0 : length;
}

static bool is_control(uint32_t character)
{
    bool separates_or_reorders = (character >= 0x2028 && character <= 0x202e) ||
                                 (character >= 0x2066 && character <= 0x2069);
    return character < 0x20 || (character >= 0x7f && character < 0xa0) || separates_or_reorders;
}

size_t escape_text(char *escaped, struct td_text text, enum escape what)
{
    static const char digits[] = "0123456789abcdef";
    const uint8_t *bytes = (const uint8_t *)text.bytes;
    size_t written = 0;
    for (size_t at = 0; at < text.length;) {
        uint32_t character;
        size_t length = decode_character(bytes + at, text.length - at, &character);
        if (length == 0 || (what == ESCAPE_CONTROLS && is_control(character))) {
            escaped[written++] = '\\';
            escaped[written++] = 'x';
            escaped[written++] = digits[bytes[at] >> 4];
            escaped[written++] = digits[bytes[at] & 0xf];
            at++;
        } else {
            memcpy(escaped + written, bytes + at, length);
            written += length;
            at += length;
        }
    }
    return written;
}
