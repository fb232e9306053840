// Wine has no git. This git.exe runs Linux's in its place, so it cannot show how Git for Windows differs.
// Wine's pipes do not reach a Linux program, so the streams go through files. Paths must be on drive Z:, which is /.

#include <direct.h>
#include <fcntl.h>
#include <io.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

typedef LONG(WINAPI *Spawn)(const char *const *arguments, int wait);

static const char SCRIPT[] = "cd \"$1\" && in=$2 out=$3 error=$4 && shift 4 && exec env -i \"$@\" <\"$in\" >\"$out\" 2>\"$error\"";

// As UTF-8. A path loses its drive, and its separators turn round.
static char *for_linux(const wchar_t *text) {
    int size = WideCharToMultiByte(CP_UTF8, 0, text, -1, NULL, 0, NULL, NULL);
    char *result = malloc(size);
    WideCharToMultiByte(CP_UTF8, 0, text, -1, result, size, NULL, NULL);
    char *drive = strstr(result, "Z:");
    if (drive) memmove(drive, drive + 2, strlen(drive + 2) + 1);
    for (char *c = result; (c = strchr(c, '\\'));) *c = '/';
    return result;
}

static void copy(FILE *from, FILE *to) {
    char buffer[65536];
    for (size_t length; (length = fread(buffer, 1, sizeof buffer, from));) fwrite(buffer, 1, length, to);
    fclose(from);
    fclose(to);
}

int wmain(int count, wchar_t **given, wchar_t **variables) {
    int variable_count = 0;
    while (variables[variable_count]) variable_count++;
    const char **arguments = calloc(count + variable_count + 16, sizeof *arguments), **next = arguments;
    *next++ = "/bin/sh", *next++ = "-c", *next++ = SCRIPT, *next++ = "sh";
    *next++ = for_linux(_wgetcwd(NULL, 0));

    wchar_t folder[MAX_PATH], streams[3][MAX_PATH];
    GetEnvironmentVariableW(L"TEMP", folder, MAX_PATH);
    for (int stream = 0; stream < 3; stream++) {
        _setmode(stream, _O_BINARY);
        GetTempFileNameW(folder, L"git", 0, streams[stream]);
        *next++ = for_linux(streams[stream]);
    }
    for (wchar_t **variable = variables; *variable; variable++)
        if (!wcsncmp(*variable, L"GIT_", 4) || !wcsncmp(*variable, L"HOME=", 5)) *next++ = for_linux(*variable);
    *next++ = "PATH=/usr/bin:/bin", *next++ = "git";
    for (int index = 1; index < count; index++) *next++ = for_linux(given[index]);

    copy(stdin, _wfopen(streams[0], L"wb"));
    Spawn spawn = (Spawn)(void *)GetProcAddress(GetModuleHandleW(L"ntdll.dll"), "__wine_unix_spawnvp");
    int status = spawn(arguments, TRUE);
    copy(_wfopen(streams[1], L"rb"), stdout);
    copy(_wfopen(streams[2], L"rb"), stderr);
    for (int stream = 0; stream < 3; stream++) DeleteFileW(streams[stream]);
    return status;
}
