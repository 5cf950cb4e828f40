name: L2
on:
  pull_request:
    types: [opened, reopened, synchronize, labeled]
permissions:
  contents: read
concurrency:
  group: l2-${{ github.ref }}
  cancel-in-progress: true
jobs:
  L2:
    if: contains(github.event.pull_request.labels.*.name, 'integration')
    uses: ./.github/workflows/tier.yml
    with: {tier: L2}
    secrets: inherit
