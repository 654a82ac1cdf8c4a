/* --json. */
#include "test.h"

static const char *printed(const char *line)
{
    return shell(text("%s | sed \"s,$PWD/,,g\" | tr '\"' \"'\"", line)).out;
}

TEST(each_inspecting_command_prints_json)
{
    put_text("assets/maps/a", "base");
    put_text("mod/maps/a", "modded");
    SHELL("vfs pack assets game.vfs");
    CHECK_TEXT(printed("vfs ls -r game.vfs --json"),
               "[{'path':'maps','kind':'folder'},{'path':'maps/a','kind':'file','size':4}]\n");
    CHECK_TEXT(printed("vfs -m mod ls maps/ --json"),
               "[{'path':'maps/a','kind':'file','size':6}]\n");
    CHECK_MENTIONS(printed("vfs info game.vfs --json"), "{'devices':'pak:disk',|,'files':1,|}\n");
    const char *layers = "[{'source':'mod','path':'maps/a','kind':'file','hidden':false},"
                         "{'source':'game.vfs','path':'maps/a','kind':'file','hidden':true}]";
    CHECK_TEXT(printed("vfs -m game.vfs -m mod which maps/a --json"), text("%s\n", layers));
    CHECK_TEXT(printed("vfs -m game.vfs -m mod conflicts --json"),
               text("[{'path':'maps/a','layers':%s}]\n", layers));
    CHECK_TEXT(printed("vfs check --json"), "{'findings':[],'ok':true}\n");
    CHECK_TEXT(printed("printf 'conflicts --json\\nconflicts --json' | vfs shell"), "[]\n[]\n");
}

TEST(json_holds_any_name)
{
    put_text("odd/\"\n\x7F\xE2\x80\xA8\xC5\xBC\xFF\xED\xA0\x80", "");
    CHECK_TEXT(SHELL("vfs -m odd ls --json"),
               "[{\"path\":\"\\\"\\u000a\\u007f\\u2028\xC5\xBC\\\\xff\\\\xed\\\\xa0\\\\x80\","
               "\"kind\":\"file\",\"size\":0}]\n");
}

TEST(json_is_whole_after_a_failure)
{
    CHECK_TEXT(printed("vfs ls absent --json"), "[]\n");
    CHECK_TEXT(printed("vfs which absent --json"), "[]\n");
    CHECK_TEXT(printed("vfs info absent --json"), "{}\n");
    CHECK_MENTIONS(printed("vfs -c absent.conf check --json"), "{'error':'|absent.conf|'}\n");
    write_config("[mount game]\nsource = vfs.conf\n");
    CHECK_MENTIONS(printed("vfs check --json"), "{'level':'error','message':'|}],'ok':false}\n");
    CHECK_EQUAL(shell("vfs check --json").status, 1);
}
