/* Times a plant under a controller, and prints seconds a step.
 *
 * pair_master STEPS STEP_S OUTPUT, then for the plant and for the controller: LIBRARY GUID GIVES TAKES
 *
 * GIVES and TAKES are value references with commas between them. What one gives, the other takes.
 */

#include <string.h>
#include <time.h>

#include "fmu_library.h"

typedef struct {
    fmi2Component fmu;
    fmi2DoStepTYPE *step;
    fmi2GetRealTYPE *get;
    fmi2SetRealTYPE *set;
    fmi2ValueReference gives[64], takes[64];
    size_t count;
} Member;

static size_t parse(char *text, fmi2ValueReference *references) {
    size_t count = 0;
    for (char *item = strtok(text, ","); item; item = strtok(NULL, ",")) references[count++] = atoi(item);
    return count;
}

static Member start(char **arguments) {
    load_fmu(arguments[0]);
    Member member = {Instantiate("timed", fmi2CoSimulation, arguments[1], NULL, &CALLBACKS, 0, 0), DoStep, GetReal, SetReal};
    member.count = parse(arguments[2], member.gives);
    parse(arguments[3], member.takes);
    OK(EnterInitializationMode(member.fmu));
    OK(ExitInitializationMode(member.fmu));
    return member;
}

static void feed_and_step(Member *from, Member *to, double time_s, double step_s) {
    double values[64];
    OK(from->get(from->fmu, from->gives, from->count, values));
    OK(to->set(to->fmu, to->takes, from->count, values));
    OK(to->step(to->fmu, time_s, step_s, 1));
}

int main(int argc, char **argv) {
    EXPECT(argc == 12);
    long steps = atol(argv[1]);
    double step_s = atof(argv[2]), value;
    fmi2ValueReference output = atoi(argv[3]);
    Member plant = start(argv + 4), controller = start(argv + 8);
    struct timespec began, ended;
    clock_gettime(CLOCK_MONOTONIC, &began);
    for (long i = 0; i < steps; i++) {
        feed_and_step(&plant, &controller, i * step_s, step_s);
        feed_and_step(&controller, &plant, i * step_s, step_s);
        OK(plant.get(plant.fmu, &output, 1, &value));
    }
    clock_gettime(CLOCK_MONOTONIC, &ended);
    printf("%g\n", (ended.tv_sec - began.tv_sec + 1e-9 * (ended.tv_nsec - began.tv_nsec)) / steps);
}
