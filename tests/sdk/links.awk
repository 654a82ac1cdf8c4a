# Prints each link in Markdown files whose file or heading is missing.
function read_headings(file,    line) {
    while ((getline line <file) > 0) {
        if (!sub(/^#+ /, "", line))
            continue
        gsub(/[][`,.:]/, "", line)
        gsub(/ /, "-", line)
        headings[file, tolower(line)] = 1
    }
    close(file)
}
function has_target(link,    parts, file) {
    split(link, parts, "#")
    file = parts[1] == "" ? FILENAME : parts[1]
    if (parts[1] != "" && file !~ /^\//) {
        match(FILENAME, /^(.*\/)?/)
        file = substr(FILENAME, 1, RLENGTH) file
    }
    if (!(file in exists)) {
        exists[file] = system("test -e '" file "'") == 0
        if (exists[file] && file ~ /\.md$/)
            read_headings(file)
    }
    return exists[file] && (parts[2] == "" || (file, parts[2]) in headings)
}
{
    rest = $0
    while (match(rest, /\]\([^):]*\)/)) {
        link = substr(rest, RSTART + 2, RLENGTH - 3)
        rest = substr(rest, RSTART + RLENGTH)
        if (!has_target(link))
            print FILENAME ": " link
    }
}
