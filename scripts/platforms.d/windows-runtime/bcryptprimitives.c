/* Rust's standard library seeds its hash maps from this DLL, which Wine 8 lacks. */

#include <windows.h>
#include <ntsecapi.h>

__declspec(dllexport) BOOL WINAPI ProcessPrng(BYTE *buffer, SIZE_T len) {
    return RtlGenRandom(buffer, (ULONG)len);
}
