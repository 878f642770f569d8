# Usage: awk -f growing.awk -f trim.awk OLD.abi NEW.abi
# Prints NEW without the fields that were appended to the structs that may grow. abidiff's own
# suppression of appended fields would also hide other changes to those structs.
BEGIN { FS = "'" }

/<class-decl .* size-in-bits=/ && $2 ~ growing {
    if (NR == FNR)
        old_bits[$2] = $4
    else if ($2 in old_bits && $4 + 0 > old_bits[$2] + 0)
        sub(/size-in-bits='[0-9]+'/, "size-in-bits='" (limit = old_bits[$2]) "'")
}
NR == FNR { next }

/<data-member / && limit && $4 + 0 >= limit + 0 { appended = 1 }
!appended { print }
/<\/data-member>/ { appended = 0 }
/<\/class-decl>/ { limit = 0 }
