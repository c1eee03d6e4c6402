// Package gputitles tests the GPU with titles that go through AGC and check their own results.
//
// A machine without clang runs titles that were built elsewhere:
//
//	go test ./internal/e2e/gputitles -save-titles "$PWD/bin/titles"
//	go test -c -o bin/gputitles ./internal/e2e/gputitles
//	VULKANTEST_VALIDATE=0 bin/gputitles -titles bin/titles -caliban bin/caliban
package gputitles
