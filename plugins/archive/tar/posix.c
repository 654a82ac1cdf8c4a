#include "os.h"

#include <locale.h>

Charset *charset_new_ascii(void)
{
    return (Charset *)newlocale(LC_CTYPE_MASK, "C", NULL);
}

void charset_free(Charset *charset)
{
    if (charset)
        freelocale((locale_t)charset);
}

Charset *charset_adopt(Charset *charset)
{
    return (Charset *)uselocale((locale_t)charset);
}
