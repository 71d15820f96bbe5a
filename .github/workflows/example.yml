# How to gate a scheduler with the action. Elsewhere, say `uses: OWNER/kubetape@REF` in place of
# `uses: ./`, and build your own scheduler in place of the reference one.
name: Example
on: workflow_dispatch
permissions:
  contents: read
jobs:
  scheduler:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - name: Build the scheduler
        run: |
          tools/setup
          meson setup build
          ninja -C build reference-scheduler
      - uses: ./
        id: kubetape
        with:
          suites: scheduler
          quick: true
          command: build/reference-scheduler --extender {extender}
      - uses: actions/upload-artifact@v4
        if: failure() && steps.kubetape.outputs.results != ''
        with:
          name: kubetape
          path: ${{ steps.kubetape.outputs.results }}
