#!/usr/bin/env bash
# Builds libsooner.a. Our objects and what they use of their dependencies become one object in which only our own
# symbols are global, so a user's program can link any other version of those dependencies.
# Usage: seal.sh OUTPUT TEMP_DIRECTORY UNSEALED_OBJECT... PART_ARCHIVE... -- ARCHIVE...
set -euo pipefail
output=$1 temp_directory=$2 unsealed=() parts=()
shift 2
while [[ $1 != -- ]]; do
  if [[ $1 == *.o ]]; then unsealed+=("$1"); else parts+=("$1"); fi
  shift
done
shift
mkdir -p "$temp_directory"

# Our code and data get sections of their own, by which impact analysis distinguishes them from the user's. No
# exception passes through SQLite, so it needs no unwind tables.
cat >"$temp_directory/sections" <<'END'
SECTIONS {
  /DISCARD/ : { *libsqlite3.a:*(.eh_frame) }
  .eh_frame 0 : { KEEP(*(.eh_frame)) }
  sooner_text 0 : { *(.text .text.*) }
  sooner_constants 0 : { *(.rodata .rodata.*) }
  sooner_data 0 : { *(.data .data.*) }
  sooner_zeros 0 : { *(.bss .bss.*) }
}
END

# Hooks replace functions of the compiler's and the C library's. They are weak, and have C names
# except for these.
mangled_hooks='^_Z25handle_contract_violation|exception_ptr10_M_releaseEv$|^_ZNSt8__detail.*(wait_impl|wait_until_impl|notify_impl|setup_proxy_wait)E'
"${NM:-nm}" "${parts[@]}" |
  awk -v mangled="$mangled_hooks" '$2 == "W" && ($3 !~ /^_Z/ || $3 ~ mangled) { print $3 }' >"$temp_directory/hooks"

# A program can reach only the hooks, what the unsealed objects use, and the names that are in a public header.
grep -rohE '\w+' "$(dirname "$0")/../../include/sooner" | sort -u >"$temp_directory/public_words"
{
  cat "$temp_directory/hooks"
  "${NM:-nm}" --undefined-only "${unsealed[@]}" | awk '$2 ~ /^_ZNK?6sooner/ { print $2 }'
  "${NM:-nm}" --defined-only --extern-only "${parts[@]}" | awk '
    NR == FNR { is_public[$1]; next }
    $3 ~ /^__(sanitizer|ubsan|interceptor)_/ { print $3 }
    match($3, /^_Z(T[ISV])?NK?6sooner/) {
      name = substr($3, RLENGTH + 1)
      size = match(name, /^[0-9]+/) ? substr(name, 1, RLENGTH) : ""
      if (size == "" || substr(name, length(size) + 1, size + 0) in is_public) print $3
    }' "$temp_directory/public_words" -
} | sort -u | sed 's/^/--undefined=/' >"$temp_directory/roots"

# Without --force-group-allocation the final link would still swap our copy of an inline function for the user's.
"${LD:-ld}" -r --force-group-allocation -T "$temp_directory/sections" -o "$temp_directory/whole.o" \
  --gc-sections "@$temp_directory/roots" \
  --whole-archive "${parts[@]}" --no-whole-archive --start-group "$@" --end-group
read -r checksum _ < <(cksum "$temp_directory/whole.o")

# A "unique" symbol cannot be made local, so it gets a name of its own.
"${NM:-nm}" "$temp_directory/whole.o" | awk '$2 == "u" { print $3, $3 ".sooner" }' >"$temp_directory/renamed"
echo 'unused unused.sooner' >>"$temp_directory/renamed"

"${OBJCOPY:-objcopy}" --redefine-syms="$temp_directory/renamed" --add-symbol "sooner_build_$checksum=sooner_text:0,local" --wildcard \
  --keep-global-symbols="$temp_directory/hooks" \
  -G '_ZN6sooner*' -G '_ZNK6sooner*' -G '_ZT[ISV]N6sooner*' -G '__sanitizer_*' -G '__ubsan_on_report' \
  -G __interceptor__exit \
  "$temp_directory/whole.o" "$temp_directory/sooner.o"

rm -f "$output"
"${AR:-ar}" rcsD "$output" "${unsealed[@]}" "$temp_directory/sooner.o"
