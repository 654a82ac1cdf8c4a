# Prints the members of the struct `name`, which a header defines with one member to a line.
$0 == "struct " name " {" { inside = 1 }
/^}/ { inside = 0 }
inside && /^    [A-Za-z]/ {
    if (match($0, /[(][*][a-z_0-9]+[)]/))
        print substr($0, RSTART + 2, RLENGTH - 3)
    else if (match($0, /[a-z_0-9]+[[;]/))
        print substr($0, RSTART, RLENGTH - 1)
}
