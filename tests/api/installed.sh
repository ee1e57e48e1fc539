#!/bin/bash
# Usage: installed.sh BUILD
# Installs a build into a scratch folder, checks what the library exports, and builds and runs the
# example against that copy, through pkg-config and through the CMake package.
set -euo pipefail
build=$(realpath "$1")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

cmake --install "$build" --prefix "$scratch/first" >/dev/null
mv first prefix # Nothing in it may depend on where it was installed.
library=$(find "$scratch/prefix" -name libseqrec.so)
examples=prefix/share/doc/seqrec/examples

diff <(nm -D --defined-only --format=just-symbols "$library" | sort) \
    <(cc -E -P prefix/include/seqrec.h | grep -v typedef | grep -oP 'seqrec_\w+(?=\()' | sort)

read -ra flags < <(PKG_CONFIG_PATH=${library%/*}/pkgconfig pkg-config --cflags --libs seqrec)
cc -std=c99 -Wall -Wextra -pedantic -Werror $examples/main_job.c "${flags[@]}" -o by_pkg_config
cmake -S $examples -B by_cmake -DCMAKE_PREFIX_PATH="$scratch/prefix" >/dev/null
cmake --build by_cmake >/dev/null

prefix/bin/seqrec sample -o log.csv --users 200 --items 50 --events 2000
prefix/bin/seqrec ingest log.csv -o log.db
item=$(prefix/bin/seqrec export log.db | sed -n 2p | cut -d, -f2)
LD_LIBRARY_PATH=${library%/*} ./by_pkg_config log.csv "$item" | tee first.txt
by_cmake/main_job log.csv "$item" | diff - first.txt
grep -qx 'source model' first.txt
diff <(tail -n +3 first.txt) \
    <(prefix/bin/seqrec recommend example.safetensors --history "$item" -k 5 |
        awk 'NR > 1 {print $2, $3}')
