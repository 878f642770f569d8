# Reads `nm -A` of the host's objects, and reports each use of a symbol that a higher folder
# defines. `layers` lists the folders, lowest first; as that order is total, it allows no circle.

BEGIN {
    count = split(layers, names, " ")
    for (i = 1; i <= count; i++)
        rank[names[i]] = i
}

{
    folder = object = $1
    sub(/:.*/, "", object)
    sub(/.*host\//, "", folder)
    sub(/\/.*/, "", folder)
    seen[folder]
    if ($(NF - 1) == "U")
        users[object, $NF] = folder
    else
        home[$NF] = folder
}

END {
    for (folder in rank) {
        if (!(folder in seen)) {
            print "no object of " folder " was read"
            refused = 1
        }
    }
    for (use in users) {
        split(use, part, SUBSEP)
        if (part[2] in home && rank[home[part[2]]] > rank[users[use]]) {
            print part[1] " uses " part[2] ": " home[part[2]] " is above " users[use]
            refused = 1
        }
    }
    exit refused
}
