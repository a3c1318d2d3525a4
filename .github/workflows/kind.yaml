name: kind
on:
  push:
    branches: [main]
  workflow_dispatch:
permissions:
  contents: read
jobs:
  kind:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: helm/kind-action@v1
        with:
          version: v0.31.0
          install_only: true
      - name: Raise the limits that three clusters exhaust
        run: sudo sysctl fs.inotify.max_user_instances=512 fs.inotify.max_user_watches=524288
      - run: hack/kind-clusters/up.sh || { hack/kind-clusters/logs.sh; exit 1; }
      - run: hack/kind-clusters/test.sh
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: logs
          path: .kind/logs
          include-hidden-files: true
      - if: always()
        run: hack/kind-clusters/down.sh
