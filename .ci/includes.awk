# Reports each #include that crosses a boundary. `layers` lists host's folders, lowest first.

function exists(path,    line, found) {
    if (path == FILENAME)
        return 1
    found = (getline line <path) >= 0
    close(path)
    return found
}

function refuse(why) {
    print FILENAME ":" FNR ": includes " header ": " why
    refused = 1
}

BEGIN {
    count = split(layers, names, " ")
    for (i = 1; i <= count; i++)
        rank[names[i]] = i
}

/^[ \t]*#[ \t]*include[ \t]*["<]/ {
    split($0, pieces, /["<>]/)
    header = pieces[2]
    split(header, target, "/")
    split(FILENAME, source, "/")
    layer = source[1] == "host" ? source[2] : ""

    if (source[1] == "sdk" && header == "../tickwell.h")
        next
    else if (header ~ /^\/|\.\.\//)
        refuse("a path that leaves its folder")
    else if (!(target[1] in rank) || target[1] == layer || !exists("host/" header))
        next
    else if (layer == "" || layer == "cli")
        refuse("only sdk/ may be used here")
    else if (target[2] == "state.h")
        refuse("that is private to " target[1])
    else if (rank[target[1]] > rank[layer])
        refuse(target[1] " is above " layer)
}

END { exit refused }
