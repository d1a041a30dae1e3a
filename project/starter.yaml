# What this project is for. Replace each TODO, rename the slugs, and add more.
# `warrant schema KIND` prints a kind's fields, and `warrant todo` what to do next.

- kind: persona
  slug: user
  name: "TODO: who uses this"

- kind: user-goal
  slug: first-need
  persona: user
  text: "TODO: what they want to achieve"

- kind: product-goal
  slug: first-goal
  userGoals: [first-need]
  text: "TODO: what the product should achieve"

- kind: feature
  slug: first-feature
  productGoals: [first-goal]
  name: "TODO: what users call it"

- kind: flow
  slug: first-flow
  feature: first-feature
  persona: user
  steps:
    - {number: 1, text: "TODO: what they do"}
    - {number: 2, text: "TODO: what they get"}

# Each requirement is a claim, which is open until a test shows it. Name the
# test here, or call t.Attr("warrant", "first-requirement") in it.
#
# - kind: requirement
#   slug: first-requirement
#   text: When TODO happens, the system shall TODO.
#   tests: [./directory.TestName]
