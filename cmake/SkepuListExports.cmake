# A script. It lists the library's symbols in the form that the linker's --dynamic-list reads.
#
# A pattern such as *skepu* would also export a program's own skeletons. Those of a plugin with the
# same name, but another user function, would then be replaced by them.
execute_process(COMMAND ${NM} --dynamic --defined-only ${LIBRARY}
                OUTPUT_VARIABLE listing COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "_Z[A-Z]*5skepu[A-Za-z0-9_]*" symbols "${listing}")
list(JOIN symbols ";\n" text)
file(WRITE ${OUTPUT} "{\n${text};\n};\n")
