/* The rules that choose a result's dtype and shape from its operands. */
#pragma once

#include "daemon/compiler/compiler.h"
#include "daemon/compiler/value.h"

/* What `+` gives: i32 if an operand is i32 and none is f32 or real, else f32. */
enum td_dtype promote_arithmetic(struct compiler *compiler, const struct value *operands,
                                 int count);

/* The dtype that the tensors share, if every bare operand is whole and fits it. */
bool promote_shared(struct compiler *compiler, const struct value *operands, int count,
                    enum td_dtype *dtype);

/* For functions that only choose among their operands: the shared dtype, else that of `+`. */
enum td_dtype promote_selection(struct compiler *compiler, const struct value *operands, int count);

/* Fails unless the operands are tensors or bare, and their shapes broadcast. */
void require_broadcast(struct compiler *compiler, const struct value *operands, int count);

/* The operand in `dtype`. */
struct node *promote(struct compiler *compiler, const struct value *operand, enum td_dtype dtype);
