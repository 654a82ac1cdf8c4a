# Writes each block of C or C++ in Markdown files to a file of its own. What is not an include or a
# definition goes into a function.
/^```(c|cpp)$/ {
    out = sprintf("block%d.%s", ++count, substr($0, 4))
    body = ""
    next
}
out && /^```$/ {
    printf "static void block(void)\n{\n%s}\n", body >out
    close(out)
    out = ""
}
out {
    line = sprintf("#line %d \"%s\"\n%s\n", FNR, FILENAME, $0)
    if (/^(static|int main|typedef struct|struct [A-Za-z]* [{])/)
        defining = 1
    if (defining || /^(#|VFS_[A-Z_]*PLUGIN)/)
        printf "%s", line >out
    else
        body = body line
    if (/^}/ || /^static.*[;}]$/)
        defining = 0
}
