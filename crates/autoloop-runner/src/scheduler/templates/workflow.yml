# Commit this under .github/workflows/ on the default branch, and delete it when the run has ended.
# It needs the secret {key}, and the variable AUTOLOOP_GIT: the git address of autoloop's source.
name: {name}
on:
  schedule:
    - cron: "7,37 * * * *"
  workflow_dispatch:
concurrency:
  group: {name}
  cancel-in-progress: false
permissions:
  contents: write
jobs:
  run:
    runs-on: ubuntu-22.04
    timeout-minutes: 360
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - name: Install autoloop and the agent
        env:
          AUTOLOOP_GIT: ${{{{ vars.AUTOLOOP_GIT }}}}
        run: |
          sudo apt-get update && sudo apt-get install -y bubblewrap socat
          cargo install --locked --git "$AUTOLOOP_GIT" autoloop-cli
          {install}
      - name: Carry the run on
        env:
          RUN_BRANCH: {branch}
          {key}: ${{{{ secrets.{key} }}}}
        run: |
          # A hosted job is killed after six hours. The next firing goes on from the pushed branch.
          timeout --preserve-status 335m autoloop run --run "$RUN_BRANCH" --yes --no-resume || [ $? -eq 3 ]
