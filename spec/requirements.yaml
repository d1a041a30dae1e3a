- kind: requirement
  slug: unknown-is-open
  capability: judging
  text: If a source errs, panics or reports nothing, then Warrant shall leave its claim open.
  tests:
    - ./proof.TestLeafStatus
- kind: requirement
  slug: complete-runs
  capability: judging
  text: Warrant shall believe a test only in a complete run.
  tests:
    - ./evidence/gotest.TestVerdicts
    - ./evidence/gotest.TestSavedStreams
- kind: requirement
  slug: checked-plan
  capability: judging
  text: If a plan is invalid, then Warrant shall run nothing.
  tests:
    - ./proof.TestPlanErrorsAreFoundBeforeAnythingRuns
- kind: requirement
  slug: opinions
  capability: judging
  text: When a model gives a verdict, Warrant shall record it as an opinion with its rationale.
  tests:
    - ./evidence/review.TestVerdictIsAnOpinionWithModelAndRationale
- kind: requirement
  slug: never-stale
  capability: replaying
  text: When an input changes, Warrant shall give the verdict of a fresh run.
  tests:
    - ./proof.TestEveryKindOfInput
    - ./evidence/tooling.TestEveryBuildInputIsRecorded
    - ./project.TestRandomEditsNeverLeaveAStaleVerdict
- kind: requirement
  slug: edit-during-run
  capability: replaying
  text: If an input changes during a run, then Warrant shall store no verdict for the old input.
  tests:
    - ./proof.TestEditsDuringARun
- kind: requirement
  slug: unchanged-is-free
  capability: replaying
  text: While nothing has changed, Warrant shall start no go process.
  tests:
    - ./project.TestAnUnchangedRunStartsNoGoAndSignsNothing
- kind: requirement
  slug: edits-are-refused
  capability: certifying
  text: If a certificate was cut or edited, then Warrant shall refuse it.
  tests:
    - ./certificate.TestEveryCutAndEveryEditOfThePayloadIsRefused
    - ./certificate.TestVectors
- kind: requirement
  slug: no-content
  capability: certifying
  text: Warrant shall keep source text, logs and the values of variables out of a certificate.
  tests:
    - ./certificate.TestHoldsNoContent
- kind: requirement
  slug: only-a-fix
  capability: finishing
  text: Where a task names claims, the ledger shall finish it only on a proof that weakens nothing.
  tests:
    - ./ledger.TestOnlyAFixProvesRequiredClaims
- kind: requirement
  slug: fresh-evidence
  capability: finishing
  text: When a file changes after a validation, the ledger shall no longer count that validation.
  tests:
    - ./ledger.TestBothGatesCheckTheFiles
