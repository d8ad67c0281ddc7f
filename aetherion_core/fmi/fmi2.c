/* The FMI 2.0 co-simulation ABI over a compiled model: memory, files, log text and the processor.
 * Every rule is in the Python beside this file. The build generates model.h. */

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifdef _WIN32
#define WIN32_LEAN_AND_MEAN
#include <windows.h>
#endif
#ifdef __x86_64__
#include <cpuid.h>
#endif

#include "fmi2Functions.h"
#include "model.h"

#define CACHE_LINE 64
#define COUNT(array) (sizeof(array) / sizeof(*(array)))

typedef struct {
    Record record;
    void *block; /* in which this is aligned */
    fmi2CallbackLogger logger;
    fmi2ComponentEnvironment environment;
    char *name;
    char *resources; /* a path, or NULL */
} Instance;

typedef struct {
    void *nothing;          /* fmusim frees a handle in place of its address, and so finds NULL */
    char guid[sizeof GUID]; /* tells another FMU's handle from ours */
    Record record;
} State;

/* ---- The processor ---- */

#ifdef __x86_64__
/* The vector code needs AVX2, and a system that saves its registers. Without, scalar code gives the same bits. */
int aetherion_has_avx2;

__attribute__((constructor)) static void ask_processor(void) {
    unsigned a, b, c, d;
    if (!__get_cpuid(1, &a, &b, &c, &d) || !(c & bit_OSXSAVE) || !(c & bit_AVX)) return;
    __asm__("xgetbv" : "=a"(a), "=d"(d) : "c"(0));
    aetherion_has_avx2 = (a & 6) == 6 && __get_cpuid_count(7, 0, &a, &b, &c, &d) && (b & bit_AVX2);
}
#endif

/* ---- The log ---- */

/* The logger takes a printf format, in which FMI also gives # a meaning. */
static fmi2Status log_text(const Instance *self, fmi2Status status, const char *text) {
    static const char *const CATEGORIES[] = {"logAll", "logStatusWarning", "logStatusDiscard", "logStatusError"};
    char format[4096];
    size_t length = 0;
    for (; *text && length + 2 < sizeof format; text++) {
        if (*text == '%' || *text == '#') format[length++] = *text;
        format[length++] = *text;
    }
    format[length] = '\0';
    if (self->logger) self->logger(self->environment, self->name, status, CATEGORIES[status], format);
    return status;
}

static fmi2Status log_error(const Instance *self, const char *text) { return log_text(self, fmi2Error, text); }

static __attribute__((noinline)) fmi2Status log_message(const Instance *self, fmi2Status status, int64_t number) {
    char text[2048];
    size_t length = 0;
    const double *value = self->record.words + FAULT_VALUES_SLOT;
    for (const char *c = MESSAGES[number % ENDED]; *c && length + 1 < sizeof text; c++) {
        if (*c != '{' || c[1] == '{') {
            text[length++] = *c;
            c += *c == '{';
            continue;
        }
        const char *const *names = c[1] == 'p' ? PORTS : c[1] == 'c' ? CALLS : c[1] == 'm' ? MODES : DECKS;
        const double *shown = c[1] == 'w' ? self->record.words + atoi(c + strlen("{word")) : value;
        if (c[1] == 'n' || c[1] == 'w') snprintf(text + length, sizeof text - length, "%.13g", *shown);
        else snprintf(text + length, sizeof text - length, "%s", names[(size_t)*shown]);
        value += c[1] != 'w';
        length += strlen(text + length);
        c = strchr(c, '}');
    }
    text[length] = '\0';
    return log_text(self, status, text);
}

static fmi2Status report(const Instance *self, int64_t fault) {
    return fault ? log_message(self, fmi2Error, fault) : fmi2OK;
}

/* A component's warning leaves the call's status alone, since many masters stop at anything but fmi2OK. */
static fmi2Status report_with_warning(Instance *self, int64_t fault) {
    double *warning = self->record.words + WARNING_SLOT;
    if (*warning && !fault) log_message(self, fmi2Warning, (int64_t)*warning);
    *warning = 0.0;
    return report(self, fault);
}

#define INSTANCE                                                                                              \
    Instance *self = c;                                                                                       \
    if (!self) return fmi2Error
