/* The two sides of a comparison. */
#ifndef GPUZONE_ANALYSIS_COMPARE_SIDES_H
#define GPUZONE_ANALYSIS_COMPARE_SIDES_H

enum comparison_side { SIDE_BASE, SIDE_NEW, SIDE_COUNT };

#endif
