.PHONY: build demo test lint setup-test bench

build:
	@scripts/setup build
	go build -o bin/caliban ./cmd/caliban

demo: build
ifeq ($(DISPLAY)$(WAYLAND_DISPLAY),)
	bin/caliban demo --headless --frames 240 --screenshot demo.png
	@echo "There is no display, so the demo ran headless. Its last frame is in demo.png."
else
	bin/caliban demo
endif

test: lint
	scripts/test

# Guest memory lies outside Go's heap, so its addresses become pointers by design.
lint: setup-test
	@unformatted=$$(gofmt -l */); test -z "$$unformatted" || { echo "gofmt would change: $$unformatted"; exit 1; }
	go vet -unsafeptr=false ./...
	.tools/lint/bin/golangci-lint run ./...

setup-test:
	@scripts/setup test

bench: setup-test
	go test -run '^$$' -bench . -p 1 -timeout 1h ./... | grep -E '^(Benchmark|pkg:|cpu:|FAIL|---| )'
