/* Another tool's FMU: a yaw damper that can be told to misbehave. It has one instance, in globals. */

#include <stdio.h>
#include <stdlib.h>

#include "fmi2Functions.h"

enum { RATE, GAIN, RUDDER };                 /* reals */
enum { MISCHIEF, STEPS };                    /* integers */
enum { SOUND, CRASH, HANG, ERROR, WARN, GIVE_UP, EXIT, CRASH_AT_START };

static double reals[3] = {0.0, 0.5, 0.0};
static int integers[2], is_engaged = 1;
static const fmi2CallbackFunctions *master;
static fmi2String own_name;

fmi2Component fmi2Instantiate(fmi2String name, fmi2Type type, fmi2String guid, fmi2String resources,
                              const fmi2CallbackFunctions *functions, fmi2Boolean visible, fmi2Boolean logs) {
    master = functions, own_name = name;
    puts("This must not reach a pipe."), fflush(stdout);
    return functions->allocateMemory(1, 8);
}
void fmi2FreeInstance(fmi2Component c) { master->freeMemory(c); }
fmi2Status fmi2SetupExperiment(fmi2Component c, int a, double b, double start, int d, double e) { return fmi2OK; }
fmi2Status fmi2EnterInitializationMode(fmi2Component c) { return fmi2OK; }
fmi2Status fmi2ExitInitializationMode(fmi2Component c) {
    if (integers[MISCHIEF] == CRASH_AT_START) abort();
    return fmi2OK;
}
fmi2Status fmi2Terminate(fmi2Component c) { return fmi2OK; }

#define ACCESS(Kind, place)                                                                              \
    fmi2Status fmi2Get##Kind(fmi2Component c, const fmi2ValueReference r[], size_t n, fmi2##Kind v[]) {  \
        for (size_t i = 0; i < n; i++) v[i] = place;                                                     \
        return fmi2OK;                                                                                   \
    }                                                                                                    \
    fmi2Status fmi2Set##Kind(fmi2Component c, const fmi2ValueReference r[], size_t n, const fmi2##Kind v[]) { \
        for (size_t i = 0; i < n; i++) place = v[i];                                                     \
        return fmi2OK;                                                                                   \
    }
ACCESS(Real, reals[r[i]])
ACCESS(Integer, integers[r[i]])
ACCESS(Boolean, is_engaged)

fmi2Status fmi2DoStep(fmi2Component c, double time, double step, fmi2Boolean is_final) {
    reals[RUDDER] = is_engaged * reals[GAIN] * reals[RATE];
    switch (--integers[STEPS] == -26 ? integers[MISCHIEF] : SOUND) {
    case CRASH: return *(volatile int *)NULL;
    case HANG: for (volatile int forever = 1; forever;) {}
    case EXIT: exit(7);
    case GIVE_UP: return fmi2Discard;
    case ERROR: master->logger(NULL, own_name, fmi2Error, "", "gyro %d is <dead>\1", 3); return fmi2Error;
    case WARN: master->logger(NULL, own_name, fmi2Warning, "", "gyro %s", "is warm"); return fmi2Warning;
    }
    return fmi2OK;
}
