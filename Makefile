.PHONY: build demo package test race lint setup-test bench

# Each of go-sdl2's files includes SDL.h, and the compiler's intrinsics are most of that header.
export CGO_CPPFLAGS += -DSDL_DISABLE_IMMINTRIN_H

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

package:
	@scripts/setup package
	go build -trimpath -ldflags='-s -w' -o dist/caliban ./cmd/caliban
	scripts/package dist/caliban dist

test: lint
	scripts/test

# The other end-to-end tests run caliban as a process of its own, which the detector would not see.
race: setup-test
	go test -race ./framework/... ./host/... ./loader/... ./modules/... ./internal/frontend ./internal/gpu/... ./internal/e2e/stress

# Guest memory lies outside Go's heap, so its addresses become pointers by design.
lint: setup-test
	@unformatted=$$(gofmt -l */); test -z "$$unformatted" || { echo "gofmt would change: $$unformatted"; exit 1; }
	go vet -unsafeptr=false ./...
	.tools/lint/bin/golangci-lint run ./...

setup-test:
	@scripts/setup test

bench: setup-test
	VULKANTEST_VALIDATE=0 go test -run '^$$' -bench . -skip Register1260/Driver -p 1 -timeout 1h ./... | grep --line-buffered -E '^(Benchmark|pkg:|cpu:|FAIL|---| )'
