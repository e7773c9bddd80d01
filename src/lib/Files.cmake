# skepu::io, and the readers and writers of .npy and .mtx files.
target_sources(skepu_fast PRIVATE
  containers/files/input_file.cpp
  containers/files/mtx_dense.cpp
  containers/files/mtx_lines.cpp
  containers/files/mtx_reader.cpp
  containers/files/mtx_sparse.cpp
  containers/files/mtx_writer.cpp
  containers/files/npy.cpp
  containers/files/npy_convert.cpp
  containers/files/npy_header.cpp
  containers/files/npy_ranks.cpp
  containers/files/numbers.cpp
  lib/io.cpp)
