name: L0
on:
  pull_request:
permissions:
  contents: read
jobs:
  L0:
    uses: ./.github/workflows/tier.yml
    with: {tier: L0}
