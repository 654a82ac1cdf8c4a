/* The built-ins of libvfs. No other file of the core names them. */
#include "../async/async.h"
#include "../compose/compose.h"
#include "../edit/edit.h"
#include "../manage/manage.h"
#include "../plugins/tree/tree.h"

const BuiltIn *built_in_at(size_t number)
{
    const BuiltIn *const all[] = {async_built_in(), tree_built_in(),   compose_built_in(),
                                  edit_built_in(),  manage_built_in(), NULL};
    return all[number];
}
