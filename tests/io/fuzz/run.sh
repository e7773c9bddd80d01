#!/usr/bin/env bash
# Fuzzes a file reader with libFuzzer, under AddressSanitizer and UndefinedBehaviorSanitizer.
set -euo pipefail

if [[ ! ${1-} =~ ^(npy|npz|mtx|table)$ ]]; then
  echo "usage: tests/io/fuzz/run.sh npy|npz|mtx|table [seconds, by default 120] [folder of samples]..." >&2
  exit 2
fi
format=$1
seconds=${2-120}
root=$(cd "$(dirname "$0")/../../.." && pwd)
work=${SKEPU_FUZZ_FOLDER:-$root/build/fuzz}/$format
mkdir -p "$work/corpus"

sources=("$root"/src/runtime/{descriptors,file_writing,files,text}.cpp
  "$root"/src/io/{compression,input_file,numbers,raw_file}.cpp)
case $format in
  npy) sources+=("$root"/src/io/npy{,_convert,_header}.cpp) ;;
  npz) sources+=("$root"/src/io/{npy,npy_convert,npy_header,npz_sparse,sparse_entries,zip_archive}.cpp) ;;
  mtx) sources+=("$root"/src/io/{mtx*,sparse_entries}.cpp) ;;
  table) sources+=("$root"/src/io/{table*,text_lines}.cpp) ;;
esac
printf '#include "%s"\n' "${sources[@]}" >"$work/joined.cpp"
"${CXX:-clang++-14}" -std=c++20 -O1 -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
  -DSKEPU_ZLIB -I"$root/include" -I"$root/src" "$root/tests/io/fuzz/${format}_fuzz.cpp" \
  "$work/joined.cpp" -lz -o "$work/fuzzer"

# A seed for each kind of header.
if [[ $format == npy ]]; then
  for type in '|b1' '>i2' '<u4' '<i8' '<f2' '>f4' '<f8' '<c16'; do
    size=${type:2}
    for shape in '4,' 2,2 2,1,2 1,2,2,1; do
      printf '\x93NUMPY\1\0\x40\0%-64s%*s' "{'descr':'$type','fortran_order':True,'shape':($shape)}" \
        $((4 * size)) '' | tr ' ' '\11' >"$work/corpus/${type:1}-$shape"
    done
  done
elif [[ $format == npz ]]; then
  "${PYTHON:-python3}" - "$work/corpus" <<'END'
import sys, zipfile, numpy, scipy.sparse
zipfile.crc32 = lambda *data: 0  # As in npz_fuzz.cpp.
a = numpy.array([[1, 0], [1, 1]], "i1")
for zipfile.ZIP64_LIMIT in (1 << 31, 0):
    name = f"{sys.argv[1]}/{zipfile.ZIP64_LIMIT}"
    numpy.savez(name + "stored", a)
    numpy.savez_compressed(name + "deflated", a)
    for form in ("csr", "csc", "coo", "bsr", "dia"):
        scipy.sparse.save_npz(name + form, scipy.sparse.coo_matrix(a).asformat(form), False)
END
elif [[ $format == table ]]; then
  count=0
  for text in 'Title\n\nx,y\n1.5,-2 # note\r\n3e1,nan' ',0,1\n"a",1,"2,5"\nb,True,4\n,,\n' \
    '1,234;0,5\n2;3;\n' '\t1\t2\n\t#N/A\t4\n' '# x y\n 0  1\n 2D0 +3\n' '0\n0.5\n'; do
    count=$((count + 1))
    printf '%b' "$text" >"$work/corpus/$count"
  done
  gzip -c "$work/corpus/1" >"$work/corpus/1.gz"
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
"$work/fuzzer" -max_total_time="$seconds" -max_len=2048 -malloc_limit_mb=64 -timeout=5 \
  -artifact_prefix="$work/" "$work/corpus" "${@:3}"
