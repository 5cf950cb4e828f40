name: L3
on:
  workflow_dispatch:
    inputs:
      scope: {description: A scope of tests/tiers/scope.yaml, default: full}
permissions:
  contents: read
concurrency: l3
jobs:
  L3:
    uses: ./.github/workflows/tier.yml
    with: {tier: L3, scope: "${{ inputs.scope }}"}
    secrets: inherit
