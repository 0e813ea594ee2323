// Marks what the shared library exports. Everything else in it is hidden.
#pragma once

#ifndef _WIN32
#define BSUR_API __attribute__((visibility("default")))
#define BSUR_ERROR BSUR_API
#else
#ifdef BSUR_BUILDING
#define BSUR_API __declspec(dllexport)
#else
#define BSUR_API __declspec(dllimport)
#endif
#define BSUR_ERROR  // Windows matches exceptions by name.
#endif
