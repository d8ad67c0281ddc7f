/* Loads an FMU's library into a C program, on POSIX or Windows. */

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "fmi2FunctionTypes.h"

#ifdef _WIN32
#include <windows.h>
#define open_library(path) LoadLibraryA(path)
#define find_function(library, name) GetProcAddress(library, name)
#define close_library(library) FreeLibrary(library)
#else
#include <dlfcn.h>
#define open_library(path) dlopen(path, RTLD_NOW | RTLD_LOCAL)
#define find_function(library, name) dlsym(library, name)
#define close_library(library) dlclose(library)
#endif

#define FMI_FUNCTIONS(X)                                                                                      \
    X(Instantiate) X(FreeInstance) X(SetupExperiment) X(EnterInitializationMode) X(ExitInitializationMode)    \
    X(DoStep) X(Terminate) X(Reset) X(GetReal) X(SetReal) X(GetBoolean) X(SetBoolean) X(GetFMUstate)          \
    X(SetFMUstate) X(FreeFMUstate) X(SerializedFMUstateSize) X(SerializeFMUstate) X(DeSerializeFMUstate)      \
    X(GetDirectionalDerivative)

#define DECLARE(name) static fmi2##name##TYPE *name;
FMI_FUNCTIONS(DECLARE)

#define EXPECT(condition)                                                                                     \
    do {                                                                                                      \
        if (!(condition)) {                                                                                   \
            fprintf(stderr, "line %d failed: %s\n", __LINE__, #condition);                                    \
            exit(1);                                                                                          \
        }                                                                                                     \
    } while (0)
#define OK(call) EXPECT((call) == fmi2OK)

static void print_message(void *environment, fmi2String name, fmi2Status status, fmi2String category,
                          fmi2String format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "%s: ", name);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
}

static const fmi2CallbackFunctions CALLBACKS = {print_message, calloc, free, NULL, NULL};

static void *load_fmu(const char *path) {
    void *library = open_library(path);
    EXPECT(library);
#define FIND(name) EXPECT(name = (fmi2##name##TYPE *)find_function(library, "fmi2" #name));
    FMI_FUNCTIONS(FIND)
    return library;
}
