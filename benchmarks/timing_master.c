/* Times one piece of work on a standalone FMU, and prints seconds for each repeat of it.
 *
 * timing_master LIBRARY GUID RESOURCES WORK REPEATS STEP_S INPUT SWING FIRST_OUTPUT OUTPUTS FLIGHT_S
 *               [REFERENCE=VALUE...]
 *
 * WORK is step, start, state or memory (which prints bytes). Flights restart every FLIGHT_S, off the clock.
 */

#include <math.h>
#include <string.h>
#include <time.h>

#include "fmu_library.h"

static char **arguments;

static double now_s(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + 1e-9 * time.tv_nsec;
}

static double resident_bytes(void) {
    long total_pages, resident_pages;
    FILE *file = fopen("/proc/self/statm", "r");
    EXPECT(file && fscanf(file, "%ld %ld", &total_pages, &resident_pages) == 2);
    fclose(file);
    return 4096.0 * resident_pages;
}

static fmi2Component start(void) {
    fmi2Component fmu = Instantiate("timed", fmi2CoSimulation, arguments[2], arguments[3], &CALLBACKS, 0, 0);
    EXPECT(fmu);
    for (char **setting = arguments + 12; *setting; setting++) {
        fmi2ValueReference reference = atoi(*setting);
        const char *value = strchr(*setting, '=') + 1;
        if (!strcmp(value, "True")) OK(SetBoolean(fmu, &reference, 1, &(fmi2Boolean){1}));
        else OK(SetReal(fmu, &reference, 1, &(double){atof(value)}));
    }
    OK(SetupExperiment(fmu, 0, 0.0, 0.0, 0, 0.0));
    OK(EnterInitializationMode(fmu));
    OK(ExitInitializationMode(fmu));
    return fmu;
}

/* Set the input, step, read the outputs. Returns the seconds that took. */
static double fly(fmi2Component fmu, long steps) {
    double step_s = atof(arguments[6]), swing = atof(arguments[8]), middle = 0.0, values[256];
    fmi2ValueReference input = atoi(arguments[7]), outputs[256];
    size_t count = atoi(arguments[10]);
    for (size_t i = 0; i < count; i++) outputs[i] = atoi(arguments[9]) + i;
    if (swing) OK(GetReal(fmu, &input, 1, &middle));
    double began_s = now_s();
    for (long i = 0; i < steps; i++) {
        if (swing) OK(SetReal(fmu, &input, 1, &(double){middle + swing * sin(2.0 * i * step_s)}));
        OK(DoStep(fmu, i * step_s, step_s, 1));
        OK(GetReal(fmu, outputs, count, values));
    }
    return now_s() - began_s;
}

int main(int argc, char **argv) {
    EXPECT(argc >= 12);
    arguments = argv;
    load_fmu(argv[1]);
    const char *work = argv[4];
    long repeats = atol(argv[5]), flight_steps = lround(atof(argv[11]) / atof(argv[6]));
    double total = 0.0, began_s = now_s();
    if (!strcmp(work, "step")) {
        for (long left = repeats; left > 0; left -= flight_steps) {
            fmi2Component fmu = start();
            total += fly(fmu, left < flight_steps ? left : flight_steps);
            FreeInstance(fmu);
        }
    } else if (!strcmp(work, "start")) {
        for (long i = 0; i < repeats; i++) FreeInstance(start());
        total = now_s() - began_s;
    } else if (!strcmp(work, "state")) {
        fmi2Component fmu = start();
        fmi2FMUstate state = NULL;
        began_s = now_s();
        for (long i = 0; i < repeats; i++) OK(GetFMUstate(fmu, &state) | SetFMUstate(fmu, state));
        total = now_s() - began_s;
    } else { /* bytes an instance, then growth over one flight of all the repeats */
        fly(start(), 1000);
        resident_bytes();
        double before = resident_bytes();
        for (int i = 0; i < 1000; i++) fly(start(), 10);
        fmi2Component fmu = start();
        double after = resident_bytes();
        fly(fmu, repeats);
        printf("%g %g\n", (after - before) / 1000.0, resident_bytes() - after);
        return 0;
    }
    printf("%g\n", total / repeats);
}
