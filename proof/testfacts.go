package proof

// FactPackage is the fact that holds the import path of a test. A source sets it if its claim may
// have tests of several packages, so that a certificate's diff tells tests of one name apart.
const FactPackage = "package"

// FactSkippedSubtests is the fact that counts, in decimal, the skipped subtests of a test that have no
// observation of their own. A certificate's diff reports a count that rises in a test that had failed.
const FactSkippedSubtests = "skipped"
