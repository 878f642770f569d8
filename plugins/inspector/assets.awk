# Turns the files that it is given into the C table that assets.h declares.

BEGIN {
    print "#include \"assets.h\""
    print "#pragma GCC diagnostic ignored \"-Woverlength-strings\""
    print "const struct asset assets[] = {"
}

FNR == 1 {
    name = FILENAME
    sub(/.*\//, "", name)
    print closing "{\"" name "\","
    closing = "},\n"
}

{
    gsub(/[\\"?]/, "\\\\&")
    print "\"" $0 "\\n\""
}

END { print closing "{0}};" }
