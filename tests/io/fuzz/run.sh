#!/usr/bin/env bash
# Fuzzes a file reader with libFuzzer, under AddressSanitizer and UndefinedBehaviorSanitizer.
set -euo pipefail

if [[ ${1-} != npy && ${1-} != mtx ]]; then
  echo "usage: tests/io/fuzz/run.sh npy|mtx [seconds, by default 120] [folder of sample files]..." >&2
  exit 2
fi
format=$1
seconds=${2-120}
root=$(cd "$(dirname "$0")/../../.." && pwd)
work=${SKEPU_FUZZ_FOLDER:-$root/build/fuzz}/$format
mkdir -p "$work/corpus"

sources=("$root"/src/io/{input_file,numbers}.cpp)
if [[ $format == npy ]]; then
  sources+=("$root"/src/io/npy{,_convert,_header}.cpp)
else
  sources+=("$root"/src/io/mtx*.cpp)
fi
"${CXX:-clang++-14}" -std=c++20 -O1 -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
  -I"$root/include" -I"$root/src" "$root/tests/io/fuzz/${format}_fuzz.cpp" "${sources[@]}" \
  "$root"/src/runtime/{descriptors,file_writing,files,text}.cpp -o "$work/fuzzer"

# A seed for each kind of header.
if [[ $format == npy ]]; then
  for type in '|b1' '>i2' '<u4' '<i8' '<f2' '>f4' '<f8' '<c16'; do
    size=${type:2}
    for shape in '4,' 2,2 2,1,2 1,2,2,1; do
      printf '\x93NUMPY\1\0\x40\0%-64s%*s' "{'descr':'$type','fortran_order':True,'shape':($shape)}" \
        $((4 * size)) '' | tr ' ' '\11' >"$work/corpus/${type:1}-$shape"
    done
  done
else
  for symmetry in general symmetric skew-symmetric hermitian; do
    seed() { printf '%%%%MatrixMarket matrix %s %s\n%b' "$1" "$symmetry" "$2" >"$work/corpus/$1 $symmetry"; }
    seed 'coordinate real' '% note\n3 3 3\n3 2 1.5D+01\n3 1 -2\r\n3 2 +4e0'
    seed 'coordinate complex' '2 2 2\n2 1 1 0\n2 1 nan -inf\n'
    seed 'coordinate pattern' '2 2 2\n1 2\n1 2\n'
    seed 'array integer' '2 2\n1\n127\n9223372036854775807\n'
  done
fi

# A finding is left in $work, and `$work/fuzzer <file>` repeats it.
"$work/fuzzer" -max_total_time="$seconds" -max_len=1024 -malloc_limit_mb=64 -timeout=5 \
  -artifact_prefix="$work/" "$work/corpus" "${@:3}"
