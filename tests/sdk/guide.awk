# Turns a guide into a bash script that does what its reader would, from top to bottom.
#
#   A block after "... as `NAME`:"   is saved as that file.
#   A block after "... to `NAME`:"   is added to the end of that file.
#   Any other `sh` block             is run. A line that ends in a comment has to print that comment.
#   A `console` block                has commands after "$ ". Each has to print exactly the lines below it,
#                                    in which "..." stands for any text.
#
# All other blocks are left out. Commands that need a real host or game go in a `shell` block.
function quoted(words) {
    gsub(/'/, "'\\''", words)
    return "'" words "'"
}
# The shell's own trace stays out of what is captured.
function capture(line) {
    return "said=$(set +x; { " line "; } 2>&1)"
}
function check_transcript(    pattern) {
    if (command == "")
        return
    pattern = quoted(output)
    gsub(/\.\.\./, "'*'", pattern)
    print capture(command) " || true"
    print "[[ $said == " pattern " ]]"
    command = output = ""
}
function open_block(language) {
    kind = language
    if (!match(sentence, / (as|to) `[^` ]*`:$/))
        return
    kind = "file"
    redirection = substr(sentence, RSTART + 1, 2) == "as" ? ">" : ">>"
    print "cat " redirection substr(sentence, RSTART + 5, RLENGTH - 7) " <<'END_OF_BLOCK'"
}
function close_block() {
    if (kind == "file")
        print "END_OF_BLOCK"
    check_transcript()
    sentence = ""
}
/^```/ {
    is_in_block = !is_in_block
    if (is_in_block)
        open_block(substr($0, 4))
    else
        close_block()
    next
}
!is_in_block {
    if (NF > 0)
        sentence = sentence " " $0
    next
}
kind == "sh" && match($0, / +# /) {
    print capture(substr($0, 1, RSTART - 1))
    print "[[ $said == *" quoted(substr($0, RSTART + RLENGTH)) "* ]]"
    next
}
kind == "sh" || kind == "file" {
    print
}
kind == "console" && /^\$ / {
    check_transcript()
    command = substr($0, 3)
    next
}
kind == "console" {
    output = output == "" ? $0 : output "\n" $0
}
