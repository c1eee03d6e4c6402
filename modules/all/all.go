// Package all registers every built-in module. A new library adds one blank import here.
package all
