// What the monitor and the cells of this process use.
#pragma once

double resident_mebibytes();
double processor_microseconds();
