noinst_LIBRARIES += libcompiler.a
libcompiler_a_SOURCES = \
	daemon/compiler/arena.c daemon/compiler/arena.h \
	daemon/compiler/arithmetic.c daemon/compiler/arithmetic.h \
	daemon/compiler/bare.c daemon/compiler/bare.h \
	daemon/compiler/build.c daemon/compiler/build.h \
	daemon/compiler/builders.h \
	daemon/compiler/cache.c daemon/compiler/cache.h \
	daemon/compiler/call.c \
	daemon/compiler/catalogue.h \
	daemon/compiler/compiler.c daemon/compiler/compiler.h \
	daemon/compiler/constant.c daemon/compiler/constant.h \
	daemon/compiler/cost.c daemon/compiler/cost.h \
	daemon/compiler/describe.c \
	daemon/compiler/elementwise.c daemon/compiler/elementwise.h \
	daemon/compiler/estimate.h \
	daemon/compiler/formula.c daemon/compiler/formula.h \
	daemon/compiler/function.h \
	daemon/compiler/fuse.c daemon/compiler/fuse.h \
	daemon/compiler/graph.h \
	daemon/compiler/grouping.c daemon/compiler/grouping.h \
	daemon/compiler/hash.h \
	daemon/compiler/join.c daemon/compiler/join.h \
	daemon/compiler/lexer.c daemon/compiler/lexer.h \
	daemon/compiler/lifetime.c daemon/compiler/lifetime.h \
	daemon/compiler/map_program.c daemon/compiler/map_program.h \
	daemon/compiler/narrow.c \
	daemon/compiler/parser.c daemon/compiler/parser.h \
	daemon/compiler/plan.c daemon/compiler/plan.h \
	daemon/compiler/promotion.c daemon/compiler/promotion.h \
	daemon/compiler/range.c daemon/compiler/range.h \
	daemon/compiler/request.h \
	daemon/compiler/reshape.c daemon/compiler/reshape.h \
	daemon/compiler/rewrite.c daemon/compiler/rewrite.h \
	daemon/compiler/schedule.c daemon/compiler/schedule.h \
	daemon/compiler/scope.c daemon/compiler/scope.h \
	daemon/compiler/sink.c daemon/compiler/sink.h \
	daemon/compiler/subscript.c daemon/compiler/subscript.h \
	daemon/compiler/table.c \
	daemon/compiler/tiling.c daemon/compiler/tiling.h \
	daemon/compiler/value.c daemon/compiler/value.h \
	daemon/compiler/view.c daemon/compiler/view.h \
	daemon/compiler/functions/axes.c daemon/compiler/functions/axes.h \
	daemon/compiler/functions/deviation.c daemon/compiler/functions/deviation.h \
	daemon/compiler/functions/elementwise.c \
	daemon/compiler/functions/filter.c daemon/compiler/functions/filter.h \
	daemon/compiler/functions/joins.c \
	daemon/compiler/functions/layout.c daemon/compiler/functions/layout.h \
	daemon/compiler/functions/nonzero.c daemon/compiler/functions/nonzero.h \
	daemon/compiler/functions/pool.c daemon/compiler/functions/pool.h \
	daemon/compiler/functions/reduce.c \
	daemon/compiler/functions/reduction.c daemon/compiler/functions/reduction.h \
	daemon/compiler/functions/resize.c daemon/compiler/functions/resize.h \
	daemon/compiler/functions/resize_sink.c daemon/compiler/functions/resize_sink.h \
	daemon/compiler/functions/siblings.c daemon/compiler/functions/siblings.h \
	daemon/compiler/functions/sizes.h \
	daemon/compiler/functions/take.c daemon/compiler/functions/take.h \
	daemon/compiler/functions/views.c \
	daemon/compiler/functions/window.c daemon/compiler/functions/window.h \
	daemon/compiler/functions/yuv.c daemon/compiler/functions/yuv.h
