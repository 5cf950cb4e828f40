# What the four tiers share. The planner and the grader come from the base branch, and only play the change's code.
name: tier
on:
  workflow_call:
    inputs:
      tier: {type: string, required: true}
      scope: {type: string, default: ""}
    secrets:
      ARENA_JUDGE_API_KEY: {required: false}
      DAYTONA_API_KEY: {required: false}
permissions:
  contents: read
jobs:
  run:
    runs-on: ubuntu-24.04
    timeout-minutes: 180
    env:
      TIER: ${{ inputs.tier }}
      SCOPE: ${{ inputs.scope }}
      BASE: ${{ github.base_ref || github.event.repository.default_branch }}
    steps:
      - uses: actions/checkout@v5
        with: {path: base, ref: "${{ env.BASE }}", persist-credentials: false}
      - uses: actions/checkout@v5
        with: {path: change, fetch-depth: 0, persist-credentials: false}
      - name: Set up
        run: |
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
          base/.ci/install
          make -C base .venv/.arena-dev
          make -C change .venv/.arena-dev
      - name: Run the tier
        working-directory: base
        env:
          DOCKER_HOST: unix:///var/run/docker.sock
          DAYTONA_API_KEY: ${{ secrets.DAYTONA_API_KEY }}
          ARENA_JUDGE_API_KEY: ${{ secrets.ARENA_JUDGE_API_KEY }}
          ARENA_JUDGE_BASE_URL: ${{ vars.ARENA_JUDGE_BASE_URL }}
          JUDGE: ${{ vars.ARENA_JUDGE_MODEL }}
        run: |
          tiers=(.venv/bin/python -m tests.tiers "$TIER" --concurrency 2 ${SCOPE:+--scope "$SCOPE"})
          if [ "$TIER" = L3 ]; then
            "${tiers[@]}" --out ../packs/before || echo "The base fails its own review"
            tiers+=(--baseline ../packs/before --judge "${JUDGE:?set the variable ARENA_JUDGE_MODEL}")
          elif [ "$TIER" = L2 ] && [ -n "$JUDGE" ]; then
            tiers+=(--judge "$JUDGE")
          fi
          "${tiers[@]}" --checkout ../change --diff "origin/$BASE" --out ../packs/after
      - uses: actions/upload-artifact@v4
        if: always()
        with: {name: "review-${{ inputs.tier }}", path: packs, if-no-files-found: ignore}
