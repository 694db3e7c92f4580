#!/usr/bin/env bash
# Prints a line for each library that the pkg-config modules need: the path of its archive if it has one, and
# otherwise its linker flags.
# Usage: find_libraries.sh PKG_CONFIG 'MODULE...' COMPILER...
set -euo pipefail
pkg_config=$1
read -ra modules <<<"$2"
compiler=("${@:3}")

# Usage: print_libraries PKG_CONFIG_ARGUMENT...
print_libraries() {
  local flag flags archive directory directories=()
  flags=$("$pkg_config" --libs "$@")
  for flag in $flags; do
    case $flag in
      -L*)
        directories+=("${flag#-L}")
        printf '%s\n' "$flag" "-Wl,-rpath,${flag#-L}"
        ;;
      -lrt | -lm | -ldl | -lpthread) ;;
      -l*)
        archive=$("${compiler[@]}" "-print-file-name=lib${flag#-l}.a")
        # The system's archive may be of another version than a shared library in the module's own directory.
        for directory in "${directories[@]}"; do
          [[ -e $directory/lib${flag#-l}.a || -e $directory/lib${flag#-l}.so ]] || continue
          archive=$directory/lib${flag#-l}.a
          break
        done
        if [[ -f $archive ]]; then realpath -s "$archive"; else printf '%s\n' "$flag"; fi
        ;;
    esac
  done
}

# Unlike a shared library, an archive does not bring its own dependencies.
for module in "${modules[@]}"; do
  libraries=$(print_libraries "$module")
  if [[ $libraries == *.a* ]]; then print_libraries --static "$module"; else echo "$libraries"; fi
done | awk '!seen[$0]++'
