# Usage: cc -E ... | awk -v folder=INCLUDE_FOLDER -f growing.awk -f members.awk
# Prints each declaration in the structs of that folder's headers, with its place, and where each
# final struct ends. A later release must print all the lines of an earlier one.
/^# [0-9]/ { is_ours = index($0, "\"" folder); next }
!is_ours { next }

!name && match($0, /^(typedef )?struct [A-Za-z0-9_]+ \{/) {
    name = $1 == "typedef" ? $3 : $2
    body = ""
    $0 = substr($0, RLENGTH + 1)
}
name { body = body " " $0 }
name && /\}/ {
    sub(/\}.*/, "", body)
    gsub(/[ \t]+/, " ", body)
    count = split(body, members, ";") - 1
    for (i = 1; i <= count; i++)
        print name, i ":" members[i]
    if (name !~ growing)
        print name, "ends after", count
    name = ""
}
