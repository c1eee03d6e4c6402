// Package servicetest holds the tests of the system's service libraries, which share one binary to save linking.
// A full run fails unless it called every full or partial export of the libraries that it opened.
package servicetest
