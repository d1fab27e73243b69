EXTRA_DIST += \
	bench/report/__init__.py \
	bench/report/__main__.py \
	bench/report/chart.py \
	bench/report/tables.py \
	bench/report/verdicts.py
CLEANFILES += performance.md performance.svg performance.tsv

# The rows that verdicts.py has targets for.
REPORT_ROWS = add relu "pow*" "maxpool*" residual "normalise*" "tiny request"
# Each gets a run of its own, after the plain one. On ARM: make bench-report REPORT_MODES=--fresh
REPORT_MODES = --fresh --spare-core --isa=avx2
REPORT_KERNELS = --seconds 50 $(REPORT_ROWS)
REPORT_PIPELINES = --seconds 1

# Races every row that has a target, and leaves performance.md, .svg and .tsv in the build folder.
.PHONY: bench-report bench-redraw
bench-report: need-bench-interpreter
	rm -f performance.tsv
	for mode in '' $(REPORT_MODES); do \
		shared="$$mode --save performance.tsv"; \
		$(MAKE) bench BENCH_OPTIONS="$$shared "'$(REPORT_KERNELS)' && \
		$(MAKE) bench-pipelines PIPELINES_OPTIONS="$$shared $(REPORT_PIPELINES)" || exit; \
	done
	$(MAKE) bench-redraw

bench-redraw: need-bench-interpreter
	PYTHONPATH=$(BENCH_PYTHONPATH) $(BENCH_INTERPRETER) -B -m report performance.tsv \
		--chart performance.svg >performance.md
