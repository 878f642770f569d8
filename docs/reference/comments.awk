# Turns a header's plain comments into Doxygen's. A comment is the contract of every declaration
# between it and the next empty line or comment; one that an empty line follows belongs to the file.

# Doxygen takes these characters for commands, except between backquotes.
function escaped(text,    parts, count, i, result) {
    count = split(text, parts, "`")
    for (i = 1; i <= count; i++) {
        if (i % 2)
            gsub(/[\\@<>#%&]/, "\\\\&", parts[i])
        result = result (i > 1 ? "`" : "") parts[i]
    }
    return result
}

# Reads the comment that starts on this line. Its indented lines are samples.
function read_comment(    text, line, is_last, is_sample, was_sample) {
    do {
        line = $0
        is_last = sub(/ *\*\/$/, "", line)
        sub(/^ *\/?\* ?/, "", line)
        is_sample = line ~ /^    /
        if (is_sample != was_sample)
            text = text (is_sample ? "@code\n" : "@endcode\n")
        text = text (is_sample ? substr(line, 5) : escaped(line)) "\n"
        was_sample = is_sample
    } while (!is_last && (getline) > 0)
    return text (was_sample ? "@endcode\n" : "")
}

function declared_name(line) {
    sub(/^#define /, "", line)
    sub(/ *[({;].*/, "", line)
    sub(/.*[ *]/, "", line)
    return line
}

/^\/\* The rest is how the macros work/ { print "#endif"; exit }
/^ *\/\* (clang-format|NOLINT)/ { next }

/^\/\*/ {
    contract = read_comment()
    is_used = 0
    if (!has_head++) {
        print "/** @file\n" contract "*/"
        contract = ""
    } else if (contract ~ /^(The same|The reverse|As |Like |In the same way)/ && previous)
        contract = contract "@see " previous "\n"
    next
}

/^$/ {
    if (contract && !is_used)
        print "/** @file\n" contract "*/"
    contract = ""
}

/^ +\/\*/ && !in_macro { print "/** " read_comment() "*/"; next }

# What the type macros declare is shown as the name that plugins use.
/^TW_(TYPE|TYPE_DEFAULTS|OPAQUE_TYPE|ENUM)\(/ {
    while (!/;$/ && (getline) > 0)
        continue
    next
}
/^TW_(TAG|EVENT|SIGNAL|TYPE_AS)\(/ {
    split($0, words, /[(),] */)
    type = /^TW_EVENT/ ? words[4] : /^TW_TYPE_AS/ ? words[3] : tolower(substr(words[1], 4))
    sub(/^[^;]*/, "typedef " type " " words[2])
}

/^(#define |[a-zA-Z])/ && !/^TW_(BEGIN|END)_DECLS/ && contract {
    print "/** " contract "*/"
    if (!is_used)
        previous = declared_name($0)
    is_used = 1
}

!in_macro && match($0, /\/\* .* \*\/$/) {
    $0 = substr($0, 1, RSTART - 1) "/**< " escaped(substr($0, RSTART + 3))
}

{
    in_macro = /\\$/
    print
}
