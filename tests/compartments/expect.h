/* Checks for test code in C, on either side of the edge. The includer defines report_failure. */
#pragma once

#define EXPECT(condition) ((condition) ? (void)0 : (void)report_failure(__FILE__, __LINE__, #condition))
