/* Requests for the compiler alone, with no memory behind them. */
#pragma once

#include "daemon/compiler/plan.h"

extern const struct machine test_machine;

/* A dense tensor. The sizes are written as in a program, such as "[2, 3]". */
struct argument tensor_argument(const char *name, enum td_dtype dtype, const char *shape);
struct argument number_argument(const char *name, double *number);

/* For the last statement's value. */
struct request request_for(const char *program, const struct argument *inputs, int count);

/* The request's tensors share no memory. */
struct plan *compile_request(const struct request *request, struct td_error *error);
