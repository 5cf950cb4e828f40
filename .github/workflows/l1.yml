name: L1
on:
  pull_request:
permissions:
  contents: read
jobs:
  L1:
    uses: ./.github/workflows/tier.yml
    with: {tier: L1}
