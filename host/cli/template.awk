# Turns the files that it is given into the C table that template.h declares.

BEGIN { print "#include \"cli/template.h\"\nconst struct template_file template_files[] = {" }

FNR == 1 {
    name = FILENAME
    sub(/.*\//, "", name)
    sub(/^dot-/, ".", name)
    print closing "{\"" name "\","
    closing = "},\n"
}

{
    gsub(/@PKGCONFIGDIR@/, pkgconfigdir)
    gsub(/@INCLUDEDIR@/, includedir)
    gsub(/[\\"?]/, "\\\\&")
    print "\"" $0 "\\n\""
}

END { print closing "{0}};" }
