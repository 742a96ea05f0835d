gpuzone_add_test(report SOURCES test_report.c traces.c shaded_game.c LIBRARIES test_support test_builder m)
