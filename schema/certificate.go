package schema

import (
	_ "embed"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/cuecontext"
)

// CertificateName selects a certificate's payload in [Catalog.CUE] and [Catalog.JSONSchema].
const CertificateName = "certificate"

//go:embed certificate.cue
var certificateCUE string

func compileCertificateDefinition() cue.Value {
	return cuecontext.New().CompileString(certificateCUE).LookupPath(cue.ParsePath("#Certificate"))
}
