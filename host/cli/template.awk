# Turns the files that it is given into the C table that template.h declares.

BEGIN {
    WORD = "\" TEMPLATE_WORD \""
    print "#include \"cli/template.h\""
    print "#pragma GCC diagnostic ignored \"-Woverlength-strings\""
    print "const struct template_file template_files[] = {"
}

FNR == 1 {
    name = kind = FILENAME
    sub(/.*\//, "", name)
    sub(/.*sdk\/template\//, "", kind)
    sub(/\/?[^\/]*$/, "", kind)
    sub(/^dot-/, ".", name)
    sub(/starter/, WORD, name)
    print closing "{\"" kind "\", \"" name "\","
    closing = "},\n"
}

{
    gsub(/starter/, "\001") # first, since the folders may have the word too
    gsub(/@PKGCONFIGDIR@/, pkgconfigdir)
    gsub(/@INCLUDEDIR@/, includedir)
    gsub(/[\\"?]/, "\\\\&")
    gsub("\001", WORD)
    print "\"" $0 "\\n\""
}

END { print closing "{0}};" }
