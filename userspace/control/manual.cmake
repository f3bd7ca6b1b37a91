# SPDX-License-Identifier: GPL-2.0-only
# memweir.toml(5), with its keys from the module's table.  Only the preprocessor runs, so a
# cross-build has the page too.
set(table ${PROJECT_SOURCE_DIR}/module/include/memweir_settings.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${table})

function(describe_keys variable source)
    file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/keys.c "${source}\n")
    execute_process(COMMAND ${CMAKE_C_COMPILER} -E -P -include ${table} ${CMAKE_CURRENT_BINARY_DIR}/keys.c
                    OUTPUT_VARIABLE text OUTPUT_STRIP_TRAILING_WHITESPACE)
    string(REGEX REPLACE "\" *\"" "" text "${text}")
    string(REGEX REPLACE "[ \n]*\\[ *\"([^\"]*)\" *: *\"([^\"]*)\"\\]" "\n.TP\n.B \\1\n\\2" text "${text}")
    string(REPLACE "-" "\\-" text "${text}")
    string(STRIP "${text}" text)
    set(${variable} "${text}" PARENT_SCOPE)
endfunction()

describe_keys(MACHINE_KEYS [=[
#define ROW(id, file, key, form, least, most, initial, what, hint) [key: what hint]
MW_MODULE_SETTINGS(ROW)]=])
describe_keys(SECTION_KEYS [=[
#define CPUS "; only for CPUs"
#define GROUPS "; only for a group"
#define BOTH ""
#define DIRECTED(id, file, before, after, owners, p, form, least, most, initial, reads, hint, writes) \
    [before "read" after: reads hint owners] [before "write" after: writes owners]
#define SWITCH(id, file, owners, what) [#file: what owners]
MW_DIRECTED_SETTINGS(DIRECTED) MW_SWITCH_SETTINGS(SWITCH)]=])

configure_file(memweir.toml.5.in memweir.toml.5 @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/memweir.toml.5 DESTINATION ${CMAKE_INSTALL_MANDIR}/man5)
