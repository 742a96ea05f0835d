pkg_check_modules(NCURSES REQUIRED IMPORTED_TARGET ncursesw)
# Its flags would change which POSIX every file of the command sees.
target_include_directories(gpuzone_cli SYSTEM PRIVATE ${NCURSES_INCLUDE_DIRS})
target_link_libraries(gpuzone_cli PRIVATE ${NCURSES_LINK_LIBRARIES})
