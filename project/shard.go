package project

import (
	"github.com/warrantproof/warrant/proof"
)

// buildShardClaims keeps a shard open even if all the work happens to fall to it, so
// that a job's exit status does not depend on how rules hash.
func buildShardClaims(shard proof.Shard) []proof.Conclusion {
	if shard.Count <= 1 {
		return nil
	}
	return []proof.Conclusion{proof.Claim{
		ID:       "shards.are_assembled",
		What:     "The results of all shards were brought together.",
		Why:      "A shard sees only its share of the work.",
		Prevents: "Taking one job of a matrix for the whole.",
	}.By(newOpenLeaf("shards", proof.Tooling, proof.Observation{
		Subject: "shards", Detail: "this run is one of several", Remedy: "when all have finished, validate without --shard",
	}))}
}
