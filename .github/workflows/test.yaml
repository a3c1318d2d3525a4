name: test
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
concurrency:
  group: test-${{ github.ref }}
  cancel-in-progress: true
jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Keep the sandbox's programs
        uses: actions/cache@v4
        with:
          path: ~/.cache/multidispatch/programs
          key: programs-${{ runner.arch }}-${{ hashFiles('multidispatch/sandbox/programs.py', 'multidispatch/sandbox/extras.py', 'hack/tools.py') }}
      - run: .ci/run
