package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/caliban-hle/caliban/shadercore"
	"github.com/caliban-hle/caliban/shadercore/isa"
)

type opcodeCoverage struct {
	Name       string `json:"name"`
	Encoding   string `json:"encoding"`
	Number     uint16 `json:"opcode"`
	Translated bool   `json:"translated"`
	Reason     string `json:"reason,omitempty"`
}

func shaderCoverageCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "coverage",
		Short: "Report which opcodes translate, and why the others do not",
		Args:  cobra.NoArgs,
	}
	target := targetFlag(cmd)
	asJSON := cmd.Flags().Bool("json", false, "list every opcode as JSON")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		var rows []opcodeCoverage
		for op := range isa.Ops() {
			if info, reason := op.Info(), shadercore.Untranslated(op); op.On(target.value()) {
				rows = append(rows, opcodeCoverage{info.Name, info.Enc.String(), info.Number, reason == "", reason})
			}
		}
		if *asJSON {
			return json.NewEncoder(cmd.OutOrStdout()).Encode(rows)
		}
		return printOpcodeCoverage(cmd.OutOrStdout(), rows)
	}
	return cmd
}

// printOpcodeCoverage relies on the table's order, which keeps each encoding together.
func printOpcodeCoverage(out io.Writer, rows []opcodeCoverage) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "ENCODING\tTRANSLATED\tOPCODES")
	var missing []opcodeCoverage
	first, translated := 0, 0
	for i, row := range rows {
		if row.Translated {
			translated++
		} else {
			missing = append(missing, row)
		}
		if i+1 == len(rows) || rows[i+1].Encoding != row.Encoding {
			fmt.Fprintf(w, "%s\t%d\t%d\n", row.Encoding, translated, i+1-first)
			first, translated = i+1, 0
		}
	}
	translated = len(rows) - len(missing)
	fmt.Fprintf(w, "all\t%d\t%d (%.1f%%)\n", translated, len(rows), 100*float64(translated)/float64(len(rows)))
	fmt.Fprintln(w, "\nNOT TRANSLATED\tREASON")
	for _, row := range missing {
		fmt.Fprintf(w, "%s\t%s\n", row.Name, row.Reason)
	}
	return w.Flush()
}