#define ADMIT(call)                                                                                           \
    INSTANCE;                                                                                                 \
    if (report(self, model_call(&self->record, CALL_##call))) return fmi2Error
#define REQUIRE(condition)                                                                                    \
    if (!(condition)) return log_error(self, "A pointer that the call needs is NULL.")
#define REQUIRE_MEMORY(pointer)                                                                               \
    if (!(pointer)) return log_error(self, "Out of memory.")

/* ---- The resources folder ---- */

static char *copy_of(const char *text) {
    char *copy = malloc(strlen(text) + 1);
    return copy ? strcpy(copy, text) : NULL;
}

static char *path_of(const char *uri) {
    if (!uri) return NULL;
    if (!strncmp(uri, "file://localhost/", 17)) uri += 16;
    else if (!strncmp(uri, "file:///", 8)) uri += 7;
    else if (!strncmp(uri, "file:", 5)) uri += 5;
#ifdef _WIN32
    if (uri[0] == '/' && uri[1] && uri[2] == ':') uri++;
#endif
    char *path = copy_of(uri), *end = path;
    if (!path) return NULL;
    while (*uri) {
        if (*uri == '%' && strspn(uri + 1, "0123456789abcdefABCDEF") >= 2) {
            *end++ = (char)strtol((char[]){uri[1], uri[2], '\0'}, NULL, 16);
            uri += 3;
        } else {
            *end++ = *uri++;
        }
    }
    *end = '\0';
    return path;
}

static FILE *open_resource(const char *folder, const char *name) {
    char path[4096];
    if (!folder || snprintf(path, sizeof path, "%s/%s", folder, name) >= (int)sizeof path) return NULL;
#ifdef _WIN32
    wchar_t wide[COUNT(path)];
    return MultiByteToWideChar(CP_UTF8, 0, path, -1, wide, COUNT(wide)) ? _wfopen(wide, L"rb") : NULL;
#else
    return fopen(path, "rb");
#endif
}

static fmi2Status check_decks(Instance *self) {
    for (size_t deck = 0; DECKS[deck]; deck++) {
        FILE *file = open_resource(self->resources, DECKS[deck]);
        if (!file) continue;
        uint64_t *words = calloc(DECK_BYTES[deck] / 8 + 1, 8);
        size_t size = words ? fread(words, 1, DECK_BYTES[deck] + 1, file) : 0;
        fclose(file);
        REQUIRE_MEMORY(words);
        int64_t fault = model_check_deck(&self->record, (int64_t)deck, words, (int64_t)size);
        free(words);
        if (fault) return report(self, fault);
    }
    return fmi2OK;
}

/* ---- Life cycle ---- */

const char *fmi2GetTypesPlatform(void) { return fmi2TypesPlatform; }
const char *fmi2GetVersion(void) { return fmi2Version; }

fmi2Component fmi2Instantiate(fmi2String name, fmi2Type type, fmi2String guid, fmi2String resources,
                              const fmi2CallbackFunctions *callbacks, fmi2Boolean visible, fmi2Boolean logging) {
    char *block = calloc(1, sizeof(Instance) + CACHE_LINE);
    if (!block) return NULL;
    Instance *self = (Instance *)(block + CACHE_LINE - (uintptr_t)block % CACHE_LINE);
    self->block = block;
    self->logger = callbacks ? callbacks->logger : NULL;
    self->environment = callbacks ? callbacks->componentEnvironment : NULL;
    self->name = copy_of(name ? name : "");
    self->resources = path_of(resources);
    const char *refusal = type != fmi2CoSimulation      ? "This FMU offers co-simulation only, not model exchange."
                          : !guid || strcmp(guid, GUID) ? "Wrong guid: this library belongs to " GUID "."
                                                        : NULL;
    if (self->name && !refusal) {
        model_call(&self->record, CALL_fmi2Reset);
        return self;
    }
    if (self->name) log_error(self, refusal);
    fmi2FreeInstance(self);
    return NULL;
}

void fmi2FreeInstance(fmi2Component c) {
    Instance *self = c;
    if (!self) return;
    free(self->name);
    free(self->resources);
    free(self->block);
}

static fmi2Status call(fmi2Component c, int64_t number) {
    INSTANCE;
    return report(self, model_call(&self->record, number));
}

/* Only errors, warnings and the end of a flight are logged, and they always are. */
fmi2Status fmi2SetDebugLogging(fmi2Component c, fmi2Boolean on, size_t count, const fmi2String categories[]) {
    return call(c, CALL_fmi2SetDebugLogging);
}

fmi2Status fmi2SetupExperiment(fmi2Component c, fmi2Boolean has_tolerance, fmi2Real tolerance, fmi2Real start,
                               fmi2Boolean has_stop, fmi2Real stop) {
    INSTANCE;
    return report(self, model_set_up(&self->record, start, has_stop ? stop : INFINITY));
}

fmi2Status fmi2EnterInitializationMode(fmi2Component c) {
    INSTANCE;
    return check_decks(self) ? fmi2Error : call(c, CALL_fmi2EnterInitializationMode);
}

fmi2Status fmi2ExitInitializationMode(fmi2Component c) {
    INSTANCE;
    return report_with_warning(self, model_call(&self->record, CALL_fmi2ExitInitializationMode));
}

fmi2Status fmi2Terminate(fmi2Component c) { return call(c, CALL_fmi2Terminate); }
fmi2Status fmi2Reset(fmi2Component c) { return call(c, CALL_fmi2Reset); }
fmi2Status fmi2CancelStep(fmi2Component c) { return call(c, CALL_fmi2CancelStep); }

fmi2Status fmi2DoStep(fmi2Component c, fmi2Real time, fmi2Real step, fmi2Boolean no_rollback) {
    INSTANCE;
    int64_t fault = model_step(&self->record, time, step);
    return fault >= ENDED ? log_message(self, fmi2Discard, fault) : report_with_warning(self, fault);
}

/* ---- Values: the model holds every type as a double, and has no strings ---- */

fmi2Status fmi2GetReal(fmi2Component c, const fmi2ValueReference vr[], size_t count, fmi2Real values[]) {
    INSTANCE;
    REQUIRE(!count || (vr && values));
    return report(self, model_get(&self->record, CALL_fmi2GetReal, vr, (int64_t)count, values));
}

fmi2Status fmi2SetReal(fmi2Component c, const fmi2ValueReference vr[], size_t count, const fmi2Real values[]) {
    INSTANCE;
    REQUIRE(!count || (vr && values));
    return report(self, model_set(&self->record, CALL_fmi2SetReal, vr, (int64_t)count, values));
}

static fmi2Status get_ints(fmi2Component c, int64_t number, const fmi2ValueReference vr[], size_t count, int values[]) {
    INSTANCE;
    REQUIRE(!count || (vr && values));
    int64_t fault = model_call(&self->record, number);
    for (size_t i = 0; i < count && !fault; i++) {
        double value;
        if (!(fault = model_get(&self->record, number, vr + i, 1, &value))) values[i] = (int)value;
    }
    return report(self, fault);
}

static fmi2Status set_ints(fmi2Component c, int64_t number, const fmi2ValueReference vr[], size_t count,
                           const int values[]) {
    INSTANCE;
    REQUIRE(!count || (vr && values));
    double *converted = calloc(count + 1, sizeof *converted);
    REQUIRE_MEMORY(converted);
    for (size_t i = 0; i < count; i++) converted[i] = number == CALL_fmi2SetBoolean ? values[i] != 0 : values[i];
    int64_t fault = model_set(&self->record, number, vr, (int64_t)count, converted);
    free(converted);
    return report(self, fault);
}

#define VALUE_CALL(name, Value, adapter)                                                                      \
    fmi2Status name(fmi2Component c, const fmi2ValueReference vr[], size_t count, Value values[]) {           \
        return adapter(c, CALL_##name, vr, count, (void *)values);                                            \
    }
VALUE_CALL(fmi2GetInteger, fmi2Integer, get_ints)
VALUE_CALL(fmi2GetBoolean, fmi2Boolean, get_ints)
VALUE_CALL(fmi2GetString, fmi2String, get_ints)
VALUE_CALL(fmi2SetInteger, const fmi2Integer, set_ints)
VALUE_CALL(fmi2SetBoolean, const fmi2Boolean, set_ints)
VALUE_CALL(fmi2SetString, const fmi2String, set_ints)

/* ---- States ---- */

static int is_ours(const Instance *self, const State *state) {
    if (state && !strncmp(state->guid, GUID, sizeof GUID)) return 1;
    log_error(self, state ? "The state belongs to another FMU." : "The state is NULL.");
    return 0;
}

static State *new_state(void) {
    State *state = calloc(1, sizeof *state);
    if (state) strcpy(state->guid, GUID);
    return state;
}

fmi2Status fmi2GetFMUstate(fmi2Component c, fmi2FMUstate *handle) {
    ADMIT(fmi2GetFMUstate);
    REQUIRE(handle);
    if (!*handle) *handle = new_state();
    REQUIRE_MEMORY(*handle);
    if (!is_ours(self, *handle)) return fmi2Error;
    return report(self, model_copy_state(&((State *)*handle)->record, &self->record));
}

fmi2Status fmi2SetFMUstate(fmi2Component c, fmi2FMUstate state) {
    ADMIT(fmi2SetFMUstate);
    return is_ours(self, state) ? report(self, model_copy_state(&self->record, &((State *)state)->record)) : fmi2Error;
}

fmi2Status fmi2FreeFMUstate(fmi2Component c, fmi2FMUstate *handle) {
    if (!handle || !*handle) return fmi2OK;
    ADMIT(fmi2FreeFMUstate);
    if (!is_ours(self, *handle)) return fmi2Error;
    free(*handle);
    *handle = NULL;
    return fmi2OK;
}

fmi2Status fmi2SerializedFMUstateSize(fmi2Component c, fmi2FMUstate state, size_t *size) {
    ADMIT(fmi2SerializedFMUstateSize);
    REQUIRE(size);
    *size = CHECKPOINT_BYTES;
    return is_ours(self, state) ? fmi2OK : fmi2Error;
}

fmi2Status fmi2SerializeFMUstate(fmi2Component c, fmi2FMUstate state, fmi2Byte bytes[], size_t size) {
    ADMIT(fmi2SerializeFMUstate);
    REQUIRE(bytes);
    if (!is_ours(self, state)) return fmi2Error;
    return report(self, model_serialise(&self->record, &((State *)state)->record, (void *)bytes, (int64_t)size));
}

/* Unlike fmi2GetFMUstate, this call never reads the handle: masters pass it uninitialised. */
fmi2Status fmi2DeSerializeFMUstate(fmi2Component c, const fmi2Byte bytes[], size_t size, fmi2FMUstate *handle) {
    ADMIT(fmi2DeSerializeFMUstate);
    REQUIRE(handle && (bytes || !size));
    State *state = new_state();
    REQUIRE_MEMORY(state);
    int64_t fault = model_deserialise(&self->record, &state->record, (const void *)bytes, (int64_t)size);
    if (fault) free(state);
    else *handle = state;
    return report(self, fault);
}

/* ---- Derivatives ---- */

fmi2Status fmi2GetDirectionalDerivative(fmi2Component c, const fmi2ValueReference unknowns[], size_t count,
                                        const fmi2ValueReference knowns[], size_t known_count,
                                        const fmi2Real direction[], fmi2Real result[]) {
    ADMIT(fmi2GetDirectionalDerivative);
    REQUIRE((!count || (unknowns && result)) && (!known_count || (knowns && direction)));
    Record *copies = malloc(2 * sizeof *copies);
    REQUIRE_MEMORY(copies);
    int64_t fault = model_differentiate(&self->record, copies, copies + 1, unknowns, (int64_t)count, knowns,
                                        (int64_t)known_count, direction, result);
    free(copies);
    return report(self, fault);
}

fmi2Status fmi2SetRealInputDerivatives(fmi2Component c, const fmi2ValueReference vr[], size_t count,
                                       const fmi2Integer orders[], const fmi2Real values[]) {
    return call(c, CALL_fmi2SetRealInputDerivatives);
}

fmi2Status fmi2GetRealOutputDerivatives(fmi2Component c, const fmi2ValueReference vr[], size_t count,
                                        const fmi2Integer orders[], fmi2Real values[]) {
    return call(c, CALL_fmi2GetRealOutputDerivatives);
}

/* ---- Status: fmi2Discard means that there is none of that kind ---- */

fmi2Status fmi2GetRealStatus(fmi2Component c, const fmi2StatusKind kind, fmi2Real *value) {
    ADMIT(fmi2GetRealStatus);
    REQUIRE(value);
    if (kind != fmi2LastSuccessfulTime) return fmi2Discard;
    *value = self->record.words[TIME_SLOT];
    return fmi2OK;
}

fmi2Status fmi2GetBooleanStatus(fmi2Component c, const fmi2StatusKind kind, fmi2Boolean *value) {
    ADMIT(fmi2GetBooleanStatus);
    REQUIRE(value);
    if (kind != fmi2Terminated) return fmi2Discard;
    *value = self->record.words[HAS_ENDED_SLOT] != 0.0;
    return fmi2OK;
}

#define NO_STATUS(name, Value)                                                                                \
    fmi2Status name(fmi2Component c, const fmi2StatusKind kind, Value *value) {                               \
        return call(c, CALL_##name) ? fmi2Error : fmi2Discard;                                                \
    }
NO_STATUS(fmi2GetStatus, fmi2Status)
NO_STATUS(fmi2GetIntegerStatus, fmi2Integer)
NO_STATUS(fmi2GetStringStatus, fmi2String)
