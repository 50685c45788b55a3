#include "recorder/call.h"

#include <string.h>

#include "recorder/format.h"

const char *const func_names[FUNC_OTHER] = {
    "AllReduce", "AllGather", "ReduceScatter", "Broadcast", "Reduce", "Send", "Recv",
};

Func func_named(const char *name)
{
    Func func = 0;
    while (func < FUNC_OTHER && strcmp(name, func_names[func]) != 0)
        func++;
    return func;
}

void word_copy(char *word, size_t size, const char *text)
{
    if (!text || !*text)
        text = RECORD_NONE;
    size_t length = 0;
    for (; length + 1 < size && text[length]; length++)
        word[length] = (char)(text[length] > ' ' && text[length] <= '~' ? text[length] : '_');
    word[length] = '\0';
}
