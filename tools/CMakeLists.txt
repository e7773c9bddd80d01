find_package(CLI11 2.1 QUIET)
if(NOT CLI11_FOUND)
  message(STATUS "skepu: no CLI11 2.1 or later (libcli11-dev), so skepu-bench is left out")
  return()
endif()
find_package(nlohmann_json 3.9 REQUIRED QUIET)

# All of the program but its workloads. No skeleton is called here, so the host compiler builds it.
add_library(skepu_tool_core OBJECT
  check.cpp
  command_line.cpp
  conclusion.cpp
  contenders.cpp
  csv.cpp
  html.cpp
  json.cpp
  machine.cpp
  main.cpp
  output_files.cpp
  plot.cpp
  sizes.cpp
  summary.cpp
  sweep.cpp
  tables.cpp
  terminal.cpp
  text.cpp
  trial.cpp)
target_include_directories(skepu_tool_core INTERFACE ${CMAKE_CURRENT_SOURCE_DIR} PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(skepu_tool_core PRIVATE SKEPU_TOOL_VERSION="${PROJECT_VERSION}")
target_link_libraries(skepu_tool_core PRIVATE skepu::skepu CLI11::CLI11 nlohmann_json::nlohmann_json)
skepu_set_warnings(skepu_tool_core)
# Nothing in these is timed, and optimising their libraries' templates takes long.
set_source_files_properties(command_line.cpp json.cpp PROPERTIES COMPILE_OPTIONS -O0)

skepu_add_executable(skepu_tool workloads.cpp)
set_target_properties(skepu_tool PROPERTIES OUTPUT_NAME skepu-bench)
target_link_libraries(skepu_tool PRIVATE skepu_tool_core)
skepu_set_warnings(skepu_tool)

if(SKEPU_INSTALL)
  if(BUILD_SHARED_LIBS)
    file(RELATIVE_PATH to_library ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
    set_target_properties(skepu_tool PROPERTIES INSTALL_RPATH "$ORIGIN/${to_library}")
  endif()
  install(TARGETS skepu_tool)
endif()
