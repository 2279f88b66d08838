# Commit this under .github/workflows/ on the default branch, and delete it when the run has ended.
# Add steps that install your project's own tools, where it says so below.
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
    runs-on: ubuntu-24.04
    timeout-minutes: 360
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          # The agent can read git's settings, so no token may be left there.
          persist-credentials: false
      - name: Install autoloop and the agent
        env:
          AUTOLOOP_GIT: ${{{{ vars.AUTOLOOP_GIT }}}}
        run: |
          sudo apt-get update && sudo apt-get install -y bubblewrap socat
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
          rustup toolchain install {rust} --profile minimal
          cargo +{rust} install --locked --git "$AUTOLOOP_GIT" autoloop-cli
          {install}
      # Your project's tools go here, as in its CI: actions/setup-node, actions/setup-python and the like.
      - name: Carry the run on
        env:
          # The sandbox keeps a variable of this name from the agent and the gate.
          PUSH_TOKEN: ${{{{ github.token }}}}
          RUN_BRANCH: {branch}
          {key}: ${{{{ secrets.{key} }}}}
        run: |
          # shellcheck disable=SC2016
          git config credential.helper '!f() {{ echo username=autoloop; echo "password=$PUSH_TOKEN"; }}; f'
          # A hosted job is killed after six hours. The next firing goes on from the pushed branch.
          timeout --preserve-status 335m autoloop run --run "$RUN_BRANCH" --yes --no-resume || [ $? -eq 3 ]
