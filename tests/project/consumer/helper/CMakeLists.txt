skepu_add_executable(with_helper main.cpp sum.cu)
