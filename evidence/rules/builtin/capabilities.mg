# Every capability has a requirement.
detailed(Capability) :- reference(Requirement, "capability", Capability, _), requirement(Requirement).

violation(Capability, "has no requirement") :- capability(Capability), !detailed(Capability).
