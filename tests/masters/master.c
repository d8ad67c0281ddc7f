/* A master with no Python. Three times over it loads an FMU, works it, and unloads it.
 *
 * master LIBRARY GUID RESOURCES FIRST_OUTPUT OUTPUTS [REFERENCE=VALUE...]
 *
 * Each round prints the outputs after 45 s. Calls that must be refused are made too, for valgrind's sake.
 */

#include <string.h>

#include "fmu_library.h"

enum { STEPS = 450, MOST_OUTPUTS = 64 };
static const double STEP_S = 0.1;

static void fly(fmi2Component fmu, int first, int last) {
    for (int i = first; i < last; i++) OK(DoStep(fmu, i * STEP_S, STEP_S, 0));
}

/* Serialise into a buffer that is not aligned, and offer every shorter part of it back. */
static fmi2FMUstate through_bytes(fmi2Component fmu, fmi2FMUstate state) {
    size_t size;
    OK(SerializedFMUstateSize(fmu, state, &size));
    char *bytes = malloc(size + 1);
    EXPECT(SerializeFMUstate(fmu, state, bytes, size - 1) == fmi2Error);
    OK(SerializeFMUstate(fmu, state, bytes + 1, size));
    fmi2FMUstate copy;
    for (size_t length = 0; length < size; length += length < 70 ? 1 : 499) {
        char *part = memcpy(malloc(length + !length), bytes + 1, length);
        EXPECT(DeSerializeFMUstate(fmu, part, length, &copy) == fmi2Error);
        free(part);
    }
    OK(DeSerializeFMUstate(fmu, bytes + 1, size, &copy));
    free(bytes);
    return copy;
}

static void work(char **argv) {
    fmi2ValueReference outputs[MOST_OUTPUTS], unknown = 99999;
    double first[MOST_OUTPUTS], again[MOST_OUTPUTS];
    size_t count = atoi(argv[5]);
    for (size_t i = 0; i < count; i++) outputs[i] = atoi(argv[4]) + i;

    EXPECT(!Instantiate("%s#", fmi2CoSimulation, "{wrong}", argv[3], &CALLBACKS, 0, 0));
    fmi2Component fmu = Instantiate("c", fmi2CoSimulation, argv[2], argv[3], &CALLBACKS, 0, 0);
    EXPECT(fmu && DoStep(fmu, 0.0, STEP_S, 0) == fmi2Error);
    for (char **setting = argv + 6; *setting; setting++)
        OK(SetReal(fmu, &(fmi2ValueReference){atoi(*setting)}, 1, &(double){atof(strchr(*setting, '=') + 1)}));
    OK(SetupExperiment(fmu, 0, 0.0, 0.0, 1, STEPS * STEP_S));
    OK(EnterInitializationMode(fmu));
    OK(ExitInitializationMode(fmu));
    EXPECT(GetReal(fmu, &unknown, 1, first) == fmi2Error && GetReal(fmu, NULL, 1, NULL) == fmi2Error);
    EXPECT(SetBoolean(fmu, &unknown, 1, &(int){1}) == fmi2Error && DoStep(NULL, 0.0, STEP_S, 0) == fmi2Error);
    GetDirectionalDerivative(fmu, outputs, count, &(fmi2ValueReference){outputs[0] - 1}, 1, &(double){1.0}, first);

    fmi2FMUstate state = NULL;
    fly(fmu, 0, STEPS / 2);
    int has_state = GetFMUstate(fmu, &state) == fmi2OK;
    fly(fmu, STEPS / 2, STEPS);
    OK(GetReal(fmu, outputs, count, first));
    if (has_state) {
        fmi2FMUstate copy = through_bytes(fmu, state);
        OK(GetFMUstate(fmu, &state));
        OK(SetFMUstate(fmu, copy));
        fly(fmu, STEPS / 2, STEPS);
        OK(GetReal(fmu, outputs, count, again));
        EXPECT(!memcmp(first, again, count * sizeof *first));
        OK(FreeFMUstate(fmu, &copy) | FreeFMUstate(fmu, &state));
    }
    for (size_t i = 0; i < count; i++) printf("%.17g ", first[i]);
    printf("\n");
    OK(Terminate(fmu) | Reset(fmu));
    FreeInstance(fmu);
}

int main(int argc, char **argv) {
    EXPECT(argc >= 6);
    for (int round = 0; round < 3; round++) {
        void *library = load_fmu(argv[1]);
        work(argv);
        close_library(library);
    }
}
