file(GLOB page_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/viewer/*)
add_custom_command(
    OUTPUT ${generated}/viewer_page.c
    COMMAND ${CMAKE_COMMAND} -DOUTPUT=${generated}/viewer_page.c
            -P ${PROJECT_SOURCE_DIR}/viewer/embed.cmake
    DEPENDS ${page_sources}
    VERBATIM)
target_sources(gpuzone_cli PRIVATE ${generated}/viewer_page.c)
