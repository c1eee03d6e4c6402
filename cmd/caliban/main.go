// Caliban runs unencrypted PS5 titles on x86-64 Linux.
package main

import (
	"os"

	"github.com/caliban-hle/caliban/internal/cli"
	_ "github.com/caliban-hle/caliban/modules/all"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
